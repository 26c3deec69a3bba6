"""The frozen versions for the organiser: as a spreadsheet, and with all their sources as one zip."""

import io
import re
import shutil
from collections.abc import Iterator, Sequence
from zipfile import ZIP_DEFLATED, ZipFile

from turnyard_rules.errors import Damaged, error_context
from turnyard_server.contest.bundle import ZipBuffer
from turnyard_server.contest.freeze import Entry
from turnyard_server.store.backup import UNZIP_FAILURES
from turnyard_server.store.files import file_errors
from turnyard_server.store.spreadsheets import csv_bytes, version_cell
from turnyard_server.submissions.archives import hash_of_files
from turnyard_server.submissions.versions import VersionStore
from turnyard_server.wording import moment_text

HEADINGS = ("team", "game", "status", "version", "chosen", "source_sha256", "build_sha256")


def frozen_csv(entries: Sequence[Entry]) -> bytes:
    return csv_bytes([HEADINGS, *map(_row_of, entries)])


def _row_of(entry: Entry) -> tuple[str, ...]:
    chosen = None if entry.chosen_ms is None else moment_text(entry.chosen_ms)
    cells = entry._asdict() | {"chosen": chosen, "version": version_cell(entry.version)}
    return tuple(cells[heading] or "" for heading in HEADINGS)


def pack_sources(uploads: VersionStore, entries: Sequence[Entry]) -> Iterator[bytes]:
    """Yield a zip in pieces: `versions.csv`, and a folder for each source, which is checked by its hash."""
    folders = [_folder_name(number, entry) for number, entry in enumerate(entries, start=1)]
    rows = [(*_row_of(entry), folder) for entry, folder in zip(entries, folders, strict=True)]
    with ZipFile(buffer := ZipBuffer(), "w", ZIP_DEFLATED) as packed:
        packed.writestr("versions.csv", csv_bytes([(*HEADINGS, "folder"), *rows]))
        for entry, folder in zip(entries, folders, strict=True):
            if folder:
                with ZipFile(io.BytesIO(_checked_source(uploads, entry))) as source:
                    for name in source.namelist():
                        with source.open(name) as file, packed.open(f"{folder}/{name}", "w") as copy:
                            shutil.copyfileobj(file, copy)
                yield buffer.drain()
    yield buffer.drain()


def _folder_name(number: int, entry: Entry) -> str:
    """Return nothing if it has no source. The number keeps apart names that differ only in punctuation."""
    if entry.status == "lost" or entry.version is None:
        return ""
    return "-".join((f"{number:03}", re.sub(r"\W+", "_", entry.team), entry.game))


def _checked_source(uploads: VersionStore, entry: Entry) -> bytes:
    version = uploads.get(entry.team, entry.game, entry.version or "")
    with error_context(entry.team), file_errors(uploads.source_path(version)):
        archive = uploads.read(version, "source")
        try:
            is_sound = hash_of_files(archive) == entry.source_sha256
        except UNZIP_FAILURES:
            is_sound = False
        if not is_sound:
            raise Damaged("these are not the files that were uploaded; take the zip from a backup")
    return archive
