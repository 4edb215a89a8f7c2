"""Figures as text, and targets with their verdicts."""

from collections.abc import Iterable, Mapping
from statistics import geometric_mean
from typing import NamedTuple


class Ratio(NamedTuple):
    """How many times as fast the product is."""

    value: float
    is_bound: bool = False
    """The peer was stopped, so the true ratio is higher."""

    def __str__(self) -> str:
        digits = 2 if self.value < 10 else 0
        return f"{'> ' * self.is_bound}{self.value:,.{digits}f}x"

    def verdict(self, goal: float) -> str:
        return "met" if self.value >= goal else "**not shown**" if self.is_bound else "**missed**"


class Target(NamedTuple):
    what: str
    goal: str
    measured: str
    verdict: str


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.{1 if seconds < 0.1 else 0}f} ms"


def on_each(what: str, ratios: Mapping[str, Ratio], goal: float) -> Iterable[Target]:
    """The target that every ratio reaches `goal`, naming those that do not. None if there are no ratios."""
    if not ratios:
        return []
    short = {name: ratio for name, ratio in ratios.items() if ratio.value < goal}
    worst = min(
        ratios, key=lambda name: (name not in short, name in short and short[name].is_bound, ratios[name])
    )
    listed = ", ".join(f"{name} {ratio}" for name, ratio in (short or {worst: ratios[worst]}).items())
    measured = f"{len(ratios) - len(short)} of {len(ratios)}; {'short' if short else 'lowest'}: {listed}"
    return [Target(what, f"{goal:g}x on each", measured, ratios[worst].verdict(goal))]


def in_the_mean(what: str, ratios: Mapping[str, Ratio], goal: float) -> Iterable[Target]:
    if not ratios:
        return []
    values, bounds = zip(*ratios.values(), strict=True)
    mean = Ratio(geometric_mean(values), any(bounds))
    return [Target(what, f"{goal:g}x in the geometric mean", str(mean), mean.verdict(goal))]
