"""A data folder's contest: its decisions, its logs, and the index that is kept in step with both."""

from collections.abc import Callable, Iterable
from pathlib import Path

from turnyard_rules.errors import BadInput
from turnyard_rules.match.log import MatchLog
from turnyard_server.ladder.contest import Contest
from turnyard_server.ladder.index import Index
from turnyard_server.ladder.minutes import Minutes
from turnyard_server.ladder.records import Record, record_of
from turnyard_server.store.accounts import Accounts
from turnyard_server.store.disk import Disk
from turnyard_server.store.journal import PLAIN, SEALED
from turnyard_server.store.log_folder import LogFolder

LOGS_AT_ONCE = 50  # In one transaction, so that other writers get their turn.


class Books:
    """Every method blocks."""

    def __init__(self, data: Path, accounts: Accounts, complain: Callable[[str], object]) -> None:
        self.accounts, self.minutes = accounts, Minutes(accounts.database)
        self.logs, self.index = LogFolder(Disk(), data), Index.open(data)
        self.contest = Contest(self.index, self.minutes.rulings)
        self._complain = complain

    def survey(self) -> list[str]:
        """Drop matches whose logs are gone, and list the logs that the index lacks, the oldest first."""
        indexed, present = self.index.ids(), self._logged()
        # A log that was being sealed may have slipped through the listing under both its names.
        gone = [match for match in indexed - present if self.logs.read(match) is None]
        self.index.update(self.minutes.rulings().void, gone=gone)
        return sorted(present - indexed)

    def take_in(self, matches: Iterable[str]) -> list[Record]:
        """Index those of these matches that are finished, and apply the latest decisions."""
        records = [record for match in matches if (record := self._read(match))]
        self.index.update(self.minutes.rulings().void, records)
        return records

    def catch_up(self) -> None:
        missing = self.survey()
        for first in range(0, len(missing), LOGS_AT_ONCE):
            self.take_in(missing[first : first + LOGS_AT_ONCE])

    def rebuild(self) -> None:
        self.index.replace(self.minutes.rulings().void, filter(None, map(self._read, sorted(self._logged()))))

    def _logged(self) -> set[str]:
        names = self.logs.disk.names(self.logs.path) if self.logs.path.is_dir() else []
        return {name.removesuffix(end) for name in names for end in (PLAIN, SEALED) if name.endswith(end)}

    def _read(self, match: str) -> Record | None:
        try:
            data = self.logs.read(match)
            if not data or (data.startswith(b"{") and b"\n" not in data):  # Its first line is being written.
                return None
            log = MatchLog(data)
            if log.created.match != match:
                raise BadInput(f"it holds match {log.created.match}, so it was renamed or copied")
            return record_of(log)
        except (BadInput, OSError) as error:
            self._complain(f"the log of {match} is left out of the standings: {error}")
            return None
