"""`turnyard contest tournament ...`."""

import secrets
from pathlib import Path
from random import Random
from typing import Annotated

from cyclopts import App, Parameter, validators

from turnyard_protocol.limits import SEATS_MAX, SEATS_MIN
from turnyard_protocol.messages import name_key
from turnyard_rules.errors import BadInput
from turnyard_rules.game import AnyGame
from turnyard_rules.registry import load_game
from turnyard_server.cli.config import DEFAULT_DATA
from turnyard_server.cli.data_folder import Data, Reason, known_teams, open_accounts, open_books
from turnyard_server.cli.flags import Flag, Repeatable
from turnyard_server.cli.standings import print_standings
from turnyard_server.ladder.books import Books
from turnyard_server.ladder.decisions import ROUNDS_MAX, Cancellation, Maps, Opening, Start
from turnyard_server.ladder.labels import checked_identifier
from turnyard_server.ladder.map_folder import read_maps
from turnyard_server.ladder.minutes import Minutes
from turnyard_server.ladder.schedule import draw_schedule
from turnyard_server.ladder.tournaments import Progress, duration_text
from turnyard_server.store.accounts import is_house

USUAL_ROUNDS = 5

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
    game: str,
    seats: Annotated[int, Parameter(validator=validators.Number(gte=SEATS_MIN, lte=SEATS_MAX))] = 2,
    rounds: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=ROUNDS_MAX))] = None,
    maps: Path | None = None,
    team: Repeatable = (),
    top: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    no_show_s: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=86_400))] = 120,
    data: Data = DEFAULT_DATA,
) -> None:
    """Open the check-in. A team checks in by connecting its bot, as for the ladder.

    Example: `turnyard contest tournament open finals --game ants --seats 4 --rounds 10 --top 16`

    Parameters
    ----------
    name
        Letters, digits, - and _.
    game
        One that the server hosts. Its settings and clocks are the server's.
    seats
        With 2, every pair meets in every round. With more, every team has a table in every round.
    rounds
        Each has one map, which every table plays once for each seat (5, or as many as --maps has).
    maps
        A folder of map files, used in the order of their names. Without it, maps are generated.
    team
        Invite this team; repeatable. With neither this nor --top, any team may check in.
    top
        Invite the best teams on the ladder.
    no_show_s
        How long to wait for absent teams once nothing else can be played. Then they lose.
    """
    rules, name = load_game(game), checked_identifier(name)
    files = _map_files(maps, rules, seats) if maps else ()
    with open_books(data) as books:
        invited = known_teams(books.accounts, team) + (_leaders(books, game, top) if top else [])
        invited = list(dict.fromkeys(invited))
        if (team or top) and len(invited) < seats:
            raise BadInput(
                f"that invites {len(invited)} of the {seats} teams that a table needs; invite more"
            )
        rounds = rounds or min(len(files), ROUNDS_MAX) or USUAL_ROUNDS
        opening = Opening(
            tournament=name,
            game=rules.name,
            seats=seats,
            rounds=rounds,
            no_show_s=no_show_s,
            invited=tuple(invited) or None,
            maps=Maps(seed=secrets.token_hex(16), files=files[:rounds]),
        )
        books.minutes.record([opening])
    print(f"Check-in for {name} is open to {', '.join(invited) or 'every team'}.")
    print(f"See who has come with `turnyard contest tournament show {name}`, then `start` it.")


@app.command(sort_key=1)
def start(
    name: str, /, *, everyone: Flag = False, without: Repeatable = (), data: Data = DEFAULT_DATA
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
    with open_books(data) as books:
        rulings = books.minutes.rulings()
        tournament = rulings.tournament(name)
        opening, left_out = (
            tournament.opening,
            rulings.banned | set(map(name_key, known_teams(books.accounts, without))),
        )
        entered = {*tournament.checked_in, *(opening.invited or () if everyone else ())}
        teams = sorted(team for team in entered if name_key(team) not in left_out)
        if tournament.checking_in and len(teams) < opening.seats:
            raise BadInput(
                f"{len(teams)} of the {opening.seats} teams that a table needs have checked in; "
                f"they do so by connecting to a server that hosts {opening.game}"
            )
        schedule = (
            draw_schedule(len(teams), opening.seats, opening.rounds, Random())
            if tournament.checking_in
            else ()
        )
        books.minutes.record([Start(tournament=name, teams=tuple(teams), schedule=schedule)])
        _describe(books, books.contest.progress(name))


@app.command(sort_key=2)
def show(name: str | None = None, /, *, data: Data = DEFAULT_DATA) -> None:
    """Say who has checked in, how long it will take and how it stands. Without a name, list them all.

    Example: `turnyard contest tournament show finals`
    """
    with open_books(data) as books:
        if name is None:
            for progress in map(books.contest.progress, books.minutes.rulings().tournaments):
                print(_headline(progress))
            return
        _describe(books, progress := books.contest.progress(name))
        if progress.standings:
            print(flush=True)
            print_standings(books.contest.standings(None, name, None))


@app.command(sort_key=3)
def cancel(name: str, /, *, reason: Reason = None, data: Data = DEFAULT_DATA) -> None:
    """End a tournament early, for good. Its teams return to the ladder, and its results so far are kept.

    Example: `turnyard contest tournament cancel finals --reason "wrong settings"`
    """
    with open_accounts(data) as accounts:
        minutes = Minutes(accounts.database)
        minutes.record([Cancellation(tournament=minutes.rulings().tournament(name).name)], reason)
    print(f"Cancelled {name}.")


def _map_files(folder: Path, game: AnyGame, seats: int) -> tuple[str, ...]:
    files = tuple(
        text for text, found in read_maps(folder, game, game.settings_model()) if found.seats == seats
    )
    if not files:
        raise BadInput(f"--maps {folder}: no map is for {seats} seats; add one, or change --seats")
    return files


def _leaders(books: Books, game: str, top: int) -> list[str]:
    """Return the best teams, and any that tie with the last of them."""
    rows = [row for row in books.contest.standings(game, None, None).rows if not is_house(row.team)]
    return [row.team for row in rows if row.rank <= rows[:top][-1].rank]


def _headline(progress: Progress) -> str:
    opening = progress.tournament.opening
    return (
        f"{opening.tournament} ({progress.phase}): {load_game(opening.game).title}, {opening.seats} seats, "
        f"teams: {len(progress.teams)}, rounds: {opening.rounds}, "
        f"matches: {progress.played} of {progress.matches}"
    )


def _describe(books: Books, progress: Progress) -> None:
    print(_headline(progress))
    if progress.phase == "check-in":
        print(f"Checked in: {', '.join(progress.teams) or 'nobody'}")
        if missing := [
            team for team in progress.tournament.opening.invited or () if team not in progress.teams
        ]:
            print(f"Invited but not checked in: {', '.join(missing)}")
    if progress.phase in ("check-in", "running") and progress.matches:
        if (seconds := books.contest.seconds_left(progress)) is None:
            print(
                f"Estimated time to go: {duration_text(progress.seconds_left(60))} if a match takes a minute"
            )
        else:
            print(f"Estimated time to go: {duration_text(seconds)}")
        if books.minutes.rulings().paused:
            print("The contest is paused. `turnyard contest resume` lets matches start.")
