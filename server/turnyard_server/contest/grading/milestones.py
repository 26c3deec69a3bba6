"""Works out the matches of each milestone, which are the same for every team."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from turnyard_protocol.model import Model, to_json
from turnyard_rules.errors import BadInput, error_context, quoted, spelling_parameters
from turnyard_rules.game import AnyGame, GameMap
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.match.events import Entrant
from turnyard_rules.replays import Scenario
from turnyard_runtime.players.launch import house_bot_names, parse_bot
from turnyard_server.contest.grading.settings import MATCHES_MAX, MilestoneSettings, Shown
from turnyard_server.hosting.policy import Policy
from turnyard_server.store.accounts import HOUSE_PREFIX, is_house
from turnyard_server.store.map_folder import maps_for
from turnyard_server.submissions.archives import Source, pack_folder, read_upload
from turnyard_server.submissions.languages import language_of
from turnyard_server.submissions.settings import SubmissionSettings

REFERENCE = "reference"
"""The organiser's own bots all play as the house bot of this name, which no team can claim."""


class Milestone(Model):
    """All that it takes to turn results into a grade. The database holds it, and teams may know it."""

    name: str
    game: str
    opponent: str
    wins: float
    draw: float
    points: float
    show: Shown
    cases: tuple[str, ...]
    """The key of each of its matches."""


class Opponent(NamedTuple):
    """A house bot, or the organiser's own bot with its files."""

    kind: str
    source: Source | None = None
    language: str | None = None


class Case(NamedTuple):
    """One match that every version has to play. The opponent holds all the other seats."""

    opponent: Opponent
    plan: MatchPlan
    seats: int
    seat: int
    seed: int

    def key(self) -> str:
        """Hash all that decides the match, so that a result stands exactly as long as none of it changes."""
        game, scenario, source = self.plan.game, self.plan.scenario, self.opponent.source
        # Without defaults, so that a release that adds a setting has nobody graded again.
        models = (scenario.settings, scenario.map, self.plan.time_control)
        chosen = [model and model.model_dump_json(exclude_defaults=True) for model in models]
        opponent = source.version if source else self.opponent.kind
        facts = [game.name, game.rules_version, opponent, self.seats, self.seat, str(self.seed), *chosen]
        return hashlib.sha256(to_json(facts)).hexdigest()[:24]


class GradingPlan(NamedTuple):
    """The milestones, and their cases by key. Milestones may share cases."""

    milestones: Sequence[Milestone]
    cases: Mapping[str, Case]


def plan_grading(
    wanted: Sequence[MilestoneSettings], policy: Policy, limits: SubmissionSettings, secret: str
) -> GradingPlan:
    """Read the maps and bots that the milestones name. It blocks, and raises `BadInput`."""
    milestones, cases = [], dict[str, Case]()
    for settings in wanted:
        ((game, plan),) = policy.plans.items()
        with error_context(f"milestone {quoted(settings.name, 60)}"), spelling_parameters(str):
            seats = policy.sizes_for(game)[0] if settings.seats is None else settings.seats
            own = {case.key(): case for case in _cases_of(settings, plan, seats, limits, secret)}
        cases |= own
        milestones.append(
            Milestone(
                **settings.model_dump(include={"name", "wins", "draw", "points"}),
                game=game,
                opponent=HOUSE_PREFIX + next(iter(own.values())).opponent.kind,
                show=settings.show or ("output" if plan.game.keeps_secrets else "matches"),
                cases=tuple(own),
            )
        )
    _check_secrets(wanted, milestones)
    return GradingPlan(milestones, cases)


def _cases_of(
    settings: MilestoneSettings, plan: MatchPlan, seats: int, limits: SubmissionSettings, secret: str
) -> list[Case]:
    plan.game.check_seats(seats)
    opponent, maps = _opponent(settings.opponent, plan.game, limits), _maps(settings, plan, seats)
    if (count := settings.matches or len(maps)) > MATCHES_MAX:
        raise BadInput(f"it has {count} maps, and may have {MATCHES_MAX} matches; set matches")
    if settings.wins > count:
        raise BadInput(f"{settings.wins:g} wins are more than its matches, of which it has {count}")
    cases = []
    for number in range(count):
        lap, place = divmod(number, len(maps))  # A map that comes again is played from the next seat.
        on_map = MatchPlan(plan.game, Scenario(plan.scenario.settings, maps[place]), plan.time_control)
        # A hash, since a log shows its seed, which must not give away the others.
        seed = int.from_bytes(hashlib.sha256(f"{secret} {settings.seed} {number}".encode()).digest()[:16])
        cases.append(Case(opponent, on_map, seats, (place + lap) % seats, seed))
    cases[0].plan.create([Entrant(name="trial")] * seats, seed=0)  # The settings may allow no such match.
    return cases


def _maps(settings: MilestoneSettings, plan: MatchPlan, seats: int) -> Sequence[GameMap | None]:
    if settings.maps is None:
        if settings.matches is None:
            raise BadInput("say how many matches it has, as in matches = 10, or name a folder of maps")
        return [None]
    if not settings.maps.is_dir():
        raise BadInput(f"maps {settings.maps}: there is no such folder")
    return list(maps_for(seats, settings.maps, plan.game, plan.scenario.settings).values())


def _opponent(text: str, game: AnyGame, limits: SubmissionSettings) -> Opponent:
    if is_house(text):
        parse_bot(text, game)
        if (kind := text.removeprefix(HOUSE_PREFIX)) in house_bot_names(game):
            return Opponent(kind)
    if not Path(text).is_dir():
        house = ", ".join(HOUSE_PREFIX + name for name in house_bot_names(game))
        raise BadInput(f"opponent {text}: there is no such folder; name a bot's folder, or one of {house}")
    archive = pack_folder(Path(text), limits)
    with error_context(f"opponent {text}"):
        source = read_upload(archive, limits)
        return Opponent(REFERENCE, source, language_of(source.archive, limits, game.name))


def _check_secrets(wanted: Sequence[MilestoneSettings], milestones: Sequence[Milestone]) -> None:
    for (first, one), (second, other) in combinations(zip(wanted, milestones, strict=True), 2):
        if one.show != other.show and first.seed == second.seed:
            raise BadInput(
                f"the milestones {quoted(one.name, 60)} and {quoted(other.name, 60)} have the same luck, but "
                f"only one hides it; give one of them a seed of its own, as in seed = {first.seed + 1}"
            )
