"""Integer arrays and frames as compact bytes.

A pack is its arrays end to end. Each is a header, then the zstd of its values less the smallest, as
little-endian unsigned integers of the fewest bytes that hold them.
"""

import io
import struct
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

_HEADER = struct.Struct("<BqQQ")  # bytes per value, the smallest value, values, compressed bytes
Integer = TypeVar("Integer", bound=np.integer[Any])


class Packed(NamedTuple):
    """One array, unpacked only when it is asked for."""

    width: int
    base: int
    length: int
    body: memoryview

    def values(
        self, dtype: type[Integer], where: slice | NDArray[np.int64] = slice(None)
    ) -> NDArray[Integer]:
        raw = pa.decompress(self.body, self.length * self.width, "zstd")
        values = np.frombuffer(raw, f"<u{self.width}")[where].astype(dtype)
        if self.base:
            values += self.base
        return values

    def frame(self) -> pl.DataFrame:
        return pl.read_ipc_stream(self.values(np.uint8).tobytes())


def pack(members: Iterable[NDArray[Any] | pl.DataFrame]) -> bytes:
    pieces = []
    for member in members:
        values = _frame_bytes(member) if isinstance(member, pl.DataFrame) else member
        low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
        width = np.min_scalar_type(high - low).itemsize
        narrow = values.astype(f"<u{width}")
        narrow -= low % 256**width  # Both wrap around, and the difference fits.
        body = pa.compress(narrow.data.cast("B"), "zstd")
        pieces += [_HEADER.pack(width, low, len(values), len(body)), body]
    return b"".join(pieces)


def unpack(data: bytes) -> list[Packed]:
    members, rest = [], memoryview(data)
    while rest:
        width, base, length, size = _HEADER.unpack_from(rest)
        members.append(Packed(width, base, length, rest[_HEADER.size :][:size]))
        rest = rest[_HEADER.size + size :]
    return members


def _frame_bytes(frame: pl.DataFrame) -> NDArray[np.uint8]:
    # The oldest layout copies each string, so no buffer shared with an unmapped column is stored.
    stream = io.BytesIO()
    frame.write_ipc_stream(stream, compat_level=pl.CompatLevel.oldest())
    return np.frombuffer(stream.getbuffer(), np.uint8)
