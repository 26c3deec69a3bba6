"""`turnyard contest tournament ...`."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

from turnyard_protocol.limits import SEATS_MAX, SEATS_MIN
from turnyard_rules.errors import BadInput
from turnyard_rules.game import AnyGame
from turnyard_rules.registry import load_game
from turnyard_server.cli.data_folder import USUAL_FOLDER, DataFolder, Reason
from turnyard_server.cli.flags import Flag, Positive, Repeatable
from turnyard_server.cli.rounds import print_bracket, print_overturned, print_swiss_round
from turnyard_server.cli.standings import print_rows
from turnyard_server.cli.text import say
from turnyard_server.contest.actions import (
    cancel_tournament,
    open_tournament,
    redraw_tournament,
    start_tournament,
)
from turnyard_server.contest.decisions import ROUNDS_MAX, Format, Opening
from turnyard_server.contest.knockout import KnockoutProgress
from turnyard_server.contest.standings import Standings
from turnyard_server.contest.store import ContestStore
from turnyard_server.contest.swiss import SwissProgress
from turnyard_server.contest.tournaments import Progress
from turnyard_server.hosting.policy import fitting_sizes
from turnyard_server.labels import checked_identifier
from turnyard_server.wording import counted, duration_text

BUSIEST_SHOWN = 5
LEADERS_SHOWN = 32

Name = Annotated[str, Parameter(help="The tournament's name.")]

app = App(
    name="tournament",
    sort_key=0,
    help="Open a tournament's check-in, start it, and follow it.\n\n"
    "Example: `turnyard contest tournament open finals --game ants --top 16`",
)


@app.command(name="open", sort_key=0)
def open_check_in(
    name: str,
    /,
    *,
    format: Format = "round-robin",
    game: str | None = None,
    seats: Annotated[int | None, Parameter(validator=validators.Number(gte=SEATS_MIN, lte=SEATS_MAX))] = None,
    rounds: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=ROUNDS_MAX))] = None,
    maps: Path | None = None,
    team: Repeatable = (),
    top: Positive = None,
    seeded_from: Annotated[str | None, Parameter(name="--from")] = None,
    no_show_s: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=86_400))] = 120,
    folder: DataFolder = USUAL_FOLDER,
) -> None:
    """Open the check-in. A team checks in by connecting its bot, as for the ladder.

    Example: `turnyard contest tournament open finals --format knockout --top 16 --from qualifier`

    Parameters
    ----------
    name
        Letters, digits, - and _.
    format
        In a round robin all meet all. A Swiss pairs teams of like points, and suits a large field.
        A knockout is seeded, and its losers leave.
    game
        Needed if the server hosts several. Its settings and clocks are the server's.
    seats
        The default is the smallest table in the --config file, or else the fewest that the game takes.
    rounds
        Each has one map, which every table plays once for each seat. A round robin has 5, or as many as
        --maps has, and a Swiss enough for its field. In a knockout, this is the maps of each tie (3).
    maps
        A folder of map files, used in the order of their names. Without it, maps are generated.
    team
        Invite this team; repeatable. With neither this nor --top, any team may check in.
    top
        Invite the best teams on the ladder, or of --from.
    seeded_from
        A finished tournament that gives the seeds and the --top, in place of the ladder.
    no_show_s
        How long to wait for absent teams once nothing else can be played. Then they lose.
    """
    name = checked_identifier(name)
    with folder.store() as store:
        rules = _hosted_game(game, folder, store)
        seats = seats or min(fitting_sizes(rules, folder.settings().seats or [SEATS_MIN]))
        opening = open_tournament(
            store,
            name,
            rules,
            seats=seats,
            no_show_s=no_show_s,
            rounds=rounds,
            maps=maps,
            teams=team,
            top=top,
            format=format,
            seeded_from=seeded_from,
        )
    print(f"{name} {_plan_of(opening)} of {rules.title} for {seats} seats.")
    print(f"Check-in is open to {', '.join(opening.invited or ['every team'])}.")
    print(f"See who has come with {folder.command('contest', 'tournament', 'show', name)}, then `start` it.")


@app.command(sort_key=1)
def start(
    name: Name, /, *, everyone: Flag = False, without: Repeatable = (), folder: DataFolder = USUAL_FOLDER
) -> None:
    """Close the check-in, draw the schedule and play it. Its teams leave the ladder until they are done.

    Example: `turnyard contest tournament start finals`

    Parameters
    ----------
    everyone
        Also enter the invited teams that have not checked in.
    without
        Leave this team out; repeatable.
    """
    with folder.store() as store:
        for note in start_tournament(store, name, everyone=everyone, without=without):
            print(note)
        _describe(folder, store, store.contest.progress(name))


@app.command(sort_key=2)
def show(name: Name | None = None, /, *, folder: DataFolder = USUAL_FOLDER) -> None:
    """Say who has checked in, how long it will take and how it stands. Without a name, list them all.

    Example: `turnyard contest tournament show finals`
    """
    with folder.store() as store:
        if name is None:
            progresses = map(store.contest.progress, store.decisions.state().tournaments)
            print("\n".join(map(_headline, progresses)) or "No tournament has been opened.")
            return
        _describe(folder, store, progress := store.contest.progress(name))
        if isinstance(progress, KnockoutProgress) and progress.bracket:
            print_bracket(progress.bracket)
            print_overturned(folder, progress)
        if isinstance(progress, SwissProgress):
            print_swiss_round(progress)
        if progress.standings:
            print(flush=True)
            _print_leaders(folder, store.contest.standings(None, name, None))


@app.command(sort_key=3)
def redraw(
    name: Name,
    /,
    *,
    round: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=ROUNDS_MAX))],
    reason: Reason = None,
    folder: DataFolder = USUAL_FOLDER,
) -> None:
    """Pair a round of a Swiss or a knockout again. Its matches and all later ones stop counting, for good.

    Example: `turnyard contest tournament redraw finals --round 3 --reason "a semi-finalist was banned"`

    Parameters
    ----------
    round
        The first round to be paired again, from the results before it as they now stand.
    """
    with folder.store() as store:
        dropped = redraw_tournament(store, name, round, reason)
    print(f"The server will pair {name} again from round {round}. Set aside: {counted(dropped, 'match')}.")


@app.command(sort_key=4)
def cancel(name: Name, /, *, reason: Reason = None, folder: DataFolder = USUAL_FOLDER) -> None:
    """End a tournament early, for good. Its teams return to the ladder, and its results so far are kept.

    Example: `turnyard contest tournament cancel finals --reason "wrong settings"`
    """
    with folder.store(indexed=False) as store:
        cancel_tournament(store, name, reason)
    print(f"Cancelled {name}.")


def _hosted_game(asked: str | None, folder: DataFolder, store: ContestStore) -> AnyGame:
    """Only a config file says for certain what the server hosts. Failing that, its ladders give a hint."""
    hosted, played = folder.settings().game, store.index.games()
    if (name := asked or hosted or (played[0] if len(played) == 1 else None)) is None:
        raise BadInput("name the tournament's game with --game")
    game = load_game(name)
    if hosted is not None and load_game(hosted).name != game.name:
        raise BadInput(f"the server hosts only {hosted}; leave out --game, or change {folder.config}")
    if played and game.name not in played:
        say(f"Only {', '.join(played)} has been played here. Make sure that the server hosts {game.name}.")
    return game


def _print_leaders(folder: DataFolder, table: Standings) -> None:
    """A Swiss or a knockout may have thousands of teams, which would push all else off the screen."""
    shown = table.rows if table.format == "round-robin" else table.rows[:LEADERS_SHOWN]
    print_rows(table._replace(rows=shown))
    if len(shown) < len(table.rows):
        command = folder.command("standings", "--tournament", table.tournament or "")
        print(f"\n{command} lists all {len(table.rows):,} teams.")


def _plan_of(opening: Opening) -> str:
    if opening.format == "knockout":
        return f"is a knockout in which each tie plays {counted(opening.rounds or 0, 'map')}"
    if opening.format == "swiss":
        return f"is a Swiss with {counted(opening.rounds, 'round')}" if opening.rounds else "is a Swiss"
    return f"has {counted(opening.rounds or 0, 'round')}"


def _headline(progress: Progress) -> str:
    opening = progress.tournament.opening
    kind = {"swiss": "a Swiss of ", "knockout": "a knockout of "}.get(progress.tournament.format, "")
    return (
        f"{opening.tournament} ({progress.phase}): {kind}{load_game(opening.game).title} "
        f"for {opening.seats} seats, {counted(len(progress.teams), 'team')}, "
        f"{counted(progress.rounds, 'round')}, "
        f"{progress.played:,} of {counted(progress.matches, 'match')} played"
    )


def _describe(folder: DataFolder, store: ContestStore, progress: Progress) -> None:
    print(_headline(progress))
    if progress.phase == "check-in":
        print(f"Checked in: {', '.join(progress.teams) or 'nobody'}")
        if progress.awaited:
            print(f"Invited but not checked in: {', '.join(progress.awaited)}")
    if progress.phase == "running" and progress.tournament.format != "round-robin":
        waiting = "" if progress.pending else "; a running server makes the next pairing"
        print(f"Rounds paired: {progress.tournament.round} of {progress.rounds}{waiting}")
    if progress.pending and progress.played:  # A team that stays away stands out here.
        busiest = progress.matches_to_go.most_common(BUSIEST_SHOWN)
        print(f"Most matches to go: {', '.join(f'{team} ({count})' for team, count in busiest)}")
    if progress.phase in ("check-in", "running") and progress.matches:
        seconds = store.contest.seconds_left(progress)
        guess = f"{duration_text(progress.seconds_left(60))} if a match takes a minute"
        print(f"Estimated time to go: {guess if seconds is None else duration_text(seconds)}")
        if store.decisions.state().paused:
            print(f"The contest is paused. {folder.command('contest', 'resume')} lets matches start.")
