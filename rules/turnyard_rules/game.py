"""The interface between a game and everything else. docs/game-interface.md walks through it."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Annotated, Any, Generic, Self, TypeAlias, TypeVar

from pydantic import Field

from turnyard_protocol.dialect import Dialect
from turnyard_protocol.limits import SEATS_MAX, SEATS_MIN
from turnyard_protocol.messages import Fault
from turnyard_protocol.model import ClosedModel, Model
from turnyard_protocol.orders import JsonOrders, RowOrders
from turnyard_protocol.time_control import TimeControl
from turnyard_rules.classic import ClassicProtocol
from turnyard_rules.dice import Dice
from turnyard_rules.display import Highlight, Picture, Tally
from turnyard_rules.encoding import ArrayEncoding
from turnyard_rules.errors import BadInput, spell_counts
from turnyard_rules.forward import ForwardModel
from turnyard_rules.replays import ReplayFormat
from turnyard_rules.rollouts import Playbook
from turnyard_rules.turns import ChanceT, Luck, Orders, Outcome, Play, PlayedTurn, StateT, Step

__all__ = ["Game", "GameMap"]


class GameMap(ClosedModel):
    """The base of a game's map. Maps are read back from logs, so a subclass validates all of itself."""

    seats: Annotated[int, Field(ge=SEATS_MIN, le=SEATS_MAX)]

    @property
    def size(self) -> str:
        """A short label by which results are grouped, such as `32x32`."""
        return ""


SettingsT = TypeVar("SettingsT", bound=ClosedModel)
MapT = TypeVar("MapT", bound=GameMap)
BriefingT = TypeVar("BriefingT", bound=Model)
ViewT = TypeVar("ViewT", bound=Model)
BoardT = TypeVar("BoardT")
ExtraT = TypeVar("ExtraT")


