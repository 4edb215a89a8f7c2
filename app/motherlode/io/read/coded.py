"""A column of text as a code per line, so that each distinct spelling is stored and parsed once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from motherlode.core.arrays import Bools, Int32s, Int64s, look_up
from motherlode.core.keys import matching_form, tidy_form
from motherlode.core.points import without_point
from motherlode.io.read.dictionary import Dictionary
from motherlode.io.read.distinct import number_distinct, number_texts

TEXT = pl.col("text")

MISSING = ["NULL", "null", "\\N", "NaN", "nan", "NA", "<NA>", "#N/A", "N/A", "n/a"]
"""How programs write that a cell has no value."""

_BLANK = pl.Series([None], dtype=pl.String)


@dataclass(frozen=True)
class Coded:
    """Line n reads `spellings[codes[n]]`. Code 0, whose spelling is null, is a blank."""

    codes: Int32s
    spellings: pl.Series

    @classmethod
    def of_numbers(cls, numbers: Int64s) -> "Coded":
        """Of numbers that are not negative. The spellings ascend."""
        if (top := int(numbers.max(initial=0))) < 4 * len(numbers):
            used = np.zeros(top + 1, np.bool_)
            used[numbers] = True
            codes, distinct = np.cumsum(used, dtype=np.int32).take(numbers, mode="clip"), np.flatnonzero(used)
        else:
            codes, firsts = number_distinct(numbers.view(np.uint64))
            distinct, ranks = np.unique(numbers[firsts], return_inverse=True)
            codes = look_up(ranks.astype(np.int32) + 1, codes)
        return cls.after_blank(codes, pl.Series(distinct).cast(pl.String))

    @classmethod
    def after_blank(cls, codes: Int32s, spellings: pl.Series) -> "Coded":
        """`spellings` are those of the codes from 1."""
        return cls(codes, _BLANK.clone().append(spellings).rechunk())

    @classmethod
    def of_texts(cls, texts: pl.Series) -> "Coded":
        coder = Coder()
        coder.add(texts)
        return coder.finish()

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, line: int) -> str | None:
        text: str | None = self.spellings[int(self.codes[line])]
        return text

    @property
    def filled(self) -> Bools:
        return self.codes.astype(np.bool_)

    @cached_property
    def _is_tidy_ascii(self) -> bool:
        return _are_tidy_ascii(self.spellings)

    def spread(self, by_spelling: NDArray[Any]) -> NDArray[Any]:
        """A value per line, from a value per spelling."""
        return look_up(by_spelling, self.codes)

    def evaluate(self, expression: pl.Expr) -> pl.Series:
        """`expression` of `TEXT`, per spelling."""
        return self.spellings.to_frame("text").select(expression).to_series()

    def where(self, condition: pl.Expr) -> Bools:
        """The lines whose `TEXT` meets `condition`."""
        met = self.evaluate(condition.fill_null(False)).to_numpy()
        return self.spread(met) if met.any() else np.zeros(len(self), np.bool_)

    def reads(self, pattern: str) -> Bools:
        """The lines that match `pattern`, even if they are typed at full width."""
        is_wide = not self._is_tidy_ascii and self.spellings.str.contains("[\uff01-\uff5e]").any()
        return self.where((TEXT.str.normalize("NFKC") if is_wide else TEXT).str.contains(pattern))

    def matching_forms(self, case_sensitive: bool, keeps_points: bool = True) -> pl.Series:
        """Per spelling."""
        return matching_forms(self.spellings, case_sensitive, keeps_points, self._is_tidy_ascii)

    def respelled(self, expression: pl.Expr) -> Self:
        """With `expression` of `TEXT` for each spelling. Those that become null or empty become blanks."""
        spellings = self.evaluate(expression.replace("", None))
        if spellings.equals(self.spellings):
            return self
        if spellings.null_count() == self.spellings.null_count():
            return type(self)(self.codes, spellings)
        codes = np.arange(len(spellings), dtype=np.int32) * spellings.is_not_null().to_numpy()
        return type(self)(self.spread(codes), spellings)

    def tidied(self) -> Self:
        if self._is_tidy_ascii:
            return self
        # ="007" is how exports keep a spreadsheet from reading a code as a number.
        return self.respelled(tidy_form(TEXT).str.replace(r'^="([^"]*)"$', "$1"))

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

    def unified(self, case_sensitive: bool, keeps_points: bool = True) -> Self:
        """With one code for all spellings that match: that of the commonest, or else the first."""
        forms = self.matching_forms(case_sensitive, keeps_points)
        if forms.n_unique() - 1 == len(forms) - forms.null_count():
            return self
        groups, _ = number_texts(forms)
        ranked = np.argsort(-np.bincount(self.codes, minlength=len(forms)), kind="stable")
        best = ranked[np.unique(groups[ranked], return_index=True)[1]]
        codes = best[groups].astype(np.int32) * forms.is_not_null().to_numpy()
        kept = pl.Series(codes == np.arange(len(forms)))
        return type(self)(self.spread(codes), self.evaluate(pl.when(kept).then(TEXT)))


class Coder(Dictionary):
    def finish(self) -> Coded:
        return Coded.after_blank(*self.contents())


def _are_tidy_ascii(texts: pl.Series) -> bool:
    return not texts.str.contains(r"[^ -~]|^[ =]| $|^$").any()


def matching_forms(
    texts: pl.Series, case_sensitive: bool, keeps_points: bool, are_tidy: bool | None = None
) -> pl.Series:
    """In tidy ASCII only case can differ, which takes a tenth of the time."""
    if _are_tidy_ascii(texts) if are_tidy is None else are_tidy:
        form = TEXT if case_sensitive else TEXT.str.to_lowercase()
    else:
        form = matching_form(TEXT, case_sensitive)
    return texts.to_frame("text").select(form if keeps_points else without_point(form)).to_series()


def joined(parts: Sequence[NDArray[Any]], dtype: type) -> NDArray[Any]:
    if len(parts) == 1:
        return np.asarray(parts[0], dtype)
    return np.concatenate(parts, dtype=dtype) if parts else np.zeros(0, dtype)
