"""The contest's constants, under its own names."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from turnyard_protocol.model import ClosedModel
from turnyard_protocol.tables import SIDE_MAX
from turnyard_rules.dice import Dice
from turnyard_rules.errors import BadInput
from turnyard_rules.halite3.maps import START_HALITE_MAX, Map

TURNS_MAX = 10_000
CONTEST_MAX_TURNS = 500

Money = Annotated[int, Field(ge=0, le=10**9)]
Ratio = Annotated[int, Field(ge=1, le=10**9)]
Count = Annotated[int, Field(ge=0, le=10**6)]
Turns = Annotated[int, Field(ge=1, le=TURNS_MAX)]
Side = Annotated[int, Field(ge=1, le=SIDE_MAX)]
Richness = Annotated[int, Field(ge=0, le=START_HALITE_MAX)]
Exponent = Annotated[float, Field(ge=0, le=16)]


class Settings(ClosedModel):
    """The rules' numbers. A running match has `max_turns`, `game_seed` and the default sizes filled in."""

    initial_energy: Money = 5000
    """Each seat's bank at the start."""
    new_entity_energy_cost: Money = 1000
    """The price of a ship."""
    dropoff_cost: Money = 4000
    """The price of a dropoff. The ship's cargo and the cell's halite count towards it."""
    max_energy: Count = 1000
    """The most that a ship carries."""
    move_cost_ratio: Ratio = 10
    """Leaving a cell costs its halite divided by this, rounded down."""
    inspired_move_cost_ratio: Ratio = 10
    """The same for an inspired ship."""
    extract_ratio: Ratio = 4
    """Mining takes a cell's halite divided by this, rounded up."""
    inspired_extract_ratio: Ratio = 4
    """The same for an inspired ship."""
    inspiration_enabled: bool = True
    """Whether ships can be inspired."""
    inspiration_radius: Annotated[int, Field(ge=0, le=16)] = 4
    """How near an enemy ship must be to count towards inspiration."""
    inspiration_ship_count: Count = 2
    """How many enemy ships it takes."""
    inspired_bonus_multiplier: Annotated[float, Field(ge=0, le=1000)] = 2.0
    """The extra halite that an inspired ship gains for each unit it mines."""

    max_turns: Turns | None = None
    """The turn limit. By default it follows from the map's longer side: 400 at 32, and 500 at 64."""
    min_turns: Turns = 400
    """The default turn limit on small maps."""
    min_turn_threshold: Count = 32
    """The side above which the default turn limit grows."""
    max_turn_threshold: Count = 64
    """The side at which the default turn limit reaches 500."""
    max_players: Count = 16
    """A match with more seats is refused."""
    game_seed: Annotated[int, Field(ge=0, lt=2**32)] | None = None
    """Decides the last tie-break, and is shown to bots. By default it is drawn."""

    map_width: Side | None = None
    """The width of a generated map. By default it is the height, or else `default_map_width`."""
    map_height: Side | None = None
    """The height of a generated map. By default it is the width, or else `default_map_height`."""
    default_map_width: Side | None = None
    """Stands in for `map_width`. With no size at all, one of the contest's is drawn."""
    default_map_height: Side | None = None
    """Stands in for `map_height`."""
    min_cell_production: Richness = 900
    """The least halite in the richest cell of a generated map."""
    max_cell_production: Richness = 1000
    """The most halite in the richest cell of a generated map."""
    persistence: Annotated[float, Field(ge=0, le=10)] = 0.7
    """The weight of each finer layer of a generated map, against the layer before."""
    factor_exp_1: Exponent = 2.0
    """The power to which the generator raises its noise. Higher is spikier."""
    factor_exp_2: Exponent = 2.0
    """The power to which the generator raises the sum of its layers."""

    capture_enabled: bool = False
    """A rule that the contest abandoned. It cannot be turned on."""
    strict_errors: bool = False
    """A debugging aid of the contest's engine. It cannot be turned on."""
    capture_radius: Count = 3
    """Shown to bots, and without effect."""
    ships_above_for_capture: Count = 3
    """Shown to bots, and without effect."""
    dropoff_penalty_ratio: Count = 4
    """Shown to bots, and without effect."""

    @field_validator("capture_enabled", "strict_errors")
    @classmethod
    def _stays_off(cls, enabled: bool) -> bool:
        if enabled:
            raise ValueError("Turnyard does not play this variant, so leave it false")
        return enabled

    @model_validator(mode="after")
    def _ranges_are_in_order(self) -> Self:
        if self.min_cell_production > self.max_cell_production:
            raise ValueError("MIN_CELL_PRODUCTION must not exceed MAX_CELL_PRODUCTION")
        if self.max_turns is None and self.min_turn_threshold >= self.max_turn_threshold:
            raise ValueError("MIN_TURN_THRESHOLD must be below MAX_TURN_THRESHOLD, unless MAX_TURNS is set")
        return self

    def constants(self) -> dict[str, Any]:
        """Return the 29 settings that the contest spells in capitals."""
        others = ("game_seed", "map_width", "map_height")
        return {name.upper(): value for name, value in self if name not in others}


def turn_limit(settings: Settings, game_map: Map) -> int:
    if settings.max_turns is not None:
        return settings.max_turns
    low, high = settings.min_turn_threshold, settings.max_turn_threshold
    growth = max(0, max(game_map.halite.shape) - low) / (high - low)
    return min(TURNS_MAX, settings.min_turns + int(growth * max(0, CONTEST_MAX_TURNS - settings.min_turns)))


def settle(settings: Settings, game_map: Map, dice: Dice) -> Settings:
    if game_map.seats > settings.max_players:
        raise BadInput(
            f"the match has {game_map.seats} seats, so raise MAX_PLAYERS from {settings.max_players}"
        )
    height, width = game_map.halite.shape
    settled = {
        "max_turns": turn_limit(settings, game_map),
        "game_seed": dice.below(2**31),  # Some starter kits read it into a signed 32-bit number.
        "default_map_width": width,
        "default_map_height": height,
    }
    return settings.model_copy(
        update={name: value for name, value in settled.items() if getattr(settings, name) is None}
    )
