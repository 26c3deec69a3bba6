"""A data folder's contest: its decisions, its logs, and the index that is kept in step with both."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from turnyard_rules.errors import BadInput, Damaged
from turnyard_rules.match.log import MatchLog
from turnyard_server.contest.index import Index, IndexDamaged
from turnyard_server.contest.queries import Contest
from turnyard_server.contest.records import MatchRecord, record_of
from turnyard_server.contest.state import DecisionLog
from turnyard_server.referee.new_match import start_of
from turnyard_server.store.accounts import FILE_NAME, Accounts
from turnyard_server.store.data_folder import check_data_folder, open_accounts
from turnyard_server.store.database import explained
from turnyard_server.store.disk import Disk
from turnyard_server.store.files import file_errors
from turnyard_server.store.log_folder import LogFolder

LOGS_AT_ONCE = 50  # In one transaction, so that other writers get their turn.
LATEST_LOGS = 1000  # The match that ended last is among so many that started last.


class ContestStore:
    """The teams, decisions, logs and index of one data folder. Every method blocks."""

    def __init__(
        self,
        data: Path,
        accounts: Accounts,
        complain: Callable[[str], object],
        *,
        disk: Disk | None = None,
        index: Index | None = None,
    ) -> None:
        """`complain` is told of each log that cannot be read."""
        self.accounts, self.decisions = accounts, DecisionLog(accounts.database)
        self.logs = LogFolder(disk or Disk(), data)
        self.data, self._index, self._complain = data, index, complain

    @property
    def index(self) -> Index:
        """It is opened on first use, since that checks every page of it."""
        self._index = self._index or Index.open(self.data)
        return self._index

    @cached_property
    def contest(self) -> Contest:
        return Contest(self.index, self.decisions.state)

    def close(self) -> None:
        if self._index is not None:
            self._index.close()
        self.accounts.database.close()

    def unindexed(self) -> list[str]:
        """Drop matches whose logs are gone, and list the logs that the index lacks, the oldest first."""
        if self.index.damaged:
            self.rebuild()
        indexed = self.index.ids()
        present = self.logs.match_ids()
        # An earlier copy of a finished match's log may have been put back.
        unfinished = {match for match in indexed & self.logs.unsealed_ids() if self._read(match) is None}
        self.index.update(self.decisions.state().void, gone=(indexed - present) | unfinished)
        return sorted(present - indexed, key=start_of)

    def last_end_ms(self) -> int:
        """Return when the last match ended, without waiting for the index to catch up."""
        try:
            indexed, last_ms = self.index.ids(), self.index.last_end_ms()
        except sqlite3.Error:
            indexed, last_ms = set(), 0
        latest = sorted(self.logs.match_ids() - indexed, key=start_of)[-LATEST_LOGS:]
        for match in latest:
            with suppress(BadInput, OSError):  # `add_to_index` reports it.
                if ended := MatchLog(self.logs.read(match) or b"").ended:
                    last_ms = max(last_ms, ended.at_ms)
        return last_ms

    def add_to_index(self, matches: Iterable[str]) -> list[MatchRecord]:
        """Index those of these matches that are finished, and apply the latest decisions."""
        records = [record for match in matches if (record := self._read(match))]
        self.index.update(self.decisions.state().void, records)
        return records

    def catch_up(self) -> None:
        missing = self.unindexed()
        for first in range(0, len(missing), LOGS_AT_ONCE):
            self.add_to_index(missing[first : first + LOGS_AT_ONCE])

    def rebuild(self) -> None:
        records = filter(None, map(self._read, sorted(self.logs.match_ids())))
        self.index.replace(self.decisions.state().void, records)

    def _read(self, match: str) -> MatchRecord | None:
        try:
            data = self.logs.read(match)
            if not data or (data.startswith(b"{") and b"\n" not in data):  # Its first line is being written.
                return None
            log = MatchLog(data)
            if log.created.match != match:
                raise Damaged(f"it holds match {log.created.match}, so it was renamed or copied")
            return record_of(log)
        except (BadInput, OSError) as error:
            self._complain(f"the log of {match} is left out of the standings: {error}")
            return None


@contextmanager
def open_store(
    data: Path, complain: Callable[[str], object], *, create: bool = False, indexed: bool = True
) -> Iterator[ContestStore]:
    """Open a data folder, whether or not its server runs. SQLite's errors become `BadInput`.

    With `indexed`, the index first takes in all the logs that it lacks.
    """
    if create and not (data / FILE_NAME).exists():
        check_data_folder(data)
        with file_errors(data):
            data.mkdir(parents=True, exist_ok=True)
        accounts = Accounts(data)
    else:
        accounts = open_accounts(data)
    with closing(ContestStore(data, accounts, complain)) as store:
        try:
            if indexed:
                store.catch_up()
            yield store
        except IndexDamaged as error:
            raise Damaged(f"{data}: {error}; run the command again") from error
        except sqlite3.Error as error:
            raise explained(error, f"{data}: its database") from error
