"""A dataset as an SPMF utility file."""

from collections.abc import Iterator

from motherlode.mining.dataset import Dataset


def spmf_lines(data: Dataset) -> Iterator[bytes]:
    for a, b in zip(data.offsets[:-1], data.offsets[1:], strict=True):
        items, values = data.item_ids[a:b] + 1, data.utilities[a:b]
        yield f"{' '.join(map(str, items))}:{values.sum()}:{' '.join(map(str, values))}\n".encode()
