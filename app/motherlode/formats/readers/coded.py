"""A column of text as a code per line, so that each distinct spelling is stored and parsed once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from motherlode.mining.arrays import Bools, Int32s, Int64s
from motherlode.mining.keys import matching_form, tidy_form

TEXT = pl.col("text")


@dataclass(frozen=True)
class Coded:
    """Line n reads `spellings[codes[n]]`. Code 0, whose spelling is null, is a blank.

    Codes are handed out by several threads, so nothing may depend on their order.
    """

    codes: Int32s
    spellings: pl.Series

    @classmethod
    def of(cls, text: pl.Series) -> "Coded":
        coder = Coder(["text"])
        coder.add(text.to_frame("text"))
        return coder.finish()["text"]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, line: int) -> str | None:
        text: str | None = self.spellings[int(self.codes[line])]
        return text

    @property
    def filled(self) -> Bools:
        return self.codes != 0

    def spread(self, by_spelling: NDArray[Any]) -> NDArray[Any]:
        """A value per line, from a value per spelling."""
        return by_spelling.take(self.codes)

    def evaluate(self, expression: pl.Expr) -> pl.Series:
        """`expression` of `TEXT`, per spelling."""
        return self.spellings.to_frame("text").select(expression).to_series()

    def where(self, condition: pl.Expr) -> Bools:
        """The lines whose `TEXT` meets `condition`."""
        met = self.evaluate(condition.fill_null(False)).to_numpy()
        return self.spread(met) if met.any() else np.zeros(len(self), np.bool_)

    def respelled(self, expression: pl.Expr) -> Self:
        """With `expression` of `TEXT` for each spelling. Those that become null or empty become blanks."""
        spellings = self.evaluate(expression.replace("", None))
        if spellings.null_count() == self.spellings.null_count():
            return type(self)(self.codes, spellings)
        codes = np.arange(len(spellings), dtype=np.int32) * spellings.is_not_null().to_numpy()
        return type(self)(self.spread(codes), spellings)

    def tidied(self) -> Self:
        return self.respelled(tidy_form(TEXT))

    def take(self, lines: Bools | Int64s) -> Self:
        """Only these lines. The spellings that only other lines had become null."""
        codes = self.codes[lines]
        used = np.zeros(len(self.spellings), np.bool_)
        used[codes] = True
        return type(self)(codes, self.evaluate(pl.when(pl.Series(used)).then(TEXT)))

    def otherwise(self, other: Self) -> Self:
        """With blanks filled from `other`."""
        codes = np.where(self.filled | ~other.filled, self.codes, other.codes + len(self.spellings))
        return type(self)(codes, pl.concat([self.spellings, other.spellings])).take(np.arange(len(self)))

    def unified(self, case_sensitive: bool) -> Self:
        """With one code for all spellings that match: that of the commonest, or else the first."""
        forms = self.evaluate(matching_form(TEXT, case_sensitive))
        if forms.n_unique() - 1 == len(forms) - forms.null_count():
            return self
        size = len(forms)
        spellings = pl.DataFrame(
            {
                "form": forms,
                "count": np.bincount(self.codes, minlength=size),
                "first": first_lines(self.codes, size),
            }
        ).with_row_index("code")
        best = spellings.sort("count", "first", descending=[True, False]).select(
            "code", best=pl.col("code").first().over("form")
        )
        codes = best.sort("code")["best"].to_numpy().astype(np.int32) * forms.is_not_null().to_numpy()
        kept = pl.Series(codes == np.arange(size))
        return type(self)(self.spread(codes), self.evaluate(pl.when(kept).then(TEXT)))


class Coder:
    """Codes columns of text that arrive in blocks."""

    def __init__(self, names: Iterable[str]) -> None:
        self._categories = {name: pl.Categories.random() for name in names}
        # The blocks stay categorical until the end: polars forgets categories that no series uses.
        self._blocks: list[pl.DataFrame] = []

    def add(self, block: pl.DataFrame) -> None:
        casts = (pl.col(name).cast(pl.Categorical(own)) for name, own in self._categories.items())
        self._blocks.append(block.select(casts))

    @property
    def distinct(self) -> int:
        """The spellings so far, in all columns."""
        return sum(len(categories.to_series()) for categories in self._categories.values())

    def finish(self) -> dict[str, Coded]:
        columns = {}
        for name, categories in self._categories.items():
            spellings = pl.concat([pl.Series([None], dtype=pl.String), categories.to_series().alias("")])
            parts = [block.drop_in_place(name).to_physical() for block in self._blocks]
            codes = joined([(part + 1).fill_null(0).to_numpy().view(np.int32) for part in parts], np.int32)
            columns[name] = Coded(codes, spellings)
        return columns


def joined(parts: Sequence[NDArray[Any]], dtype: type) -> NDArray[Any]:
    return np.concatenate(parts, dtype=dtype) if parts else np.zeros(0, dtype)


def first_lines(codes: Int32s, size: int) -> Int64s:
    """The first line that has each code, or the number of lines where none has."""
    first = np.full(size, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def run_starts(*columns: NDArray[Any]) -> Int64s:
    """The lines that differ from the line before in any of `columns`."""
    changed = np.zeros(len(columns[0]), np.bool_)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changed)
