"""Prints the rounds of a Swiss and the bracket of a knockout."""

from turnyard_server.cli.data_folder import DataFolder
from turnyard_server.contest.knockout import Bracket, Entry, KnockoutProgress, Tie
from turnyard_server.contest.swiss import SwissProgress

TABLES_SHOWN = 16


def print_swiss_round(progress: SwissProgress) -> None:
    """Print the top tables of the round that is being played."""
    if progress.phase != "running" or not progress.swiss_rounds:
        return
    number, tables, byes = progress.swiss_rounds[-1]
    lines = [
        "  v  ".join(f"{team} {points:g}" for team, points in zip(table.teams, table.points, strict=True))
        if table.records
        else "  v  ".join(table.teams)
        for table in tables
    ]
    _print_round(f"Round {number}", lines)
    if byes:
        print(f"  Bye: {', '.join(byes)}")


def print_bracket(bracket: Bracket) -> None:
    for number, title, ties in bracket.rounds:
        _print_round(f"{number}. {title}", [_tie_text(tie) for tie in ties if not tie.is_bye])
        if byes := sum(tie.is_bye for tie in ties):
            print(f"  Byes: the best {byes:,}" if byes > 1 else "  Bye: the best seed")
    if bracket.third_place:
        _print_round("Third place", [_tie_text(bracket.third_place)])
    if bracket.champion:
        print(f"\n{bracket.champion} has won.")


def print_overturned(folder: DataFolder, progress: KnockoutProgress) -> None:
    """Point out the first round from which other teams went through than its results now say."""
    for number, _, ties in progress.bracket.rounds if progress.bracket else ():
        if any(tie.overturned for tie in ties):
            name = progress.tournament.name
            command = folder.command("contest", "tournament", "redraw", name, "--round", str(number + 1))
            print(f"\nA later decision has overturned a tie of round {number}. Those who went through stay.")
            print(f"To pair round {number + 1} again, and set aside the matches since: {command}")
            return


def _print_round(title: str, lines: list[str]) -> None:
    print(f"\n{title}", *lines[:TABLES_SHOWN], sep="\n  ")
    if len(lines) > TABLES_SHOWN:
        print(f"  and {len(lines) - TABLES_SHOWN:,} more, which the site shows")


def _tie_text(tie: Tie) -> str:
    text = "  v  ".join(map(_entry_text, tie.entries))
    if through := ", ".join(entry.team or "" for entry in tie.entries if entry.through):
        text += f"  ->  {through}"
    return text + (", by seed" if tie.by_seed else "") + (" (overturned)" if tie.overturned else "")


def _entry_text(entry: Entry) -> str:
    if entry.team is None:
        return "?"
    scores = () if entry.points is None else (entry.points, *entry.decider_points)
    return f"({entry.seed}) {entry.team} {'+'.join(f'{points:g}' for points in scores)}".rstrip()
