"""The spec: its parts joined into one flat model, for the library, the command line and REST alike."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from motherlode.analyses.changes.spec import Comparison
from motherlode.analyses.groups.spec import Grouping
from motherlode.analyses.itemsets.spec import THRESHOLDS, Goal, Periods
from motherlode.analyses.itemsets.swarm_parameters import SwarmParameters
from motherlode.analyses.registry import ALGORITHMS, ANALYSES, DEFAULT_ALGORITHM, Algorithm, Analysis, Miner
from motherlode.analyses.rules.spec import RuleGoal, check_rule_lengths, default_rule_goal
from motherlode.analyses.sequences.spec import Steps, default_sequence_goal
from motherlode.core.errors import MotherlodeError, SpecError
from motherlode.core.itemsets import Measure
from motherlode.core.messages import Message, enumerated, phrase
from motherlode.core.spec_parts import Constraints, Limits, Selection, SpecPart
from motherlode.core.validation import as_error, registered

SPEC_VERSION = 3
"""Stored beside each spec. Raise it when a field is added, or its absence comes to mean something else."""


def _choice(names: Collection[str], default: str, description: str) -> Any:
    return Field(
        default, description=description, json_schema_extra=lambda schema: schema.update(enum=[*names])
    )


class Question(SpecPart):
    find: Annotated[str, registered(ANALYSES)] = _choice(ANALYSES, "itemsets", "What to look for.")
    measure: Measure | None = Field(
        None,
        description="What 'best' means: gain (money beyond chance), utility (summed value), average_utility "
        "(value over length) or support (transactions). By default gain, or with a goal utility. "
        "For rules: expected_utility (the default) or confidence.",
    )
    algorithm: Annotated[str, registered(ALGORITHMS)] = _choice(
        ALGORITHMS, DEFAULT_ALGORITHM.name, "The exact miner, or one of the swarms."
    )

    @property
    def analysis(self) -> Analysis:
        return ANALYSES[self.find]

    @property
    def method(self) -> Algorithm:
        """The `algorithm`, with what it can do."""
        return ALGORITHMS[self.algorithm]


class Tuning(SpecPart):
    seed: Annotated[int, Field(ge=0, lt=2**53)] | None = Field(
        None, description="For swarms: the same seed gives the same result. 0 by default."
    )
    variant: Literal["guided", "published"] | None = Field(
        None,
        description="For swarms: published, as in the paper, or guided, a hybrid with best-first search. "
        "The default is guided where there is one.",
    )
    swarm: SwarmParameters | None = Field(None, description="For swarms: their parameters.")


_TUNING = tuple(Tuning.model_fields)


# The fields come in the reverse order of the bases.
class Spec(
    Limits, Tuning, Periods, Grouping, Comparison, Selection, Steps, Constraints, RuleGoal, Goal, Question
):
    """What to mine. With no goal: the 100 bundles of 2 to 4 items that make the most beyond chance."""

    model_config = ConfigDict(defer_build=False)

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        """Validate `fields`, raising a `SpecError` that names the first field at fault."""
        try:
            return cls.model_validate(fields)
        except ValidationError as failure:
            raise as_error(failure.errors()[0], SpecError) from None

    @classmethod
    def restore(cls, fields: Mapping[str, Any], version: int) -> Self:
        """A resolved spec that was stored. Every version so far wrote out all that its meaning rests on."""
        if version > SPEC_VERSION:
            template = "This spec is from a newer Motherlode, in version {version}. Upgrade to read it."
            raise MotherlodeError(Message("newer_format", template, version=version))
        return cls.parse(fields)

    @model_validator(mode="after")
    def _check_across_parts(self) -> Self:
        self._check_analysis()
        if self.find == "changes":
            self.require_a_side()
        if self.find == "rules":
            check_rule_lengths(self, self.per_item)
        self.check_steps_fit(self.max_length)
        if self.measure != "average_utility":
            reason = "applies only to the measure average_utility"
            self.refuse(("beta", "glmau", "item_thresholds"), "not_for_measure", reason)
        if self.measure == "support":
            reason = "does not apply to the measure support; give [min_support]"
            self.refuse(THRESHOLDS, "not_for_measure", reason)
        if self.glmau is None:
            reason = "needs [glmau], the least <threshold> of any item (0 for none)"
            self.refuse(("beta",), "needs_option", reason)
        self._tuning()
        if not self.method.proves_whole:
            self._require_threshold()
        if self.ranked_by not in self.method.measures:
            template = (
                "{algorithm} cannot rank by {measure}. Choose another [measure], or the algorithm {proven}."
            )
            message = Message(
                "not_for_algorithm",
                template,
                algorithm=self.algorithm,
                measure=self.measure,
                proven=DEFAULT_ALGORITHM.name,
                cures=[BY_DEFAULT_ALGORITHM, {"measure": "utility"}],
            )
            raise SpecError(message, field="measure")
        if self.ranked_by == "gain" and self.max_length == 1:
            template = "[max_length] is 1, but gain needs two items. For single items give [measure=utility]."
            raise SpecError(
                Message("gain_needs_two", template, cures=[{"measure": "utility"}]), field="max_length"
            )
        if self.span_categories and self.level == "category":
            message = Message(
                "spans_at_category_level",
                "[span_categories] applies to items; at category level give [min_length] 2.",
                cures=[{"level": "item"}, {"span_categories": False}],
            )
            raise SpecError(message, field="span_categories")
        return self

    def _check_analysis(self) -> None:
        """Refuse what only another analysis could honour."""
        own, fields = self.analysis, Spec.model_fields
        for other in ANALYSES.values():
            foreign = [n for n in other.takes if n not in own.takes and getattr(self, n) != fields[n].default]
            if foreign:
                takers = [one.name for one in ANALYSES.values() if foreign[0] in one.takes]
                message = Message(
                    "not_for_analysis",
                    "[{field}] does not apply to [find={find}]. It is for {takers}.",
                    field=foreign[0],
                    find=own.name,
                    takers=enumerated(takers, "and"),
                    cures=[{name: fields[name].default for name in foreign}],
                )
                raise SpecError(message, field=foreign[0])
        if self.measure and self.measure not in own.measures:
            message = Message(
                "not_for_analysis",
                "[find={find}] cannot rank by {measure}. Its [measure] is {known}.",
                find=own.name,
                measure=self.measure,
                known=enumerated(own.measures, "or"),
                cures=[{"measure": None}],
            )
            raise SpecError(message, field="measure", candidates=list(own.measures))

    def _tuning(self) -> dict[str, Any]:
        """The algorithm's settings, with its defaults. Raises `SpecError` for one that it does not have."""
        if not (variants := self.method.variants):
            tuned = enumerated([name for name, one in ALGORITHMS.items() if one.variants], "and")
            reason = "applies only to the algorithms {tuned}"
            self.refuse(_TUNING, "not_for_algorithm", reason, tuned=tuned)
            return {}
        variant: str = self.variant or str(next(iter(variants)))
        if variant not in variants:
            message = Message(
                "not_for_algorithm",
                "{algorithm} has no {variant} [variant], only {known}.",
                algorithm=self.algorithm,
                variant=variant,
                known=enumerated(list(variants), "and"),
                cures=[{"variant": None}],
            )
            raise SpecError(message, field="variant", candidates=list(variants))
        defaults, chosen = variants[variant], self.swarm.model_dump() if self.swarm else {}
        for field in (f"swarm.{name}" for name in chosen if name not in defaults):
            message = Message(
                "not_for_algorithm",
                "[{field}] does not apply to {variant} {algorithm}, which has {parameters}.",
                field=field,
                variant=variant,
                algorithm=self.algorithm,
                parameters=", ".join(defaults),
            )
            raise SpecError(message, field=field, candidates=list(defaults))
        parameters = SwarmParameters.model_validate({**defaults, **chosen})
        return {"seed": self.seed or 0, "variant": variant, "swarm": parameters}

    def _require_threshold(self) -> None:
        """Refuse to ask a swarm for the k best: the best that it meets need not be among them."""
        if self.top_k is None and self.has_goal:
            return
        message = Message(
            "needs_threshold",
            "{algorithm} cannot honour {asked}: a swarm cannot tell whether it has missed a better "
            "<itemset>. "
            "Give a <threshold> such as [min_utility], with [max_results] to keep the best of what it finds, "
            "or use the algorithm {proven}.",
            algorithm=self.algorithm,
            asked=phrase("[top_k]" if self.top_k else "the default goal, the 100 best bundles"),
            proven=DEFAULT_ALGORITHM.name,
            cures=[BY_DEFAULT_ALGORITHM],
        )
        raise SpecError(message, field="top_k" if self.top_k else "min_utility")

    @property
    def has_goal(self) -> bool:
        by_support = ("min_support",) if self.measure == "support" else ()
        return bool(self.given(*THRESHOLDS, "top_k", *by_support, *self.analysis.goals))

    @property
    def ranked_by(self) -> Measure:
        """The `measure`, or what its absence means. Single items have no gain."""
        by_goal: Measure = "utility" if self.has_goal or self.max_length == 1 else "gain"
        return self.measure or self.analysis.default_measure or by_goal

    @property
    def miner(self) -> Miner:
        """Its module, which this loads."""
        return self.analysis.miner(self.method, self.ranked_by)

    def resolve(self, transactions: int, charges: Sequence[str] = ()) -> "Spec":
        """The spec with its defaults written out, for data of so many transactions. Idempotent.

        `charges` are the keys of postage, fees and the like.
        """
        filled = self._tuning() | {"measure": self.ranked_by}
        if not (self.has_goal or self.measure or "exclude" in self.model_fields_set):
            filled["exclude"] = list(charges)
        support = default_support(transactions)
        if not self.has_goal and self.find == "rules":
            filled |= default_rule_goal(self, self.max_results) | {"min_support": support}
        elif not self.has_goal and self.find == "sequences":
            filled |= default_sequence_goal(self, self.min_steps, support) | {
                "top_k": min(100, self.max_results)
            }
        elif not self.has_goal:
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


def default_support(transactions: int) -> int:
    return 5 if transactions >= 1000 else 2


BY_DEFAULT_ALGORITHM = {"algorithm": DEFAULT_ALGORITHM.name, **dict.fromkeys(_TUNING)}
"""The changes that hand a swarm's question to the exact miner."""
