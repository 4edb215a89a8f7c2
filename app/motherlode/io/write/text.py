"""Whole columns turned into text, with no Python per row."""

import threading
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from motherlode.core.arrays import Int32s, Int64s, offsets_of, pooled, renumber
from motherlode.core.frames import AVERAGE_DECIMALS, average_size
from motherlode.core.table import Lists
from motherlode.io.write import typesetting
from motherlode.io.write.typesetting import BLOCK_BYTES, SPARE_BYTES, Piece
from motherlode.kernels.pointers import address, dtype_of

SHORT_TEXT = 128
"""If no text is longer, it is quicker to allow each the room of the longest than to measure them."""
_LETTERS = "0-9A-Za-z\u00c0-\u167f\u3040-\ud7ff"
_ORDINARY = f"^[{_LETTERS}][{_LETTERS} ._/()'+:%-]*$"
"""No format alters such a text. It may put it in quotes: always, or if it holds a space."""
_WORTH_SIFTING = 2000
_CACHED_BYTES = 2**17


class Glossary:
    """Numbered texts, laid end to end as UTF-8."""

    def __init__(self, content: bytes, bounds: Int64s) -> None:
        self.content = np.frombuffer(content + bytes(SPARE_BYTES), np.uint8)
        self.bounds, self.sizes = bounds, np.diff(bounds)
        self.widest = int(self.sizes.max(initial=0))

    @staticmethod
    def of(texts: Iterable[str]) -> "Glossary":
        encoded = list(map(str.encode, texts))
        return Glossary(b"".join(encoded), offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded))))

    @staticmethod
    def of_series(texts: pl.Series) -> "Glossary":
        array = texts.to_arrow()
        _, offsets, content = array.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
        return Glossary(bytes(content[bounds[0] : bounds[-1]]), bounds - bounds[0])


class Amounts(NamedTuple):
    """For each row, so many units of 10**-scale."""

    units: Int64s
    scale: int

    @property
    def rows(self) -> int:
        return len(self.units)

    @property
    def most_bytes(self) -> int:
        return self.rows * typesetting.WIDEST_AMOUNT

    def piece(self) -> Piece:
        units = np.ascontiguousarray(self.units, np.int64)
        return Piece.of(kind=typesetting.AMOUNT, units=units, scale=self.scale, one=10**self.scale)


class Texts(NamedTuple):
    """For each row, a text of a glossary, or a list of them less its first `lead` bytes."""

    glossary: Glossary
    ids: Int32s | Int64s
    offsets: Int64s | None = None
    lead: int = 0

    @property
    def rows(self) -> int:
        return len(self.ids) if self.offsets is None else len(self.offsets) - 1

    @property
    def most_bytes(self) -> int:
        if self.glossary.widest <= SHORT_TEXT:
            return len(self.ids) * self.glossary.widest
        return int(self.glossary.sizes.take(self.ids).sum())

    def piece(self) -> Piece:
        ids, glossary = np.ascontiguousarray(self.ids, np.int32), self.glossary
        shared = {"ids": ids, "bounds": glossary.bounds, "texts_at": address(glossary.content)}
        if self.offsets is None:
            return Piece.of(kind=typesetting.ONE_TEXT, **shared)
        if len(glossary.content) > _CACHED_BYTES:
            shared["last_to_fetch"] = max(len(ids) - 1, 0)
        kind = typesetting.SHORT_TEXTS if glossary.widest <= BLOCK_BYTES else typesetting.TEXTS
        return Piece.of(kind=kind, offsets=np.ascontiguousarray(self.offsets), lead=self.lead, **shared)


Text: TypeAlias = Amounts | Texts


def join(*parts: Text | str) -> memoryview:
    """Each row's parts, one row after another. A `str` is the same in every row."""
    return _typeset(parts)[0]


def _typeset(parts: Iterable[Text | str]) -> tuple[memoryview, Int64s]:
    """The bytes, and the offsets of the rows in them."""
    texts, between = [], [""]
    for part in parts:
        if isinstance(part, str):
            between[-1] += part
        else:
            texts.append(part)
            between.append("")
    constants, rows = Glossary.of(between), texts[0].rows
    held = [*(text.piece() for text in texts), Piece(kind=typesetting.NOTHING)]
    pieces = np.frombuffer(bytearray().join(map(bytes, held)), dtype_of(Piece))
    pieces["constant_at"] = address(constants.content) + constants.bounds[:-1]
    pieces["constant_size"] = constants.sizes
    room = rows * int(constants.bounds[-1]) + sum(text.most_bytes for text in texts) + SPARE_BYTES
    written, offsets = pooled(room, np.uint8), np.zeros(rows + 1, np.int64)
    typesetting.typeset(address(pieces), len(pieces), rows, address(written), address(offsets) + 8)
    return written[: offsets[-1]].data, offsets


