"""`turnyard backup` and `turnyard restore`."""

from contextlib import closing
from pathlib import Path

from turnyard_rules.errors import BadInput
from turnyard_server.cli.data_folder import USUAL_FOLDER, DataFolder
from turnyard_server.cli.text import printable
from turnyard_server.hosting.logging_setup import configure_logging
from turnyard_server.store import backup as backups
from turnyard_server.store.data_folder import database_as_stored
from turnyard_server.wording import counted


def backup(file: Path, /, *, folder: DataFolder = USUAL_FOLDER) -> None:
    """Copy a server's data folder into one file, even while the server runs.

    Example: `turnyard backup /backup/turnyard.zip --config contest.toml`

    Parameters
    ----------
    file
        The zip file to write, which only you can read. An earlier backup there is replaced.
    """
    data = folder.settings().data
    if file.is_file() and file.stat().st_size and not backups.is_backup(file):
        raise BadInput(f"{file}: it exists and is not a backup; name another file")
    with closing(database_as_stored(data)) as database:
        matches = backups.back_up(data, database, file)
    print(printable(f"Wrote {file}, with the teams, the decisions and {counted(matches, 'match')}."))


def restore(file: Path, /, *, folder: DataFolder = USUAL_FOLDER) -> None:
    """Unpack a backup into a new or empty data folder.

    Example: `turnyard restore /backup/turnyard.zip --data restored`

    Parameters
    ----------
    file
        What `turnyard backup` wrote, or a folder that holds a copy of a data folder.
    """
    configure_logging()  # For any log that is set aside.
    data = folder.settings().data
    restored = backups.restore(file, data)
    print(printable(f"Restored the teams, the decisions and {counted(restored.matches, 'match')} to {data}."))
    if restored.unfinished:
        print("These were running at the time, and go on when the server starts:")
        print(*(f"  {match}" for match in restored.unfinished), sep="\n")
        print(
            f"If their bots have moved on, let them end and then use {folder.command('contest', 'replay')}."
        )
