"""A category-learning lab: run experiments in the browser and fit learning models to them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from catlab.app.errors import InputError

if TYPE_CHECKING:
    from catlab.app.fitting.api import fit, power, recover, simulate

__all__ = ["InputError", "fit", "power", "recover", "simulate"]


def __getattr__(name: str) -> Any:
    # On first use, since pandas and numba would slow the start of every command.
    if name in __all__:
        return getattr(import_module("catlab.app.fitting.api"), name)
    raise AttributeError(f"module 'catlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
