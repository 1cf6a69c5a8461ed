"""When something was stored, and the id that it gets from that."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime


@dataclass(frozen=True)
class Moment:
    """By default, now."""

    time: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def text(self) -> str:
        """For a record's `created`. As text it sorts by time."""
        return self.time.isoformat(timespec="milliseconds")

    def new_id(self, *words: str) -> str:
        """`20270104-093000-grid-search-1fe86f`. The random end keeps two machines from choosing the same."""
        return "-".join([f"{self.time:%Y%m%d-%H%M%S}", *words, secrets.token_hex(3)])
