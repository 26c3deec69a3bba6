"""What a batch says on standard error while it plays."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from turnyard_server.batch.playing import Played
from turnyard_server.cli.text import printable, say

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

COMPLAINTS_MAX = 3  # For each bot. One that crashes in every match would otherwise fill the terminal.
LINE_EVERY_S = 30  # Without a terminal, in place of the bar.


class Progress:
    def __init__(self, total: int, bar: "Bar | None") -> None:
        self._total, self._bar = total, bar
        self._complaints: Counter[str] = Counter()
        self._line_at = time.monotonic()

    def show(self, done: int, standing: str) -> None:
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=done, description=standing)
        elif time.monotonic() - self._line_at >= LINE_EVERY_S:
            self._line_at = time.monotonic()
            say(f"{done} of {self._total} matches: {standing}")

    def say(self, text: str) -> None:
        if self._bar is None:
            say(text)
        else:
            self._bar.console.print(printable(text), soft_wrap=True)

    def pass_on_complaints(self, played: Played) -> None:
        for seat, text in played.complaints:
            name = played.result.summary.entrants[seat].name
            self._complaints[name] += 1
            if self._complaints[name] <= COMPLAINTS_MAX:
                self.say(f"match {played.result.number + 1}, seat {seat} ({name}) {text}")
            elif self._complaints[name] == COMPLAINTS_MAX + 1:
                self.say(f"further trouble with {name} is only in the report and the logs")


@contextmanager
def showing_progress(done: int, total: int) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield Progress(total, None)
        return
    from rich import progress  # Rich is slow to import, and scripts never need it.
    from rich.console import Console

    with progress.Progress(
        progress.BarColumn(20),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(compact=True),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True, highlight=False, markup=False, emoji=False),
        refresh_per_second=4,
        speed_estimate_period=600,
        transient=True,
    ) as bar:
        bar.add_task("", total=total, completed=done)
        yield Progress(total, bar)
