"""The report's sections, statistics and plots that suit any study."""
