"""The mining spec: one validated model for the library, the command line and REST."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NaiveDatetime,
    ValidationError,
    model_validator,
)

from motherlode.errors import SpecError
from motherlode.mining.swarm_parameters import SwarmParameters, require_threshold, resolve_parameters

Measure = Literal["utility", "average_utility", "support"]
Algorithm = Literal["exact", "vbpso", "bpso", "afsa"]

DEFAULT_MAX_RESULTS = 1_000_000
MAX_COUNT = 2**31 - 1
THRESHOLDS = ("min_utility", "min_utility_share", "glmau", "item_thresholds")
PERIOD_FIELDS = ("min_period", "max_period", "min_average_period", "max_average_period")
# In place of pydantic's own words, by kind of error or by field.
_ADVICE = {
    "extra_forbidden": "there is no such field",
    "decimal_parsing": "give a plain number such as 1250.50, with no thousands separator or sign of currency",
    "min_utility_share": "give a fraction from 0 to 1, such as 0.25 for 25 %",
}


def _within_reach(number: Decimal) -> Decimal:
    # Exact arithmetic on 1e999999999 would never end.
    if number and not -30 <= number.adjusted() <= 30:
        raise ValueError("the number must lie between 1e-30 and 1e30 in size, or be 0")
    return number if number else Decimal(0)


def _listed(value: object) -> object:
    """One item may stand for a list of one."""
    return [value] if isinstance(value, str | int) else value


def _day_stays_a_day(value: object) -> object:
    """Only a bare date means a whole day; left alone, pydantic would read midnight as one too."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = (date if len(value) <= len("2000-01-01") else datetime).fromisoformat(value)
    if not isinstance(value, date):
        raise ValueError("give a date such as 2024-03-31, or a time such as 2024-03-31T18:00")
    return value


Number = Annotated[Decimal, AfterValidator(_within_reach)]
Count = Annotated[int, Field(ge=1, le=MAX_COUNT)]
Texts = Annotated[list[str], BeforeValidator(_listed)]
Moment = Annotated[NaiveDatetime | date, BeforeValidator(_day_stays_a_day)]


