"""Canini & Griffiths: transfer learning with the hierarchical Dirichlet process."""
