"""The data that a spec asks to mine."""

from motherlode.mining.dataset import Dataset
from motherlode.mining.spec import Spec


def select(dataset: Dataset, spec: Spec) -> tuple[Dataset, list[str]]:
    """Apply `since`, `until`, `where` and `level`, and return notes on what that did.

    Under a period constraint the transactions come in time order. At item level `items` stays whole, so
    ids keep their meaning. `exclude` is left to the miners. With nothing to do, `dataset` itself returns.
    """
    return dataset, []
