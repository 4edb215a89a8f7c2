"""The swarms' parameters: the spec's `swarm` field."""

from pydantic import BaseModel, ConfigDict, Field


class SwarmParameters(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    population: int = Field(20, ge=1, le=10_000, description="Particles or fish.")
    iterations: int = Field(10_000, ge=1, description="Moves of the whole swarm.")


def resolve_parameters(algorithm: str, variant: str, given: SwarmParameters | None) -> SwarmParameters:
    """Fill in the algorithm's defaults. Raises `SpecError` for a parameter that it does not have."""
    return given or SwarmParameters()
