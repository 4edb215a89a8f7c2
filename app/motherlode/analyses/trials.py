"""Short trial searches, so that advice states what was seen to work rather than a guess."""

import time
from typing import Any

from motherlode.analyses.outcome import Outcome
from motherlode.analyses.solver import solve
from motherlode.analyses.spec import Spec
from motherlode.core.control import Control
from motherlode.core.errors import SpecError
from motherlode.core.spec_parts import DEFAULT_MAX_RESULTS, Selection

# All the trials of one outcome share this many seconds, and most take a third at most.
SECONDS = 2
# The outcome's data has been through these already.
_SELECTION = set(Selection.model_fields)


class _TrialControl(Control):
    """Cancelled with the run that it advises on, whose progress it leaves alone."""

    def __init__(self, parent: Control) -> None:
        self._parent = parent

    @property
    def cancelled(self) -> bool:  # type: ignore[override]
        return self._parent.cancelled


class _PausedByAFind(_TrialControl):
    @property
    def pieces(self) -> int:  # type: ignore[override]
        return min(self.found, 1)


class Trials:
    def __init__(self, outcome: Outcome, control: Control) -> None:
        self._data, self._control = outcome.data, control
        self._fields = outcome.spec.model_dump(exclude=_SELECTION)
        self._fields["max_results"] = min(outcome.spec.max_results, DEFAULT_MAX_RESULTS)
        # A user in a hurry gets less advice, not a longer wait.
        is_late = outcome.stop_reason == "time_limit"
        self._seconds = min(SECONDS / (3 if is_late else 1), outcome.spec.time_limit / 2)
        self._deadline = time.monotonic() + self._seconds

    def __call__(self, *, unhurried: bool = False, **changes: Any) -> Outcome | None:
        """Mine with these fields changed. None if the time is spent, or if they make no valid spec."""
        return self._run(changes, _TrialControl(self._control), unhurried)

    def finds_nothing(self, **changes: Any) -> bool:
        """Whether that is proven. Any find ends the trial, long before the best would be known."""
        trial = self._run(changes | {"top_k": 1}, _PausedByAFind(self._control), unhurried=True)
        return bool(trial and trial.complete and not len(trial.ranking))

    def _run(self, changes: dict[str, Any], control: Control, unhurried: bool) -> Outcome | None:
        self._control.raise_if_cancelled()
        left = min(self._deadline - time.monotonic(), self._seconds / (1 if unhurried else 3))
        if left <= 0:
            return None
        from motherlode.kernels.jit import announcing_compilation

        try:
            spec = Spec.parse(self._fields | changes | {"time_limit": left})
            began = time.monotonic()
            with announcing_compilation(control):
                spec.miner.warm_up()
            self._deadline += time.monotonic() - began  # Compiling is not trying.
            return solve(self._data, spec, control)
        except SpecError:
            return None
