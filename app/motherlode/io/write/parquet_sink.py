"""polars' Parquet writer, which encodes on all cores, as an iterator of bytes.

polars pulls its frames and pushes its bytes, so it runs on a thread. The frames are still made by whoever
reads the bytes, and only while they read, so the work keeps its checkpoints and stops when they stop.
"""

import threading
import weakref
from collections.abc import Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from types import SimpleNamespace
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

_PATIENCE = 10
"""In seconds. The garbage collector may close a stream on one of the very threads that it waits for."""


def sink_parquet(frames: Iterator[pl.DataFrame], schema: pl.Schema, **options: Any) -> Iterator[bytes]:
    """The options are those of `LazyFrame.sink_parquet`."""
    fed: SimpleQueue[pl.DataFrame | None] = SimpleQueue()
    hungry: SimpleQueue[bool] = SimpleQueue()  # False once polars has ended.
    written: SimpleQueue[bytes] = SimpleQueue()
    outcome: Future[None] = Future()

    def source(*_: object) -> Iterator[pl.DataFrame]:
        while (frame := fed.get()) is not None:
            yield frame
            hungry.put(True)

    def write(piece: bytes) -> int:
        written.put(piece)
        return len(piece)

    def run() -> None:
        try:
            file: Any = SimpleNamespace(write=write, flush=lambda: None)
            register_io_source(source, schema=schema).sink_parquet(file, **options)
            outcome.set_result(None)
        except BaseException as failure:
            outcome.set_exception(failure)
        finally:
            hungry.put(False)

    def drained() -> bytes:
        return b"".join(written.get() for _ in range(written.qsize()))

    def end() -> None:
        fed.put(None)
        thread.join(_PATIENCE)

    # A stream may be left half read. polars must then end before Python does, or it aborts the process.
    thread = threading.Thread(target=run, name="motherlode-parquet", daemon=True)
    thread.start()
    end_once = weakref.finalize(thread, end)
    hungry.put(True)
    try:
        for frame in frames:
            if not hungry.get():
                break
            fed.put(frame)
            if not written.empty():
                yield drained()
    finally:
        end_once()
    outcome.result()
    yield drained()
