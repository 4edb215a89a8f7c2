"""The swarms' parameters, which are the spec's `swarm` field, and their defaults. No numba here."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer

from motherlode.errors import SpecError

Acceleration = Annotated[float, Field(ge=0, le=100)]


class SwarmParameters(BaseModel):
    """Whatever is left out takes the default of the algorithm and variant."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    population: int | None = Field(None, ge=1, le=10_000, description="Particles or fish.")
    iterations: int | None = Field(
        None, ge=1, le=10**9, description="Turns of each particle or fish. The first one places it."
    )

    inertia: float | None = Field(
        None, ge=0, le=2, description="vbpso, bpso: the share of its velocity that a particle keeps."
    )
    c1_start: Acceleration | None = Field(
        None, description="vbpso, bpso: the pull of a particle's own best position, at the start."
    )
    c1_end: Acceleration | None = Field(None, description="vbpso, bpso: the same pull at the end.")
    c2_start: Acceleration | None = Field(
        None, description="vbpso, bpso: the pull of the swarm's best position, at the start."
    )
    c2_end: Acceleration | None = Field(None, description="vbpso, bpso: the same pull at the end.")
    max_velocity: float | None = Field(
        None, gt=0, le=1000, description="vbpso, bpso: velocities are clamped to plus or minus this."
    )

    visual_distance: int | None = Field(
        None, ge=1, le=1000, description="afsa: a fish sees the positions that differ in this many items."
    )
    try_number: int | None = Field(
        None, ge=1, le=100, description="afsa: the positions that a preying fish tries before it gives up."
    )

    scouting: float | None = Field(
        None,
        ge=0,
        le=1,
        description="guided: the least share of turns spent on the neighbours of the best positions so far.",
    )
    patience: int | None = Field(
        None, ge=1, le=10**9, description="guided: moves without progress before a member starts afresh."
    )

    @model_serializer(mode="wrap")
    def _only_those_that_apply(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # With a return type, pydantic would describe that type in OpenAPI in place of the fields.
        return {name: value for name, value in dump(self).items() if value is not None}


_SIZE = {"population": 20, "iterations": 10_000}
_PUBLISHED: dict[str, dict[str, Any]] = {
    "vbpso": {"inertia": 0.8, "c1_start": 2.75, "c1_end": 1.25, "c2_start": 0.5, "c2_end": 2.25}
    | {"max_velocity": 10.0},
    "bpso": {"inertia": 0.9, "c1_start": 2.0, "c1_end": 2.0, "c2_start": 2.0, "c2_end": 2.0}
    | {"max_velocity": 10.0},
    "afsa": {"visual_distance": 20, "try_number": 40},
}
_GUIDED: dict[str, dict[str, Any]] = {
    "vbpso": {"inertia": 0.4, "scouting": 0.5, "patience": 20},
    "bpso": {"scouting": 0.5, "patience": 20},
    "afsa": {"visual_distance": 3, "try_number": 3, "scouting": 0.25, "patience": 10},
}


def default_parameters(algorithm: str, variant: str) -> dict[str, Any]:
    """Every parameter that this swarm has, with its default."""
    return _SIZE | _PUBLISHED[algorithm] | (_GUIDED[algorithm] if variant == "guided" else {})


def resolve_parameters(algorithm: str, variant: str, given: SwarmParameters | None) -> SwarmParameters:
    """Fill in the algorithm's defaults. Raises `SpecError` for a parameter that it does not have."""
    defaults = default_parameters(algorithm, variant)
    chosen = given.model_dump() if given else {}
    for name in chosen:
        if name not in defaults:
            raise SpecError(
                f"swarm.{name} does not apply to {variant} {algorithm}, which has {', '.join(defaults)}.",
                field=f"swarm.{name}",
                candidates=list(defaults),
            )
    return SwarmParameters(**defaults | chosen)


def require_threshold(algorithm: str, top_k: int | None, has_goal: bool) -> None:
    """Refuse to ask a swarm for the k best: the best that it meets need not be among them."""
    if top_k is None and has_goal:
        return
    asked = "top_k" if top_k else "the default goal, the 100 best bundles"
    raise SpecError(
        f"{algorithm} cannot honour {asked}: a swarm cannot tell whether it has missed a better itemset. "
        "Give a threshold such as min_utility, with max_results to keep the best of what it finds, "
        "or use the algorithm exact.",
        field="top_k" if top_k else "min_utility",
    )
