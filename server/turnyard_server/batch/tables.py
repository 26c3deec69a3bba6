"""The reports of `batch` and `losses` for a terminal."""

from collections.abc import Callable, Iterator, Mapping

from rich.table import Table

from turnyard_server.batch.estimates import Estimate
from turnyard_server.batch.records import Breakdown, HeadToHead, Record
from turnyard_server.batch.report import Report, SweepRecord, elo_text
from turnyard_server.cli import terminal
from turnyard_server.cli.text import printable


def print_report(report: Report) -> None:
    matches, maps = counted(report.matches, "match", "matches"), counted(report.maps, "map", "maps")
    heading = (
        f"{matches} of {report.game} on {maps}, seed {report.seed}, {report.mean_match_ms:.0f} ms each. "
        "Ranges are 95% intervals."
    )
    tables = [
        outcomes({bot.name: bot for bot in report.bots}),
        rates("bot", {b.name: b for b in report.bots}),
    ]
    tables += breakdowns(report)
    if len(report.by_setting) > 1:
        tables.append(rates("setting", report.by_setting))
    if report.by_sweep:
        tables.append(_sweep(report.by_sweep))
    print_blocks(heading, *tables, "\n".join([f"Folder: {report.out}", *report.warnings]), report.conclusion)


def print_blocks(*blocks: str | Table) -> None:
    shown = terminal.console()
    for number, block in enumerate(blocks):
        if number:
            shown.print()
        if isinstance(block, str):
            shown.print(printable(block), soft_wrap=True)
        else:
            shown.print(block)


def counted(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"


def outcomes(records: Mapping[str, Record]) -> Table:
    return terminal.table(
        ["bot", "played", "wins", "draws", "losses", "by fault", "misses", "crashes"],
        (
            [name, r.played, r.wins, r.draws, r.losses, r.faulted_losses, r.misses, r.crashes]
            for name, r in records.items()
        ),
    )


def rates(heading: str, records: Mapping[str, Record]) -> Table:
    return terminal.table(
        [heading, "played", "win rate", "mean rank", "Elo"],
        (
            [
                name,
                r.played,
                _percent(r.win_rate),
                _span(r.mean_rank, "{:.2f}".format),
                _span(r.elo, elo_text),
            ]
            for name, r in records.items()
        ),
    )


def breakdowns(breakdown: Breakdown, rows_min: int = 2) -> Iterator[Table]:
    """Yield the tables with enough rows. One of a single row only repeats the whole."""
    if len(breakdown.by_opponent) >= rows_min:
        yield _head_to_heads(breakdown.by_opponent)
    for heading, records in (("seats", breakdown.by_seats), ("map size", breakdown.by_map_size)):
        if len(records) >= rows_min:
            yield rates(heading, records)


def _head_to_heads(records: Mapping[str, HeadToHead]) -> Table:
    return terminal.table(
        ["opponent", "ahead", "level", "behind", "score", "Elo"],
        (
            [name, r.ahead, r.level, r.behind, _percent(r.score), _span(r.elo, elo_text)]
            for name, r in records.items()
        ),
    )


def _sweep(records: Mapping[str, SweepRecord]) -> Table:
    return terminal.table(
        ["sweep", "played", "win rate", "score", "over the first"],
        (
            [
                name,
                r.played,
                _percent(r.win_rate),
                _percent(r.score),
                _span(r.gain, lambda g: f"{100 * g:+.1f}"),
            ]
            for name, r in records.items()
        ),
    )


def _percent(estimate: Estimate | None) -> str:
    return (
        ""
        if estimate is None
        else f"{estimate.value:.1%} ({100 * estimate.low:.0f}..{100 * estimate.high:.0f})"
    )


def _span(estimate: Estimate | None, text: Callable[[float], str]) -> str:
    return "" if estimate is None else f"{text(estimate.value)} ({text(estimate.low)}..{text(estimate.high)})"