class Game(ABC, Generic[SettingsT, MapT, StateT, ChanceT, BriefingT, ViewT, BoardT]):
    """A game's rules as pure functions. No method changes its arguments.

    A match is `opening`, then `set_up`, then `step` until there is an `outcome`. A seat is told its
    `briefing` once and a `view` before each turn, and `learn` adds those up to the board a bot sees.
    `TurnBasedGame` is a shorter way to write a board or card game.
    """

    name: str
    title: str
    rules_text: str = ""
    """The rules for players, in Markdown. A server shows them, and puts them in its starter kits."""
    rules_version: int = 1
    """Raised by any change that alters an outcome. See `under_rules`."""
    engine: str | None = None
    """The name and version of another project's engine that plays it, such as `open_spiel 1.6`."""
    blocks: bool = False
    """Whether `generate_map`, `opening`, `set_up` and `step` may wait, as for an engine in another process.

    A server then calls those in threads, several at once. Each must keep a deadline, and raise
    `EngineFailed` if it gets no answer. All other methods must still be quick.
    """
    seat_counts: Sequence[int] = range(SEATS_MIN, SEATS_MAX + 1)
    """How many seats a match may have, in rising order and within 2 to 10. The first is the default."""
    borrows_orders: bool = False
    """Whether `step` neither changes nor keeps a table of orders, which saves a `Simulation` a copy."""
    fog_of_war: bool = False
    """Whether a seat may not know all of the position, as with a hand of cards."""
    secret_settings: Collection[str] = ()
    """The settings that a seat knows only if its briefing tells it. A server guards them as it does fog."""
    tally_labels: tuple[str, str] | tuple[()] = ("army", "economy")
    """What a `Tally` counts besides the score, or nothing."""
    demo_settings: Mapping[str, Any] = MappingProxyType({})
    """Settings for a match that is short and small enough to watch."""

    settings_model: type[SettingsT]
    """Every field has a default and bounds, and is named as the contest named it, in lower case."""
    map_model: type[MapT]
    chance_model: type[Model] | None = None
    briefing_model: type[BriefingT]
    view_model: type[ViewT]
    order_type: type[tuple[int, ...]]
    """A named tuple of integers."""
    order_model: Any = None
    """In place of `order_type`: any type that pydantic reads from JSON, such as `str` or a `ClosedModel`.

    Floats are finite and integers have 53 bits. A validator must leave alone what it has already passed.
    """

    time_control: TimeControl
    """The contest's budgets."""
    time_settings: Mapping[str, str] = MappingProxyType({})
    """The contest's own names for fields of `time_control`, which may be given as settings too."""
    time_settings_in_seconds: bool = False

    classic: Mapping[str, ClassicProtocol[BriefingT, ViewT]] = MappingProxyType({})
    """The contest's text protocol, under the prefix that chooses it: `classic`, and any variants."""
    replay_format: ReplayFormat[StateT, ChanceT] | None = None
    forward_model: ForwardModel[StateT, ViewT, BoardT] | None = None
    """For `Simulation` and forks."""
    playbook: Playbook[StateT] | None = None
    """For `Simulation.rollouts` and for `house:rollout`, which needs the forward model too."""
    encoding: ArrayEncoding[BoardT] | None = None
    """For reinforcement learning."""

    # Before the match

    @abstractmethod
    def generate_map(self, settings: SettingsT, seats: int, dice: Dice) -> MapT:
        """Make a map that is fair to all seats. Raise `BadInput` if the settings allow none."""

    def read_map(self, text: str, settings: SettingsT, seats: int | None) -> MapT:
        """Read a map file or raise `BadInput`. `seats` is for formats that do not state their own."""
        raise BadInput(f"{self.title} has no map files")

    def write_map(self, game_map: MapT) -> str:
        raise BadInput(f"{self.title} has no map files")

    def settle(self, settings: SettingsT, game_map: MapT, dice: Dice) -> SettingsT:
        """Fix the settings that were left to chance or to the map. Settled ones come back unchanged."""
        return settings

    @abstractmethod
    def opening(self, settings: SettingsT, game_map: MapT) -> StateT:
        """Return the position before the set-up exchange, given settled settings."""

    # Play

    @abstractmethod
    def set_up(
        self, state: StateT, faults: Sequence[Fault | None], luck: Luck[ChanceT]
    ) -> Step[StateT, ChanceT]:
        """Turn the opening into the position after 0 turns. Every seat is asked to get ready."""

    @abstractmethod
    def step(self, state: StateT, plays: Sequence[Play], luck: Luck[ChanceT]) -> Step[StateT, ChanceT]:
        """Play one turn, with one play for each seat. No orders make it raise."""

    @abstractmethod
    def in_play(self, state: StateT) -> Sequence[bool]:
        """Say which seats are still in. A seat that is out stays out."""

    def movers(self, state: StateT) -> Collection[int] | None:
        """Return the seats that move in the next turn, or None for all that are in play.

        The others are sent their view, but are not asked and not timed. It is never asked of the opening,
        nor once the match is over.
        """
        return None

    @abstractmethod
    def outcome(self, state: StateT) -> Outcome | None:
        """Return the result if the match is over. It is never asked of the opening."""

    def budget_factor(self, turn: int) -> int:
        """Return how many times the usual budget this turn gets."""
        return 1

    # What a seat knows

    @abstractmethod
    def briefing(self, state: StateT, seat: int) -> BriefingT:
        """Return what the seat is told of the opening."""

    @abstractmethod
    def view(self, state: StateT, seat: int) -> ViewT:
        """Return what the seat is told of this position. It may build on all earlier views.

        A seat's last view is of the position in which it went out or the match ended.
        """

    @abstractmethod
    def learn(self, briefing: BriefingT, board: BoardT | None, view: ViewT) -> BoardT:
        """Add a view to what the seat knew, which is None before the first."""

    def legal_orders(self, board: BoardT) -> Sequence[Any]:
        """List the choices of a seat that is to give one order. `house:random` picks from them."""
        raise BadInput(f"{self.title} does not list its legal orders")

    # For people

    @abstractmethod
    def describe(self, state: StateT) -> Mapping[str, Any]:
        """Return all that changes in the world, as JSON values and arrays under telling names."""

    @abstractmethod
    def draw(self, state: StateT, seat: int | None) -> Picture:
        """Draw the world, or what one seat knows of it."""

    @abstractmethod
    def tallies(self, state: StateT) -> Sequence[Tally]:
        """Sum up each seat."""

    def highlights(self, turn: PlayedTurn[StateT, ChanceT]) -> Sequence[Highlight]:
        """List a turn's notable moments. Seats going out are added by the caller."""
        return ()

    # For the log

    def abbreviate(self, turn: PlayedTurn[StateT, ChanceT], seat: int) -> str | None:
        """Return a short text for the seat's orders, or None to keep the rows.

        Given the position before the turn, `expand` must make exactly those orders of it.
        """
        return None

    def expand(self, state: StateT, seat: int, text: str) -> Orders:
        raise BadInput(f"{self.title} has no abbreviated orders")

    def under_rules(self, version: int) -> Self:
        """Return the game that plays the logs of an earlier `rules_version`.

        By default it is a copy with that version, so a changed rule can test `self.rules_version`.
        """
        earlier = copy.copy(self)
        earlier.rules_version = version
        return earlier

    def plays_logs_of(self, engine: str | None) -> bool:
        """Say whether a log that names this engine is played here exactly as it was then."""
        return engine == self.engine

    # Derived

    def __getstate__(self) -> dict[str, Any]:
        # Vector environments are pickled copies, and a dialect's classes cannot be pickled.
        return {name: value for name, value in vars(self).items() if name != "dialect"}

    @cached_property
    def dialect(self) -> Dialect:
        orders = RowOrders(self.order_type) if self.order_model is None else JsonOrders(self.order_model)
        return Dialect(self.briefing_model, self.view_model, orders, takes_turns=self.defines("movers"))

    @property
    def keeps_secrets(self) -> bool:
        """Whether watching a match could tell a player what it may not know."""
        return self.fog_of_war or bool(self.secret_settings)

    def defines(self, method: str) -> bool:
        """Say whether the game has its own version of one of the optional methods."""
        return getattr(type(self), method) is not getattr(Game, method)

    @cached_property
    def idle(self) -> Play:
        """The play of a seat that gives no orders."""
        return Play(self.dialect.orders.empty)

    def as_orders(self, rows: Any) -> Orders | None:
        """Return a list or an array as an answer's orders; None if they are not of this game's form."""
        try:
            return self.dialect.orders.read(rows)
        except ValueError:
            return None

    def check_seats(self, seats: int) -> None:
        if seats not in self.seat_counts:
            raise BadInput(
                f"in {self.title}, a match has {spell_counts(self.seat_counts)} seats, not {seats}"
            )

    def seats_near(self, wanted: int) -> int:
        """Return the most seats that the game takes up to `wanted`, or else its fewest."""
        return max((count for count in self.seat_counts if count <= wanted), default=self.seat_counts[0])

    def require(self, extra: ExtraT | None, name: str) -> ExtraT:
        """Return one of the optional parts, or say that this game lacks it."""
        if extra is None:
            raise BadInput(f"{self.title} has no {name}")
        return extra


AnyGame: TypeAlias = Game[Any, Any, Any, Any, Any, Any, Any]
