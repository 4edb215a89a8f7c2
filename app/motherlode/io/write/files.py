"""Writing a file so that a failure halfway leaves what was there before."""

import os
import secrets
import shutil
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

Buffer = bytes | memoryview
_WORTH_A_THREAD = 2**18


def write_file(path: Path, content: Iterable[Buffer], mode: int = 0o666) -> None:
    """A new file gets `mode`, less the umask. One that is replaced keeps its own."""
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        with path.open("wb") as file:
            file.writelines(content)
        return
    target = path.resolve()
    draft = target.with_name(f".motherlode-{secrets.token_hex(6)}")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            if replaces := target.exists():
                shutil.copymode(target, draft)
            _write_behind(file, content, to_disk=replaces)
        draft.replace(target)
    except OSError as failure:
        raise OSError(failure.errno, failure.strerror, os.fspath(path)) from failure
    finally:
        draft.unlink(missing_ok=True)


def _write_behind(file: BinaryIO, content: Iterable[Buffer], to_disk: bool) -> None:
    """The system copies each large piece while the next is made.

    ext4 and btrfs send a file to the disk before they let it replace another. `to_disk` begins that early,
    and frees the pages that have been stored, so that the next pieces use the same memory.
    """

    def write(piece: Buffer) -> None:
        file.write(piece)
        if to_disk and hasattr(os, "posix_fadvise"):
            with suppress(OSError):
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    last: Future[None] | None = None
    with ThreadPoolExecutor(1, "motherlode-file") as writer:
        for piece in content:
            if last:
                last.result()
            if len(piece) < _WORTH_A_THREAD:
                file.write(piece)
            else:
                last = writer.submit(write, piece)
        if last:
            last.result()
