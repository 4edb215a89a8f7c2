"""Motherlode finds the itemsets that make the money.

    result = motherlode.mine("sales.csv", top_k=20, min_length=2)

Each name is imported when it is first used, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from motherlode.errors import CancelledError, InputError, LimitError, MotherlodeError, SpecError

if TYPE_CHECKING:
    from motherlode import sample
    from motherlode.client import Client
    from motherlode.formats.options import ReadLimits
    from motherlode.library import mine, preview, read
    from motherlode.mining.dataset import Dataset
    from motherlode.mining.spec import Spec
    from motherlode.result import Result

    __version__: str

__all__ = [
    "CancelledError",
    "Client",
    "Dataset",
    "InputError",
    "LimitError",
    "MotherlodeError",
    "ReadLimits",
    "Result",
    "Spec",
    "SpecError",
    "__version__",
    "mine",
    "preview",
    "read",
    "sample",
]

_HOMES = {
    "Client": "client",
    "Dataset": "mining.dataset",
    "ReadLimits": "formats.options",
    "Result": "result",
    "Spec": "mining.spec",
    "mine": "library",
    "preview": "library",
    "read": "library",
}

if not TYPE_CHECKING:  # Hidden, or type checkers would accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("motherlode")
        if name == "sample":
            return import_module("motherlode.sample")
        if name in _HOMES:
            return getattr(import_module(f"motherlode.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'motherlode' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
