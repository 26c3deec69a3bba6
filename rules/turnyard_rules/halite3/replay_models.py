"""The parts of a replay file that an import reads."""

from typing import Annotated, Any, Literal

from pydantic import Field

from turnyard_protocol.limits import ORDER_NUMBER_MAX, ORDERS_MAX
from turnyard_protocol.model import Model
from turnyard_protocol.tables import INTEGER_MAX, SIDE_MAX
from turnyard_rules.halite3.maps import START_HALITE_MAX

FILE_VERSION = 3
FAILED_NAME = "(failed to initialize)"
FINAL_ENGINE = (1, 2, 2)

Amount = Annotated[int, Field(ge=0, le=INTEGER_MAX)]
Id = Annotated[int, Field(ge=0, le=ORDER_NUMBER_MAX)]
Coordinate = Annotated[int, Field(ge=0, lt=SIDE_MAX)]
Key = Annotated[int, Field(ge=0, le=ORDER_NUMBER_MAX, strict=False)]  # JSON keys are strings.


class Location(Model):
    x: Coordinate
    y: Coordinate


class Player(Model):
    player_id: Id
    name: str = ""
    energy: Amount
    factory_location: Location


class StartCell(Model):
    energy: Annotated[int, Field(ge=0, le=START_HALITE_MAX)]


class ProductionMap(Model):
    width: Annotated[int, Field(ge=1, le=SIDE_MAX)]
    height: Annotated[int, Field(ge=1, le=SIDE_MAX)]
    grid: Annotated[list[Annotated[list[StartCell], Field(fail_fast=True)]], Field(fail_fast=True)]


class PlayerResult(Model):
    player_id: Id
    rank: Id
    final_production: Amount | None = None


class GameStatistics(Model):
    player_statistics: Annotated[list[PlayerResult], Field(fail_fast=True)] = Field(default_factory=list)


class Header(Model):
    """All but the frames."""

    REPLAY_FILE_VERSION: int
    ENGINE_VERSION: str = ""
    GAME_CONSTANTS: dict[str, Any]
    map_generator_seed: Annotated[int, Field(ge=0, lt=2**32)]
    players: Annotated[list[Player], Field(fail_fast=True)]
    production_map: ProductionMap
    game_statistics: GameStatistics | None = None


class Event(Model):
    type: str
    owner_id: Id = 0
    id: Id = 0
    ships: Annotated[list[Id], Field(fail_fast=True)] = Field(default_factory=list)


class Entity(Location):
    energy: Amount
    is_inspired: bool = False


class Move(Model):
    type: Literal["g", "c", "m"]
    id: Id = 0
    direction: Literal["o", "n", "s", "e", "w"] = "o"


class TouchedCell(Location):
    production: Amount


class FrameEvents(Model):
    """As much of a frame as a rematch needs."""

    events: Annotated[list[Event], Field(fail_fast=True)]


class Frame(FrameEvents):
    entities: dict[Key, dict[Key, Entity]]
    """At the start of the turn. All else is at its end."""
    moves: dict[Key, Annotated[list[Move], Field(max_length=ORDERS_MAX, fail_fast=True)]]
    cells: Annotated[list[TouchedCell], Field(fail_fast=True)]
    energy: dict[Key, Amount]
    deposited: dict[Key, Amount]
