"""Copies a data folder into one zip file while its server runs, and back into a new folder."""

import re
import shutil
import sqlite3
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeAlias

from turnyard_protocol.model import Model, to_json
from turnyard_rules.errors import BadInput, Damaged, Unsupported
from turnyard_server.store.accounts import FILE_NAME
from turnyard_server.store.data_folder import database_as_stored
from turnyard_server.store.database import Database, explained
from turnyard_server.store.disk import Disk
from turnyard_server.store.files import file_errors, replacing
from turnyard_server.store.lock import LOCK_NAME, locked
from turnyard_server.store.log_folder import LogFolder

FORMAT_VERSION = 1
ABOUT = "backup.json"
FILE_BYTES_MAX = 2**31

File: TypeAlias = tuple[str, bytes]
"""A path inside the data folder, and its content."""

_FOLDERS = ("logs", "notes", "damaged", "submissions")
_KEPT = re.compile(rf"(({'|'.join(_FOLDERS)})/[^/\\:.][^/\\:]*|[\w.-]+\.pem)")
_NOT_CONTENT = {LOCK_NAME, "lost+found"}
UNZIP_FAILURES = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


class _BackupHeader(Model):
    turnyard_backup: int


class Restored(NamedTuple):
    """What a restored data folder holds."""

    matches: int
    unfinished: list[str]
    """The ids of the matches that were running when the backup was made."""


def back_up(data: Path, database: Database, target: Path) -> int:
    """Write the backup whole or not at all, for its owner alone to read. Return how many logs it has."""
    counts: Counter[str] = Counter()
    with file_errors(target), replacing(target, private=True) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(ABOUT, to_json(_BackupHeader(turnyard_backup=FORMAT_VERSION), newline=True))
        for name, content in files_of(Disk(), data, database):
            packing = zipfile.ZIP_STORED if name.endswith((".zst", ".zip")) else zipfile.ZIP_DEFLATED
            archive.writestr(name, content, packing)
            counts[name.partition("/")[0]] += 1
    return counts["logs"]


def is_backup(path: Path) -> bool:
    with suppress(*UNZIP_FAILURES), zipfile.ZipFile(path) as archive:
        return ABOUT in archive.namelist()
    return False


def files_of(disk: Disk, data: Path, database: Database) -> Iterator[File]:
    """Yield all that a backup holds. However a server goes on meanwhile, the files belong together."""
    logs = LogFolder(disk, data)
    # In this order, the database knows every team and tournament of the logs, and each log is at least as
    # far as the decisions about it.
    matches = sorted(logs.match_ids())
    try:
        image = database.image()
    except sqlite3.Error as error:
        raise explained(error, f"{data}: its database") from error
    yield FILE_NAME, image
    for match in matches:
        with file_errors(logs.path / match):
            found = logs.read_with_name(match)
        if found:
            yield f"logs/{found[0]}", found[1]
    # An upload's files are written before the database names them, so those of its image are all here.
    for name in _kept_names(disk, data, _FOLDERS[1:]):
        with file_errors(data / name), suppress(FileNotFoundError):
            yield name, disk.read(data / name)


def restore(source: Path, data: Path) -> Restored:
    """Fill a new or empty folder from a backup or a copied data folder. A failure leaves it empty."""
    with file_errors(data):
        if data.exists() and {path.name for path in data.iterdir()} - _NOT_CONTENT:
            raise BadInput("this folder is not empty; move it aside, or restore into another")
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(data), _emptied_on_failure(data):
        write_files(Disk(), data, _from_folder(source) if source.is_dir() else _from_zip(source))
        if not _has_sound_database(data):
            raise Damaged(f"{source}: its {FILE_NAME} is damaged; try an earlier backup")
        logs = LogFolder(Disk(), data)
        unfinished = [match.created.match for match, _ in logs.recover()]
        return Restored(len(logs.match_ids()), unfinished)


def write_files(disk: Disk, data: Path, files: Iterable[File]) -> None:
    """Write and sync the files. The database comes last, so that no server starts on half a folder."""
    database = b""
    for folder in _FOLDERS:
        disk.make_folder(data / folder)
    for name, content in files:
        if name == FILE_NAME:
            database = content
        else:
            disk.write(data / name, 0, content, private=name.endswith((".pem", ".zip")))
    for folder in _FOLDERS:
        disk.sync_folder(data / folder)
    disk.write(draft := data / f"{FILE_NAME}.tmp", 0, database)
    disk.move(draft, data / FILE_NAME)
    disk.sync_folder(data)


def _has_sound_database(data: Path) -> bool:
    if not (data / FILE_NAME).stat().st_size:
        return False
    try:
        with closing(database_as_stored(data)) as database:
            return database.is_sound()
    except Damaged:
        return False


def _kept_names(disk: Disk, data: Path, folders: Iterable[str]) -> list[str]:
    inside = (f"{folder}/{name}" for folder in folders for name in disk.names(data / folder))
    return [name for name in (*disk.names(data), *inside) if _KEPT.fullmatch(name)]


def _from_zip(path: Path) -> Iterator[File]:
    with file_errors(path):
        try:
            with zipfile.ZipFile(path) as archive:
                yield from _unzipped(archive)
        except UNZIP_FAILURES as error:
            raise Damaged("this is not a whole backup; copy it again, or name another") from error


def _unzipped(archive: zipfile.ZipFile) -> Iterator[File]:
    members = {member.filename.replace("\\", "/"): member for member in archive.infolist()}
    # Unzipped and zipped again, everything has moved into a folder.
    roots = (name.removesuffix(FILE_NAME) for name in members if PurePosixPath(name).name == FILE_NAME)
    if (root := min(roots, key=len, default=None)) is None or root + ABOUT not in members:
        raise BadInput("`turnyard backup` did not write this; if it holds a data folder, unzip it first")
    if any(member.file_size > FILE_BYTES_MAX for member in members.values()):
        raise BadInput("it holds a larger file than any server writes")
    with archive.open(members[root + ABOUT]) as about:
        if _BackupHeader.model_validate_json(about.read(1000)).turnyard_backup != FORMAT_VERSION:
            raise Unsupported("a later Turnyard made this backup; upgrade to restore it")
    for path, member in members.items():
        name = path.removeprefix(root)
        if path.startswith(root) and (name == FILE_NAME or _KEPT.fullmatch(name)):
            yield name, archive.read(member)


def _from_folder(folder: Path) -> Iterator[File]:
    with file_errors(folder):
        if not (folder / FILE_NAME).is_file() or not (folder / FILE_NAME).stat().st_size:
            raise BadInput(f"it has no {FILE_NAME}, so it is no copy of a data folder")
        # SQLite keeps the latest commits in a second file, and needs to write in order to read it.
        with TemporaryDirectory() as scratch:
            for name in {FILE_NAME, f"{FILE_NAME}-wal"} & set(Disk().names(folder)):
                shutil.copyfile(folder / name, Path(scratch, name))
            try:
                with closing(sqlite3.connect(Path(scratch, FILE_NAME))) as copy:
                    copy.execute("PRAGMA user_version")
                    yield FILE_NAME, copy.serialize()
            except sqlite3.Error as error:
                raise Damaged(f"its {FILE_NAME} is damaged; try an earlier backup") from error
    for name in _kept_names(Disk(), folder, _FOLDERS):
        with file_errors(folder / name):
            yield name, (folder / name).read_bytes()


@contextmanager
def _emptied_on_failure(data: Path) -> Iterator[None]:
    try:
        yield
    except BaseException:
        for path in (path for path in data.iterdir() if path.name not in _NOT_CONTENT):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        raise
