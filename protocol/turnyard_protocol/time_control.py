"""The time rules of a match, as announced to bots and kept in the log."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from turnyard_protocol.model import Model

__all__ = ["TimeControl"]

DAY_MS = 86_400_000

OnTimeout: TypeAlias = Literal["forfeit", "skip"]


class TimeControl(Model):
    """How long a seat may think, and what a miss costs."""

    setup_ms: Annotated[int, Field(ge=1, le=DAY_MS)]
    """The budget for answering the start message."""
    turn_ms: Annotated[int, Field(ge=1, le=DAY_MS)]
    """The budget for each turn."""
    bank_ms: Annotated[int, Field(ge=0, le=DAY_MS)] = 0
    """A reserve for the whole match, spent whenever an answer takes longer than its budget."""
    on_timeout: OnTimeout = "forfeit"
    """`forfeit`: the first miss is a timeout. `skip`: a miss costs that turn's orders."""
    misses_max: Annotated[int, Field(ge=1, le=1000)] = 10
    """Under `skip`, this many misses in a row are a timeout."""
    enforced: bool = True
    """False on a server for debugging, which waits for every answer."""
