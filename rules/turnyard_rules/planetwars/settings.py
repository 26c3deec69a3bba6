"""What an organiser may choose."""

from typing import Annotated, Literal

from pydantic import Field

from turnyard_protocol.model import ClosedModel

CONTEST_TURNS = 200
TURNS_MAX = 10_000


class Settings(ClosedModel):
    """The settings of a Planet Wars match."""

    max_turns: Annotated[int, Field(ge=1, le=TURNS_MAX)] = CONTEST_TURNS
    """The match ends after this turn at the latest."""
    planets_per_seat: Annotated[int, Field(ge=2, le=25)] | None = None
    """A generated map has this many planets for each seat, and one at the centre. Unset, 7 to 14."""
    symmetry: Literal["any", "rotation", "mirror"] = "any"
    """How a generated map repeats itself. A mirror is for two seats only."""
