"""The library's front door: `read`, `preview` and `mine`."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar, Unpack

from motherlode.errors import SpecError
from motherlode.formats import readers
from motherlode.formats.options import ReadLimits, ReadOptions
from motherlode.formats.readers import Preview, Source
from motherlode.insight.advice import advise
from motherlode.keywords import MineKeywords, ReadKeywords
from motherlode.mining.control import Control
from motherlode.mining.dataset import Dataset
from motherlode.mining.solver import solve
from motherlode.mining.spec import Spec
from motherlode.progress import ProgressBar
from motherlode.result import Result

T = TypeVar("T")
_LIMITS = ReadLimits()


def read(
    source: Source,
    *,
    catalog: Source | None = None,
    limits: ReadLimits = _LIMITS,
    **options: Unpack[ReadKeywords],
) -> Dataset:
    """Read a file, or a pandas or polars frame. `Dataset.report` accounts for every row.

    Columns that `options` does not name are recognised by their headers. `catalog` is a second table, with
    a row per item. Raises `InputError`, naming the row or the option that would settle the matter.
    """
    return readers.read_dataset(source, ReadOptions.parse(options), catalog=catalog, limits=limits)


def preview(
    source: Source,
    *,
    catalog: Source | None = None,
    limits: ReadLimits = _LIMITS,
    **options: Unpack[ReadKeywords],
) -> Preview:
    """The columns, first rows and column mapping that `read` would use with the same arguments."""
    return readers.preview(source, ReadOptions.parse(options), catalog=catalog, limits=limits)


def mine(
    data: Dataset | Source,
    *,
    catalog: Source | None = None,
    progress: bool = True,
    **spec: Unpack[MineKeywords],
) -> Result:
    """Mine a `Dataset`, or anything that `read` takes, in which case read options may come along.

    With no goal (`min_utility`, `top_k`, ...), this finds the 100 best bundles of 2 to 4 items. `Spec`
    describes each field. A long run shows a progress bar in a terminal or notebook, and Ctrl-C stops it.
    """
    options: dict[str, Any] = {k: v for k, v in spec.items() if k in ReadOptions.model_fields}
    parsed = Spec.parse({k: v for k, v in spec.items() if k not in options})
    if not isinstance(data, Dataset):
        data = read(data, catalog=catalog, **options)
    elif options or catalog is not None:
        name = next(iter(options), "catalog")
        raise SpecError(f"{name} is a read option, and this data is already read.", field=name)
    control = Control(on_compile=_announce_compilation)

    def run() -> Result:
        outcome = solve(data, parsed, control)
        return Result.of(outcome, advise(outcome, control))

    return _watch(run, control, progress)


def _announce_compilation() -> None:
    print(
        "Compiling the miner for this machine. This happens once, and takes up to a minute.", file=sys.stderr
    )


def _watch(work: Callable[[], T], control: Control, progress: bool) -> T:
    """Do `work` on another thread, since Python hears Ctrl-C only between kernels on the main one."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as failure:
            future.set_exception(failure)

    # A daemon, unlike an executor's thread, does not hold up the exit while it compiles.
    threading.Thread(target=run, name="motherlode", daemon=True).start()
    try:
        with ProgressBar(progress) as bar:
            while not wait([future], timeout=0.1).done:
                bar.update(
                    control.phase, control.progress if control.phase == "mining" else None, control.found
                )
    except BaseException:
        control.cancel()
        raise
    return future.result()
