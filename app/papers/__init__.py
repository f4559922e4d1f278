"""The papers. Each is a folder that holds its study files, its analyses and its reproduction.

A paper's `__init__.py` imports nothing, and names its modules:

    ANALYSES           join the report, in this order (see `analyses.py`)
    FITTING            those of them that fit a model, and so are skipped by --no-models
    STIMULUS_ANALYSES  have `sections(design)`, shown with a study's stimuli before any data

Its `reproduction.py` has `reproduce(source, seed) -> list[Section]`, a `TITLE`, and `SOURCE`, which
says what file or folder it can take, or is None if it takes none.
"""

from catlab.app.errors import InputError

# In the order of the report.
PAPERS = (
    "broker",
    "jensen",
    "pothos",
    "canini",
    "roark",
)


def require_paper(name: str) -> None:
    """Refuses to go on without a paper, which a lab may have removed."""
    if name not in PAPERS:
        raise InputError(f"This catlab has no paper named {name}. It has: {', '.join(PAPERS)}.")
