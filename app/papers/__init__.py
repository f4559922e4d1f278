"""Each paper's simulations, run with catlab's models.

A reproduction is a module with `reproduce(source, seed) -> list[Section]`, a `TITLE`, and `SOURCE`,
which says what file or folder it can take, or is None if it takes none.
"""

REPRODUCTIONS = {
    "broker": "catlab.app.papers.broker.reproduction",
    "canini": "catlab.app.papers.canini.reproduction",
    "roark": "catlab.app.papers.roark.reproduction",
    "pothos": "catlab.app.papers.pothos.reproduction",
    "jensen": "catlab.app.papers.jensen.reproduction",
}