class Spec(BaseModel):
    """What to mine. With no goal: the 100 best bundles of 2 to 4 items in at least 5 transactions."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    measure: Measure = Field(
        "utility", description="What 'best' means: summed value, value over length, or transactions."
    )
    algorithm: Algorithm = Field("exact", description="The exact miner, or one of the swarms.")

    min_utility: Number | None = Field(
        None, description="The least value of the measure, inclusive, in the data's units."
    )
    min_utility_share: Annotated[Number, Field(ge=0, le=1)] | None = Field(
        None, description="The same, as a fraction (0.253) of the sum of all positive utilities."
    )
    beta: Annotated[Number, Field(ge=0)] | None = Field(
        None, description="For average_utility: an item's threshold is max(beta * unit profit, glmau)."
    )
    glmau: Number | None = Field(None, description="For average_utility: the least threshold of any item.")
    item_thresholds: dict[str, Number] | None = Field(
        None, description="For average_utility: thresholds by item. The rest follow beta and glmau."
    )
    top_k: Count | None = Field(None, description="Keep the k best. Ties go to the shorter itemset.")

    min_length: Count | None = Field(None, description="The fewest items in an itemset.")
    max_length: Count | None = Field(None, description="The most items in an itemset.")
    min_support: Count | None = Field(None, description="The fewest transactions that hold an itemset.")
    include: Texts = Field([], description="Items that every itemset holds.")
    exclude: Texts = Field([], description="Items that no itemset holds.")
    closed: bool = Field(False, description="Only itemsets with no superset of equal support.")

    level: Literal["item", "category"] = Field("item", description="Mine items, or their categories.")
    span_categories: bool = Field(False, description="Only itemsets with items of two or more categories.")
    since: Moment | None = Field(None, description="Mine transactions from this date or time on.")
    until: Moment | None = Field(None, description="Mine transactions up to this date or time, inclusive.")
    where: dict[str, Texts] = Field(
        {}, description="Mine transactions where each of these kept columns has one of the given values."
    )

    min_period: Count | None = Field(None, description="The least gap between two occurrences.")
    max_period: Count | None = Field(None, description="The greatest gap, counting both ends of the data.")
    min_average_period: Annotated[Number, Field(ge=0)] | None = Field(
        None, description="The least value of transactions / (support + 1)."
    )
    max_average_period: Annotated[Number, Field(gt=0)] | None = Field(
        None, description="The greatest value of transactions / (support + 1)."
    )

    seed: Annotated[int, Field(ge=0, lt=2**53)] | None = Field(
        None, description="For swarms: the same seed gives the same result. 0 by default."
    )
    variant: Literal["guided", "published"] | None = Field(
        None, description="For swarms: guided (the default), or as in the paper."
    )
    swarm: SwarmParameters | None = Field(None, description="For swarms: their parameters.")

    threads: Annotated[int, Field(ge=1, le=1024)] | None = Field(
        None, description="The most threads to use. By default, the cores on hand."
    )
    time_limit: float = Field(
        600, gt=0, allow_inf_nan=False, description="Seconds after which the best so far is returned."
    )
    max_results: Count = Field(
        DEFAULT_MAX_RESULTS, description="Past this many itemsets, the best that many are kept."
    )

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        """Validate `fields`, raising a `SpecError` that names the first field at fault."""
        try:
            return cls.model_validate(fields)
        except ValidationError as failure:
            first = failure.errors()[0]
            cause = first.get("ctx", {}).get("error")
            if isinstance(cause, SpecError):
                raise cause from None
            name = ".".join(str(part) for part in first["loc"][: 2 if first["loc"][:1] == ("swarm",) else 1])
            problem = _ADVICE.get(first["type"]) or _ADVICE.get(name) or cause or first["msg"]
            raise SpecError(f"{name}: {problem}.", field=name) from None

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        thresholds = self._given(*THRESHOLDS)
        if len(thresholds) > 1 and thresholds != ["glmau", "item_thresholds"]:
            raise SpecError(f"Give either {thresholds[0]} or {thresholds[1]}, not both.", field=thresholds[1])
        if self.measure != "average_utility":
            self._refuse(("beta", "glmau", "item_thresholds"), "applies only to the measure average_utility")
        if self.measure == "support":
            self._refuse(THRESHOLDS, "does not apply to the measure support; give min_support")
        if self.glmau is None:
            self._refuse(("beta",), "needs glmau, the least threshold of any item (0 for none)")
        if self.algorithm == "exact":
            self._refuse(("seed", "variant", "swarm"), "applies only to the algorithms vbpso, bpso and afsa")
        else:
            resolve_parameters(self.algorithm, self.variant or "guided", self.swarm)
            require_threshold(self.algorithm, self.top_k, self.has_goal)
        if self.span_categories and self.level == "category":
            raise SpecError(
                "span_categories applies to items; at category level give min_length 2.",
                field="span_categories",
            )
        for name in ("length", "period", "average_period"):
            low, high = getattr(self, f"min_{name}"), getattr(self, f"max_{name}")
            if low is not None and high is not None and low > high:
                raise SpecError(f"min_{name} ({low}) is above max_{name} ({high}).", field=f"min_{name}")
        return self

    def _given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]

    def _refuse(self, names: tuple[str, ...], reason: str) -> None:
        if given := self._given(*names):
            raise SpecError(f"{given[0]} {reason}.", field=given[0])

    @property
    def has_goal(self) -> bool:
        by_support = ("min_support",) if self.measure == "support" else ()
        return bool(self._given(*THRESHOLDS, "top_k", *by_support))

    def resolve(self, transactions: int) -> "Spec":
        """The spec with its defaults written out, for mining that many transactions. Idempotent."""
        filled: dict[str, Any] = {}
        if self.algorithm != "exact":
            variant = self.variant or "guided"
            parameters = resolve_parameters(self.algorithm, variant, self.swarm)
            filled |= {"seed": self.seed or 0, "variant": variant, "swarm": parameters}
        if not self.has_goal:
            support = 5 if transactions >= 1000 else 2
            if self.min_average_period:
                support = min(support, int(transactions / self.min_average_period) - 1)
            min_length = self.min_length or min(2, self.max_length or 2)
            filled |= {
                "top_k": min(100, self.max_results),
                "min_length": min_length,
                "max_length": self.max_length or max(4, min_length, len(set(self.include))),
                "min_support": self.min_support or max(support, 1),
            }
        return self.model_copy(update=filled)
