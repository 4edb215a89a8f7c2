"""The parts of the spec that every analysis shares. `analyses/spec.py` joins them behind flat keywords."""

import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NaiveDatetime,
    model_validator,
)

from motherlode.core.cores import available_cores
from motherlode.core.errors import SpecError
from motherlode.core.messages import Message, phrase

DEFAULT_MAX_RESULTS = 1_000_000
_SPAN_BACK = "^-[0-9]{1,4}[dwm]$"
MAX_COUNT = 2**31 - 1


def _within_reach(number: Decimal) -> Decimal:
    # Exact arithmetic on 1e999999999 would never end.
    if number and not -30 <= number.adjusted() <= 30:
        raise ValueError("the number must lie between 1e-30 and 1e30 in size, or be 0")
    return number if number else Decimal(0)


def _fraction(number: Decimal) -> Decimal:
    if not 0 <= number <= 1:
        raise ValueError("give a fraction from 0 to 1, such as 0.25 for 25 %")
    return number


def _listed(value: object) -> object:
    """One text may stand for a list of one."""
    return [value] if isinstance(value, str | int) else value


def _day_stays_a_day(value: object) -> object:
    """Only a bare date means a whole day; left alone, pydantic would read midnight as one too."""
    if isinstance(value, str):
        if re.fullmatch(_SPAN_BACK, value):
            return value
        with suppress(ValueError):
            value = (date if len(value) <= len("2000-01-01") else datetime).fromisoformat(value)
    if not isinstance(value, date):
        raise ValueError(
            "give a date such as 2024-03-31, a time such as 2024-03-31T18:00, "
            "or a span such as -90d, -12w or -6m"
        )
    return value


Number = Annotated[Decimal, AfterValidator(_within_reach)]
Share = Annotated[Number, AfterValidator(_fraction)]
Count = Annotated[int, Field(ge=1, le=MAX_COUNT)]
Texts = Annotated[list[str], BeforeValidator(_listed)]
Moment = Annotated[
    NaiveDatetime | date | Annotated[str, Field(pattern=_SPAN_BACK)], BeforeValidator(_day_stays_a_day)
]


class SpecPart(BaseModel):
    # Parts are seldom validated alone, and building a validator for each would slow every start.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)

    def given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]

    def refuse(self, names: tuple[str, ...], code: str, reason: str, **params: object) -> None:
        """Raise a `SpecError` on the first of these fields that is given. `reason` is a template."""
        if given := self.given(*names):
            why, cures = phrase(reason, **params), [dict.fromkeys(given)]
            message = Message(code, "[{field}] {reason}.", field=given[0], reason=why, cures=cures)
            raise SpecError(message, field=given[0])

    def require_range(self, least: str, most: str) -> None:
        low, high = getattr(self, least), getattr(self, most)
        if low is not None and high is not None and low > high:
            template = "[{least}] ({low}) is above [{most}] ({high})."
            raise SpecError(
                Message("empty_range", template, least=least, low=low, most=most, high=high), field=least
            )


class Constraints(SpecPart):
    """What every row of the result must be like."""

    min_length: Count | None = Field(None, description="The fewest items in an itemset.")
    max_length: Count | None = Field(None, description="The most items in an itemset.")
    min_support: Count | None = Field(None, description="The fewest transactions that hold an itemset.")
    min_customers: Count | None = Field(None, description="The fewest distinct customers who bought it.")
    include: Texts = Field([], description="Items that every itemset holds.")
    exclude: Texts = Field([], description="Items that no itemset holds.")
    include_categories: Texts = Field([], description="Categories that every itemset has an item of.")
    exclude_categories: Texts = Field([], description="Categories that no itemset has an item of.")
    closed: bool = Field(False, description="Only itemsets with no superset of equal support.")
    span_categories: bool = Field(False, description="Only itemsets with items of two or more categories.")

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        self.require_range("min_length", "max_length")
        return self


class Subset(SpecPart):
    """Some of the transactions."""

    since: Moment | None = Field(
        None, description="Mine transactions from this date or time on, or -90d, -12w or -6m before the last."
    )
    until: Moment | None = Field(None, description="Mine transactions up to this date or time, inclusive.")
    where: dict[str, Texts] = Field(
        {}, description="Mine transactions where each of these kept columns has one of the given values."
    )

    @property
    def chosen_by(self) -> list[str]:
        """Those of these fields that are given."""
        return [name for name in Subset.model_fields if getattr(self, name)]


class Selection(Subset):
    """Which data is mined."""

    level: Literal["item", "category"] = Field("item", description="Mine items, or their categories.")
    holdout: Annotated[Number, Field(gt=0, lt=1)] | None = Field(
        None,
        description="Leave this last fraction of the transactions (0.25) unmined, to test the result on.",
    )


class Limits(SpecPart):
    """What a search may spend."""

    threads: Annotated[int, Field(ge=1, le=1024)] | None = Field(
        None, description="The most threads to use. By default, the cores on hand."
    )
    time_limit: float = Field(
        600, gt=0, allow_inf_nan=False, description="Seconds after which the best so far is returned."
    )
    max_results: Count = Field(
        DEFAULT_MAX_RESULTS, description="Past this many itemsets, the best that many are kept."
    )

    @property
    def thread_count(self) -> int:
        return self.threads or available_cores()
