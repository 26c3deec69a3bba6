"""The frozen versions for the organiser: as a spreadsheet, and with all their sources as one zip."""

import io
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from turnyard_server.contest.bundle import ZipBuffer
from turnyard_server.contest.freeze import Entry
from turnyard_server.store.backup import UNZIP_FAILURES
from turnyard_server.store.spreadsheets import csv_bytes, version_cell
from turnyard_server.submissions.archives import hash_of_files
from turnyard_server.submissions.versions import VersionStore
from turnyard_server.wording import moment_text

HEADINGS = ("team", "game", "status", "version", "chosen", "source_sha256", "build_sha256")
MISSING_FILE = "000-MISSING.txt"  # So that it is listed before the teams' folders.


class MissingSource(NamedTuple):
    team: str
    game: str
    cause: str

    def __str__(self) -> str:
        return f"The source of {self.team} for {self.game} is missing: {self.cause}."


def frozen_csv(entries: Sequence[Entry]) -> bytes:
    return csv_bytes([HEADINGS, *map(_row_of, entries)])


def _row_of(entry: Entry) -> tuple[str, ...]:
    chosen = None if entry.chosen_ms is None else moment_text(entry.chosen_ms)
    cells = entry._asdict() | {"chosen": chosen, "version": version_cell(entry.version)}
    return tuple(cells[heading] or "" for heading in HEADINGS)


def pack_sources(
    uploads: VersionStore, entries: Sequence[Entry], note_missing: Callable[[MissingSource], None]
) -> Iterator[bytes]:
    """Yield a zip in pieces: a folder for each source, which is checked by its hash, and `versions.csv`.

    A source that cannot be had is left out, passed to `note_missing`, and named in a file at the zip's top.
    """
    rows, missing = [], []
    with ZipFile(buffer := ZipBuffer(), "w", ZIP_DEFLATED) as packed:
        for number, entry in enumerate(entries, start=1):
            if isinstance(source := _checked_source(uploads, entry), MissingSource):
                note_missing(source)
                missing.append(source)
                rows.append((*_row_of(entry), "", source.cause))
            else:
                _copy_files(source, packed, folder := _folder_name(number, entry))
                rows.append((*_row_of(entry), folder, ""))
                yield buffer.drain()
        packed.writestr("versions.csv", csv_bytes([(*HEADINGS, "folder", "missing"), *rows]))
        if missing:
            packed.writestr(MISSING_FILE, "".join(f"{one}\n" for one in missing))
    yield buffer.drain()


def _folder_name(number: int, entry: Entry) -> str:
    """The number keeps apart names that differ only in punctuation."""
    return "-".join((f"{number:03}", re.sub(r"\W+", "_", entry.team), entry.game))


def _checked_source(uploads: VersionStore, entry: Entry) -> bytes | MissingSource:
    missing = partial(MissingSource, entry.team, entry.game)
    if entry.version is None:
        return missing("it is still being stored; try again in a moment")
    if (version := uploads.find(entry.team, entry.game, entry.version)) is None:
        return missing("the team has deleted it")
    try:
        archive = uploads.read(version, "source")
    except OSError as error:
        return missing(f"its file cannot be read ({error.strerror}); take it from a backup")
    with suppress(*UNZIP_FAILURES):
        if hash_of_files(archive) == (entry.source_sha256 or version.source_hash):
            return archive
    return missing("its file is damaged; take it from a backup")


def _copy_files(archive: bytes, packed: ZipFile, folder: str) -> None:
    with ZipFile(io.BytesIO(archive)) as source:
        for name in source.namelist():
            with source.open(name) as file, packed.open(f"{folder}/{name}", "w") as copy:
                shutil.copyfileobj(file, copy)
