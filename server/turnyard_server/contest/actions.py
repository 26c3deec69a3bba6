"""What an organiser does to a contest. Each action is checked, then recorded, and a server heeds it.

Every function blocks, and raises `BadInput` without recording anything.
"""

import re
import secrets
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from pathlib import Path
from random import Random
from typing import Literal, TypeAlias

from turnyard_protocol.messages import name_key
from turnyard_rules.errors import BadInput, parameter, quoted
from turnyard_rules.game import AnyGame
from turnyard_server.contest.decisions import (
    ROUNDS_MAX,
    Ban,
    Cancellation,
    Format,
    Maps,
    Opening,
    Redraw,
    Start,
    Verdict,
)
from turnyard_server.contest.formats import progress_of
from turnyard_server.contest.freeze import freeze_field, listed_names
from turnyard_server.contest.knockout import USUAL_MAPS
from turnyard_server.contest.records import MatchRecord
from turnyard_server.contest.schedule import Round, check_size, draw_schedule
from turnyard_server.contest.standings import Placing, Standing
from turnyard_server.contest.state import Tournament
from turnyard_server.contest.store import ContestStore
from turnyard_server.contest.swiss import usual_rounds
from turnyard_server.referee.new_match import is_grading
from turnyard_server.store.accounts import is_house
from turnyard_server.store.map_folder import maps_for

USUAL_ROUNDS = 5

VerdictKind: TypeAlias = Literal["void", "restore", "replay"]


def judge(store: ContestStore, kind: VerdictKind, records: Sequence[MatchRecord], reason: str | None) -> None:
    """Void matches, make them count again, or have them replayed."""
    store.decisions.record([Verdict(type=kind, match=record.match) for record in records], reason)
    with suppress(sqlite3.Error):  # The decision stands, and whoever next opens the index applies it.
        store.add_to_index(())


def consequences(store: ContestStore, records: Sequence[MatchRecord]) -> list[str]:
    """Say of matches that were judged which later pairings depend on them, and stay as they are."""
    earliest: dict[str, int] = {}
    for name in sorted({record.stake.tournament for record in records if record.stake.tournament}):
        progress, judged = store.contest.progress(name), {record.match for record in records}
        rounds = [progress.round_of(record) for record in progress.records if record.match in judged]
        if rounds and min(rounds) < progress.tournament.round and progress.phase != "cancelled":
            earliest[name] = min(rounds)
    return [
        f"Round {number + 1} of {name} is already paired, and stays so unless you redraw it."
        for name, number in earliest.items()
    ]


def find_match(store: ContestStore, text: str) -> MatchRecord:
    """Find a finished match that counts, by its id or the id's end, its log's path or its page's address."""
    match = re.split(r"[/\\]", re.split("[?#]", text.strip())[0].rstrip("/"))[-1].partition(".")[0]
    found = [record] if (record := store.index.record(match)) else store.index.ending_in(f"-{match}")
    if not found:
        raise BadInput(f"there is no finished match {quoted(match, 64)}; check the id, or let the match end")
    if len(found) > 1:
        raise BadInput(f"several matches end in {match}; give the whole id")
    if found[0].stake.counts_for == "nothing" and not is_grading(found[0].match):
        raise BadInput(f"{match} is unrated, so it already counts for nothing")
    return found[0]


def find_matches(store: ContestStore, texts: Sequence[str]) -> list[MatchRecord]:
    """Return each match once, in however many ways it is named."""
    return list({one.match: one for one in (find_match(store, text) for text in texts)}.values())


def round_to_judge(store: ContestStore, kind: VerdictKind, tournament: str, number: int) -> list[MatchRecord]:
    """Return those of a round's finished matches that the verdict would change."""
    state, played = store.decisions.state(), store.contest.progress(tournament).of_round(number)
    records = [record for record in played if record.match not in state.replayed]
    if kind != "replay":
        records = [record for record in records if (record.match in state.void) == (kind == "restore")]
    if not records:
        raise BadInput(f"round {number} of {tournament} has no finished match to {kind}")
    return records


def set_ban(store: ContestStore, kind: Literal["ban", "unban"], team: str, reason: str | None) -> str:
    """Return the name as the team spells it."""
    (name,) = store.accounts.spellings([team])
    store.decisions.record([Ban(type=kind, team=name)], reason)
    return name


def open_tournament(
    store: ContestStore,
    name: str,
    game: AnyGame,
    *,
    seats: int,
    no_show_s: int,
    rounds: int | None = None,
    maps: Path | None = None,
    teams: Sequence[str] = (),
    top: int | None = None,
    format: Format = "round-robin",
    seeded_from: str | None = None,
) -> Opening:
    """Open a check-in for these teams and the ladder's `top`. With neither, any team may come.

    `seeded_from` names a finished tournament that takes the ladder's place. It alone invites all its teams.
    """
    game.check_seats(seats)
    files = tuple(maps_for(seats, maps, game, game.settings_model())) if maps else ()
    if seeded_from is not None:
        _check_finished(store, seeded_from)
    leaders = []
    if top or (seeded_from and not teams):
        leaders = _leaders(_ranking(store, game.name, seeded_from), top)
    invited = tuple(dict.fromkeys([*leaders, *store.accounts.spellings(teams)]))
    if (teams or top or seeded_from) and len(invited) < seats:
        raise BadInput(f"that invites {len(invited)} of the {seats} teams that a table needs; invite more")
    if format == "round-robin":
        rounds = rounds or min(len(files), ROUNDS_MAX) or USUAL_ROUNDS
        files = files[:rounds]
    elif format == "knockout":
        rounds = rounds or USUAL_MAPS
    opening = Opening(
        tournament=name,
        game=game.name,
        seats=seats,
        rounds=rounds,
        no_show_s=no_show_s,
        invited=invited or None,
        maps=Maps(seed=secrets.token_hex(16), files=files[:ROUNDS_MAX]),
        format=None if format == "round-robin" else format,
        seeded_from=seeded_from,
    )
    store.decisions.record([opening])
    return opening


