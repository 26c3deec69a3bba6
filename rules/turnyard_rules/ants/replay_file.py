"""What a replay file holds, checked as far as that is possible without playing it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeVar

from pydantic import Field, ValidationError, model_validator

from turnyard_protocol.limits import SEATS_MAX, SEATS_MIN
from turnyard_protocol.messages import Count
from turnyard_protocol.model import Model, first_problem
from turnyard_protocol.tables import ROWS_MAX, SIDE_MAX
from turnyard_rules.ants.maps import SIDE_MIN
from turnyard_rules.ants.settings import TURNS_MAX
from turnyard_rules.errors import BadInput, quoted

REVISION = 3

Item = TypeVar("Item")
Many = Annotated[list[Item], Field(max_length=ROWS_MAX, fail_fast=True)]
BySeat = Annotated[list[Item], Field(max_length=SEATS_MAX, fail_fast=True)]
History = Annotated[list[int], Field(min_length=1, max_length=TURNS_MAX + 1, fail_fast=True)]
Side = Annotated[int, Field(ge=SIDE_MIN, le=SIDE_MAX)]


class Hill(NamedTuple):
    row: Count
    col: Count
    owner: Count
    end: Count


class Ant(NamedTuple):
    row: Count
    col: Count
    born: Count
    end: Count
    owner: Count
    moves: Annotated[str, Field(pattern="^[nesw-]*$")]


class Food(NamedTuple):
    row: Count
    col: Count
    born: Count
    end: Count
    owner: Count | None = None


class Picture(Model):
    rows: Side
    cols: Side
    data: Many[str]
    """Only its water can be trusted."""


class Data(Model):
    players: Annotated[int, Field(ge=SEATS_MIN, le=SEATS_MAX)]
    turns: int
    viewradius2: int
    attackradius2: int
    spawnradius2: int
    player_seed: int | str
    food_rate: int
    food_turn: int
    food_start: int
    cutoff_percent: float | None = None
    """Our own addition, for a match that was not played with the contest's."""
    cutoff: str
    map: Picture
    hills: Many[Hill]
    ants: Many[Ant]
    food: Many[Food]
    scores: BySeat[History]
    hive_history: BySeat[History]


class Replay(Model):
    replaydata: Data
    game_length: Annotated[int, Field(ge=0, le=TURNS_MAX)]
    score: BySeat[int]
    rank: BySeat[int]
    status: BySeat[Literal["survived", "eliminated", "timeout", "crashed", "invalid"]]
    playerturns: BySeat[int]
    playernames: BySeat[str | None] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check(self) -> Self:
        data, picture = self.replaydata, self.replaydata.map
        for name, value in (*self, *data):
            by_seat = name in ("score", "rank", "status", "playerturns", "scores", "hive_history")
            if by_seat and len(value) != data.players:
                raise ValueError(f"{name} needs an item for each of the {data.players} players")
        if [len(row) for row in picture.data] != [picture.cols] * picture.rows:
            raise ValueError(f"the map is not {picture.rows} rows of {picture.cols} squares")
        for name in ("hills", "ants", "food"):
            for index, thing in enumerate(getattr(data, name)):
                if problem := self._problem_with(thing):
                    raise ValueError(f"item {index} of {name} {problem}")
        return self

    def _problem_with(self, thing: Hill | Ant | Food) -> str | None:
        picture, born = self.replaydata.map, 0 if isinstance(thing, Hill) else thing.born
        if (
            thing.row >= picture.rows
            or thing.col >= picture.cols
            or picture.data[thing.row][thing.col] == "%"
        ):
            return "is not on land"
        if (thing.owner or 0) >= self.replaydata.players:
            return "belongs to none of the players"
        if not born < thing.end <= self.game_length + 1:
            return "does not begin and end within the match"
        if isinstance(thing, Ant) and len(thing.moves) != min(thing.end, self.game_length) - born:
            return "does not have one move for each turn of its life"
        return None


class _Revision(Model):
    revision: int


class _Envelope(Model):
    error: Any = None
    replaydata: _Revision | None = None


def parse(text: str) -> Replay:
    with checking():
        envelope = _Envelope.model_validate_json(text)
        if envelope.replaydata is None and envelope.error is not None:
            raise BadInput(f"it records no game, only the engine's failure: {quoted(str(envelope.error))}")
        if envelope.replaydata is not None and envelope.replaydata.revision != REVISION:
            raise BadInput(
                f"only revision {REVISION} of Ants replays is read; revision 2 is the game without hills"
            )
        return Replay.model_validate_json(text)


@contextmanager
def checking() -> Iterator[None]:
    """Turn pydantic's complaints about a replay's content into a sentence."""
    try:
        yield
    except ValidationError as error:
        raise BadInput(
            ": ".join(filter(None, ("this Ants replay cannot be used", *first_problem(error))))
        ) from error
