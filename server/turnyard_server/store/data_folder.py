"""Guards a data folder against starting afresh without its database, and against an untimely upgrade."""

from contextlib import ExitStack, closing, suppress
from pathlib import Path

from turnyard_rules.errors import BadInput, Damaged, InUse, parameter
from turnyard_rules.match.log import MatchLog
from turnyard_server.store.accounts import FILE_NAME, MIGRATIONS, Accounts, is_house
from turnyard_server.store.database import Database
from turnyard_server.store.disk import Disk
from turnyard_server.store.files import file_errors
from turnyard_server.store.lock import locked
from turnyard_server.store.log_folder import LogFolder


def check_data_folder(data: Path) -> None:
    """Raise `Damaged` if the folder has matches, but has lost the teams and decisions that go with them."""
    if _has_lost_its_database(data):
        raise Damaged(
            f"{data}: it has matches, but {FILE_NAME} is missing or empty, so its tokens, voids and bans are "
            "lost; put the file back, `turnyard restore` a backup into a new folder, or go on without them "
            f"after `turnyard contest rebuild` with {parameter('new_database')}"
        )


def database_as_stored(data: Path) -> Database:
    """Open the database without migrating it, so that the release that wrote it can still read it."""
    check_data_folder(data)
    if not (data / FILE_NAME).exists():
        advice = f"give the {parameter('config')} or {parameter('data')} of `serve`"
        raise BadInput(f"{data}: this is not a server's data folder; {advice}")
    return Database(data / FILE_NAME, MIGRATIONS, migrate=False)


def open_accounts(data: Path) -> Accounts:
    """Open the database beside any server, but never migrate it under one of an earlier release."""
    with closing(database_as_stored(data)) as stored:
        outdated = 0 < stored.version() < len(MIGRATIONS)
    if not outdated:
        return Accounts(data)
    with ExitStack() as held:
        try:
            with file_errors(data):
                held.enter_context(locked(data))
        except InUse as error:
            raise InUse(
                f"{data}: the server of an earlier Turnyard still runs on this folder, and could not read it "
                "once it is upgraded; use that release's command, or stop the server, `turnyard backup` the "
                "folder and start it again with this release"
            ) from error
        return Accounts(data)


def start_new_database(data: Path) -> int:
    """Replace a lost database by one that keeps strangers from the logs' names. Return how many there are."""
    if not _has_lost_its_database(data):
        raise BadInput(f"{data}: {FILE_NAME} is not missing; to give it up, move it out of the folder first")
    with locked(data):
        logs, names = LogFolder(Disk(), data), set[str]()
        for match in logs.match_ids():
            with suppress(BadInput):  # The index names it.
                names.update(
                    name for name in MatchLog(logs.read(match) or b"").opening.names if not is_house(name)
                )
        for suffix in ("-wal", "-shm"):  # SQLite would play these over the new file.
            (data / (FILE_NAME + suffix)).unlink(missing_ok=True)
        with closing((accounts := Accounts(data)).database):
            accounts.reserve(sorted(names))
    return len(names)


def _has_lost_its_database(data: Path) -> bool:
    database = data / FILE_NAME
    if database.exists() and database.stat().st_size:
        return False
    return bool(LogFolder(Disk(), data).match_ids() or Disk().names(data / "notes"))