def start_tournament(
    store: ContestStore, name: str, *, everyone: bool = False, without: Sequence[str] = ()
) -> Sequence[str]:
    """Draw the schedule among the teams that have checked in, or with `everyone` all that were invited.

    Return sentences that the organiser should see.
    """
    state = store.decisions.state()
    tournament = state.tournament(name)
    opening = tournament.opening
    if not tournament.checking_in:
        raise BadInput(f"{name} {'was cancelled' if tournament.cancelled else 'has already started'}")
    left_out = state.banned | set(map(name_key, store.accounts.spellings(without)))
    if everyone and opening.invited is None:
        raise BadInput(f"{name} invited nobody in particular; leave out {parameter('everyone')}")
    entered = {*tournament.checked_in, *(opening.invited or () if everyone else ())}
    present = sorted(team for team in entered if name_key(team) not in left_out)
    teams, versions, notes = freeze_field(store, opening, present, left_out)
    if len(teams) < opening.seats:
        raise BadInput(
            f"{len(teams)} of the {opening.seats} teams that a table needs have checked in; "
            f"they do so by connecting to a server that hosts {opening.game}"
        )
    schedule, rounds = tuple[Round, ...](), None
    if tournament.format == "round-robin":
        schedule = draw_schedule(len(teams), opening.seats, opening.rounds or USUAL_ROUNDS, Random())
    else:
        if opening.seeded_from is not None:  # A replay or a redraw may have opened it again.
            _check_finished(store, opening.seeded_from)
        teams = _seeded(teams, _ranking(store, opening.game, opening.seeded_from))
    if tournament.format == "swiss":
        rounds = opening.rounds or usual_rounds(len(teams))
    start = Start(tournament=name, teams=teams, schedule=schedule, rounds=rounds, versions=versions)
    progress = progress_of(replace(tournament, start=start), (), state)
    check_size(progress.matches)
    first_round = progress.next_pairing()
    store.decisions.record([start, first_round] if first_round else [start])
    return *notes, *_note_on_absent(tournament, start)


def pair_next_rounds(store: ContestStore) -> None:
    """Pair each round that is due. A pause holds this back, so that results can be put right first."""
    for name in store.decisions.state().tournaments:
        # Read before the results, so that a verdict that comes in between is noticed.
        state = store.decisions.state()
        if not state.paused and (pairing := store.contest.progress(name).next_pairing()):
            store.decisions.record_unless_changed(pairing, state)


def redraw_tournament(store: ContestStore, name: str, number: int, reason: str | None) -> int:
    """Have this round paired again from the results before it. Return how many results no longer count."""
    progress = store.contest.progress(name)
    store.decisions.record([Redraw(tournament=name, round=number)], reason)
    return sum(progress.round_of(record) >= number for record in progress.results.values())


def cancel_tournament(store: ContestStore, name: str, reason: str | None) -> None:
    store.decisions.record([Cancellation(tournament=store.decisions.state().tournament(name).name)], reason)


def _note_on_absent(tournament: Tournament, start: Start) -> list[str]:
    """Name the teams that a tournament of uploads will not wait for."""
    expected = set(map(name_key, [*tournament.checked_in, *(one.team for one in start.versions or ())]))
    absent = sorted(team for team in start.teams if name_key(team) not in expected)
    if not (start.versions and absent):
        return []
    return [f"Until they connect a bot, these lose at once, having no upload: {listed_names(absent)}."]


def _check_finished(store: ContestStore, name: str) -> None:
    if (phase := store.contest.progress(name).phase) != "finished":
        why = "was cancelled" if phase == "cancelled" else "has not finished"
        raise BadInput(f"{name} {why}, and seeds come only from a finished tournament")


def _ranking(store: ContestStore, game: str, tournament: str | None) -> list[Standing | Placing]:
    """Return the standings of a tournament, or else of the game's ladder."""
    rows: Sequence[Standing | Placing] = store.contest.standings(game, tournament, None).rows
    return [row for row in rows if not is_house(row.team)]


def _seeded(teams: Sequence[str], ranking: Sequence[Standing | Placing]) -> tuple[str, ...]:
    """Lots decide between teams of equal rank, and among those without one, which come last."""
    ranks, by_lot = {name_key(row.team): row.rank for row in ranking}, Random().sample(teams, len(teams))
    return tuple(sorted(by_lot, key=lambda team: ranks.get(name_key(team), inf)))


def _leaders(rows: Sequence[Standing | Placing], top: int | None) -> list[str]:
    """Return the best teams, and any that tie with the last of them."""
    last_rank = max((row.rank for row in rows[:top]), default=0)
    return [row.team for row in rows if row.rank <= last_rank]