def warm_up() -> None:
    """Compile or load the kernel, so that the first file does not wait for it."""
    join(Amounts(np.zeros(1, np.int64), 0))


def is_ascii(texts: pl.Series) -> bool:
    return bool(Glossary.of_series(texts).content.max() < 128)


def longer_than(text: Text, size: int) -> list[str]:
    """The rows of more than `size` bytes."""
    written, offsets = _typeset([text])
    rows = np.flatnonzero(np.diff(offsets) > size)
    return [str(written[offsets[row] : offsets[row + 1]], "utf-8") for row in rows]


def longest(text: Text) -> int:
    return max(map(len, longer_than(text, 0)), default=0)


class ItemLists:
    """Writes each list as its items' text, escaped and separated.

    Each item is escaped once, and kept with a separator before it. Lists of steps have a second separator,
    and so a second form, for an item that opens a step. Their ids are those of the role `steps`.
    """

    def __init__(self, texts: pl.Series, escape: Callable[[str], str], *separators: str) -> None:
        self._texts, self._escape, self._separators = texts, escape, separators
        self._all_forms: Glossary | None = None
        self._written = 0
        self._escaping = threading.Lock()

    def __call__(self, items: Lists) -> Texts:
        forms, lead = len(self._separators), len(self._separators[-1].encode())
        with self._escaping:
            self._written += len(items.flat)
            if self._all_forms is None and self._written >= len(self._texts):
                self._all_forms = self._forms(self._texts)
        if self._all_forms:
            return Texts(self._all_forms, items.flat, items.offsets, lead)
        # A page must not pay for every item of a large dataset.
        ids, form = np.divmod(items.flat, forms)
        used, places = renumber(ids, len(self._texts))
        return Texts(self._forms(self._texts.gather(used)), places * forms + form, items.offsets, lead)

    def _forms(self, texts: pl.Series) -> Glossary:
        if len(texts) < _WORTH_SIFTING:
            escaped = map(self._escape, texts.to_list())
            return Glossary.of([separator + text for text in escaped for separator in self._separators])
        bare, count = Glossary.of_series(_escaped(texts, self._escape)), len(self._separators)
        which, separator = np.divmod(np.arange(count * len(texts)), count)
        content, bounds = _typeset([Texts(Glossary.of(self._separators), separator), Texts(bare, which)])
        return Glossary(bytes(content), bounds)


def _escaped(texts: pl.Series, escape: Callable[[str], str]) -> pl.Series:
    """Only the texts that are not ordinary take a call each."""
    word, words = (pl.lit(escape(model).partition(model)[0]) for model in ("a", "a a"))
    text = pl.first()
    quote = pl.when(text.str.contains(" ", literal=True)).then(words).otherwise(word)
    quoted, is_ordinary = texts.to_frame().select(
        quoted=pl.concat_str(quote, text, quote),
        is_ordinary=text.str.contains(_ORDINARY) & ~text.str.contains("_x| $"),
    )
    others = (~is_ordinary).arg_true()
    return quoted.scatter(others, pl.Series(map(escape, texts.gather(others).to_list()), dtype=pl.String))


def averages(totals: Int64s, lengths: Int64s, scale: int) -> list[Text]:
    """The pieces of each average: at the dataset's scale, then further decimals if it has them."""
    units, beyond = average_size(totals, lengths)
    pieces: list[Text] = [Amounts(units, scale), Texts(_further_decimals(point=not scale), beyond)]
    if (losses := totals < 0).any():
        pieces.insert(0, Texts(Glossary.of(["", "-"]), losses.astype(np.int32)))
    return pieces


@cache
def _further_decimals(point: bool) -> Glossary:
    lead = "." if point else ""
    return Glossary.of(f"{lead}{n:0{AVERAGE_DECIMALS}}".rstrip(".0") for n in range(10**AVERAGE_DECIMALS))


def numbers(column: pl.Series, null: str, separator: str) -> Texts:
    """A column of any numbers, or of lists of them."""
    if isinstance(column.dtype, pl.List):
        text = column.cast(pl.List(pl.String)).list.join(separator)
    else:
        text = column.cast(pl.String).fill_null(null)
    return Texts(Glossary.of_series(text), np.arange(len(text)))
