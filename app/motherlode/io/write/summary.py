"""What a file says about the result that it holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from motherlode.core.control import StopReason
from motherlode.core.messages import Message
from motherlode.core.scope import Scope
from motherlode.core.table import Columns


@dataclass(frozen=True)
class Summary:
    columns: Columns
    """Those of every chunk."""
    count: int
    """The number of rows, or at least as many."""
    stop_reason: StopReason | None
    spec: dict[str, Any] = field(default_factory=dict)
    """The resolved spec, as JSON data."""
    spec_version: int = 0
    notes: Sequence[Message] = ()
    scope: Scope | None = None
    """For a workbook, where it is known."""

    def to_json(self) -> dict[str, Any]:
        return {
            "complete": self.stop_reason is None,
            "stop_reason": self.stop_reason,
            "spec": self.spec,
            "notes": list(map(str, self.notes)),
        }
