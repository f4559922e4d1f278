"""The hierarchical Dirichlet process of Canini & Griffiths."""
