"""The link between a run and whoever waits for it. Any thread may use it."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal

from motherlode.core.checkpoints import supervised_by
from motherlode.core.errors import CancelledError
from motherlode.core.messages import Message

StopReason = Literal["heuristic", "time_limit", "max_results"]
"""Why a result may not be the whole answer."""


@dataclass
class Control:
    """The caller reads `progress`, `found` and `phase`, and calls `cancel` or `pause`; miners do the rest."""

    progress: float = 0.0
    """An estimate from 0 to 1 that never falls."""
    found: int = 0
    phase: str = "preparing"
    """`preparing`, `compiling` (the first run on a machine) or, if it lasts long enough, `mining`."""
    cancelled: bool = False
    pieces: int = 0
    spare_threads: int = 0
    """The caller may raise this. A search then takes on so many more threads than its spec says."""

    def cancel(self) -> None:
        """Make the run raise `CancelledError`."""
        self.cancelled = True

    def pause(self, pieces: int) -> None:
        """Make a search that can pause return soon, with the rest of its work as about `pieces` shards."""
        self.pieces = pieces

    def supervising(self) -> AbstractContextManager[None]:
        """Within this, `cancel` also stops whatever has checkpoints, such as ranking and storing."""
        return supervised_by(lambda _: self.raise_if_cancelled())

    def raise_if_cancelled(self) -> None:
        if self.cancelled:
            raise CancelledError(Message("cancelled", "The run was cancelled."))
