"""A server's folder of logs, and how it is put in order after a crash."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import structlog

from turnyard_rules.errors import BadInput
from turnyard_rules.match.fold import Match
from turnyard_rules.match.lines import LOG_OPENING, as_written, chain_of
from turnyard_rules.match.log import MatchLog
from turnyard_server.store.disk import Disk
from turnyard_server.store.journal import DRAFT, PLAIN, SEALED, Journal

logger = structlog.get_logger()


class LogFolder:
    """The methods that read or recover block."""

    def __init__(self, disk: Disk, data: Path) -> None:
        self.disk, self.path = disk, data / "logs"
        self.postponed: Sequence[str] = ()
        """The files of matches that could not be recovered yet, for a full or failing disk."""
        self._damaged = data / "damaged"

    def journal(self, match_id: str) -> Journal:
        return Journal(self.disk, self.path, match_id)

    def read(self, match_id: str) -> bytes | None:
        # In this order, since sealing makes the second file before it removes the first.
        for suffix in (PLAIN, SEALED):
            with suppress(FileNotFoundError):
                return self.disk.read(self.path / (match_id + suffix))
        return None

    def recover(self) -> Iterator[tuple[Match, Journal]]:
        """Yield each unfinished match at its last commit, which is synced by then."""
        self.disk.make_folder(self.path)
        self.disk.sync_folder(self.path.parent)
        self.disk.sync_folder(self.path)
        names = self.disk.names(self.path)
        for name in (name for name in names if name.endswith(DRAFT)):
            self.disk.remove(self.path / name)
        yield from self._recover_each([name for name in names if name.endswith(PLAIN)])

    def recover_postponed(self) -> Iterator[tuple[Match, Journal]]:
        return self._recover_each(self.postponed)

    def _recover_each(self, names: Sequence[str]) -> Iterator[tuple[Match, Journal]]:
        failed = []
        for name in names:
            try:
                yield from self._recover(self.path / name)
            except BadInput as error:
                self._set_aside(self.path / name, str(error))
            except FileNotFoundError:
                pass  # The organiser has taken it away.
            except OSError as error:
                if name not in self.postponed:
                    logger.error("match waits until its log can be used", file=name, cause=error.strerror)
                failed.append(name)
        self.postponed = failed

    def _recover(self, path: Path) -> Iterator[tuple[Match, Journal]]:
        data = self.disk.read(path)
        committed = without_torn_commit(data)
        if not committed and LOG_OPENING.startswith(data.partition(b"\0")[0][: len(LOG_OPENING)]):
            self.disk.remove(path)  # Its first line never landed, so nobody has heard of this match.
            return
        match = MatchLog(committed).verify()
        if as_written(committed) != committed:
            raise BadInput("it was saved again with other line ends or in another encoding")
        if path.name != match.created.match + PLAIN:
            raise BadInput(f"it holds match {match.created.match}, so it was renamed or copied")
        # The last line may only have reached the page cache. Writing it again makes the sync count.
        last_line = committed.rfind(b"\n", 0, -1) + 1
        self.disk.write(path, last_line, committed[last_line:], cut=True)
        journal = Journal(self.disk, self.path, match.created.match, len(committed), chain_of(committed))
        if match.outcome is None:
            yield match, journal
        else:
            journal.seal()

    def _set_aside(self, path: Path, cause: str) -> None:
        target = self._damaged / path.name
        try:
            self.disk.make_folder(self._damaged)
            if path.name in self.disk.names(self._damaged):
                target = target.with_stem(f"{path.stem}-{secrets.token_hex(3)}")
            self.disk.move(path, target)
            self.disk.sync_folder(self._damaged)
        except OSError:
            target = path
        logger.error("damaged log set aside", file=str(target), cause=cause)


def without_torn_commit(data: bytes) -> bytes:
    """Drop a last line that lacks its end, or has the hole of zeros that a power cut leaves."""
    last_line = data.rfind(b"\n", 0, -1) + 1
    whole = data.endswith(b"\n") and b"\0" not in data[last_line:]
    return data if whole else data[:last_line]
