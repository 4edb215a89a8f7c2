"""The thread on which polars writes Parquet ends with its stream, however that ends."""

import subprocess
import sys
import threading
from itertools import count, repeat

import numpy as np
import polars as pl
import pytest

from motherlode.io.write.parquet_sink import sink_parquet

FRAME = pl.DataFrame({"n": np.random.default_rng(0).integers(2**62, size=20_000)})


def stream(frames, **options):
    return sink_parquet(frames, FRAME.schema, row_group_size=len(FRAME), **options)


def is_writing():
    return any(thread.name == "motherlode-parquet" for thread in threading.enumerate())


def test_frames_are_made_by_the_reader_and_only_while_it_reads():
    makers = []
    pieces = stream(makers.append(threading.current_thread()) or FRAME for _ in count())
    assert all(next(pieces) for _ in range(3)) and is_writing()
    pieces.close()
    assert set(makers) == {threading.current_thread()} and not is_writing()
    assert len(makers) < 20 + 4 * pl.thread_pool_size()


def test_a_failure_to_make_a_frame_ends_the_stream_without_a_footer():
    written = []
    with pytest.raises(ZeroDivisionError):
        written.extend(stream(1 / (30 - n) and FRAME for n in count()))
    assert not b"".join(written).endswith(b"PAR1") and not is_writing()


def test_a_failure_of_polars_reaches_the_reader():
    with pytest.raises(ValueError, match="compression"):
        list(stream(repeat(FRAME), compression="none such"))
    assert not is_writing()


def test_a_stream_that_is_not_read_holds_up_no_other():
    stalled = [stream(repeat(FRAME)) for _ in range(2 * pl.thread_pool_size() + 1)]
    assert all(map(next, stalled))
    assert pl.read_parquet(b"".join(stream(repeat(FRAME, 3)))).equals(pl.concat([FRAME] * 3))
    for one in stalled:
        one.close()


def test_a_process_ends_cleanly_with_a_stream_half_read():
    code = (
        f"import runpy; t = runpy.run_path({__file__!r}); next(kept := t['stream'](t['repeat'](t['FRAME'])))"
    )
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (0, b"")
