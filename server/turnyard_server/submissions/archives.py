"""A bot's files as a zip: packed from a folder, read from an upload, and unpacked for a runner.

A canonical archive holds plain files under safe names, in order, with no times and no permissions.
"""

import hashlib
import io
import os
import posixpath
import re
import shutil
import stat
import unicodedata
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pathspec import GitIgnoreSpec

from turnyard_rules.errors import BadInput, quoted
from turnyard_runtime.tokens import token_folder
from turnyard_server.lab.bot_files import is_league
from turnyard_server.store.files import file_errors, read_text
from turnyard_server.submissions.settings import SubmissionSettings

MIB = 2**20
NAME_BYTES_MAX, PATH_BYTES_MAX, DEPTH_MAX = 255, 1024, 64
SCRIPT_BYTES_MAX = MIB
ENTRIES_PER_FILE = 4  # A zip also lists folders, and what is left out.
VERSION_CHARS = 12

_CLUTTER = frozenset(
    {
        *(".git", ".hg", ".svn", ".idea", ".vs", ".vscode"),
        *("__MACOSX", ".DS_Store", "Icon\r", "Thumbs.db", "desktop.ini"),
        *("__pycache__", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"),
        *(".gradle", ".tox", ".venv", "tokens.csv"),
        *("turnyard-logs", "turnyard-data"),
    }
)
_MARKS_OF_ENVIRONMENTS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
_OTHER_ARCHIVES = {
    rb"Rar!": "a rar archive",
    rb"7z\xbc\xaf": "a 7z archive",
    rb"\x1f\x8b|BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar": "a tar archive or a compressed file",
}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # Flags of a zip's entry.
_ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


class Source(NamedTuple):
    """An upload as it is stored."""

    archive: bytes
    sha256: str
    """The same files give the same hash, however they were zipped."""

    @property
    def version(self) -> str:
        return self.sha256[:VERSION_CHARS]


class Member(NamedTuple):
    """A file that is to go into an archive."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]


def pack_folder(folder: Path, settings: SubmissionSettings) -> bytes:
    """Zip a bot's folder, without what git ignores, environments, caches, logs and tokens."""
    with file_errors(folder):
        if folder.is_file():
            raise BadInput("this is a file; name the folder that holds the bot")
        named = (file_member(path.relative_to(folder).as_posix(), path) for path in bot_files(folder))
        members = within_limits(named, settings)
        if not members:
            raise BadInput("it has no files, or only those that git ignores")
        archive = write_archive(members)
        _check_upload_size(archive, settings, _largest(members))
        return archive


def bot_files(folder: Path) -> Iterator[Path]:
    """Yield the files that `pack_folder` takes."""
    real = folder.resolve(strict=True)
    return (folder / path.relative_to(real) for path in _walk(real, _ignore_rules_above(real), {real}))


def read_upload(upload: bytes, settings: SubmissionSettings) -> Source:
    """Make a canonical archive of a zip from anywhere, or raise `BadInput`."""
    _check_upload_size(upload, settings)
    if not upload.startswith(b"PK"):
        raise BadInput(_why_no_zip(upload))
    try:
        with ZipFile(_BoundedListing(upload, settings.files)) as zipped:
            members = within_limits(_members_of(zipped, len(upload)), settings)
            if not members:
                raise BadInput("the zip has no files; zip the folder that holds the bot")
            archive = write_archive(_mended(member) for member in members)
    except _ZIP_ERRORS as error:
        raise BadInput("the zip is damaged or cut short; make it again") from error
    return Source(archive, hash_of_files(archive))


def unpack(archive: bytes, folder: Path) -> None:
    """Write out a canonical archive. Every file may be run, since zips so often lose that permission."""
    folder.mkdir(parents=True, exist_ok=True)
    with ZipFile(io.BytesIO(archive)) as zipped:
        for entry in zipped.infolist():
            Path(zipped.extract(entry, folder)).chmod(0o755)  # It makes no links, and stays in the folder.


def within_limits(members: Iterable[Member], settings: SubmissionSettings) -> list[Member]:
    """Return them in order, or raise `BadInput` as soon as they are too many or too large."""
    taken, size = list[Member](), 0
    for member in members:
        _check_name(member.name)
        taken.append(member)
        size += member.size
        if len(taken) > settings.files:
            raise _too_many_files(settings.files)
        if size > settings.unpacked_mib * MIB:
            raise BadInput(f"the files take more than {settings.unpacked_mib} MiB{_largest(taken)}")
    return sorted(taken, key=lambda member: member.name)


def write_archive(members: Iterable[Member]) -> bytes:
    with io.BytesIO() as archive:
        with ZipFile(archive, "w") as zipped:
            for member in members:
                entry = ZipInfo(member.name)
                entry.compress_type, entry.file_size = ZIP_DEFLATED, member.size
                with member.open() as source, zipped.open(entry, "w") as target:
                    shutil.copyfileobj(source, target)
        return archive.getvalue()


def file_member(name: str, path: Path) -> Member:
    return Member(_readable_name(os.fsencode(name)), path.stat().st_size, lambda: path.open("rb"))


# An author's folder

_IgnoreRules = Sequence[tuple[Path, GitIgnoreSpec]]
"""Each with the folder that its patterns start from. Later ones win."""


def _walk(folder: Path, rules: _IgnoreRules, above: set[Path]) -> Iterator[Path]:
    """Follow links, since the server takes none. `above` holds the folders that would make a loop."""
    rules = [*rules, *_ignore_rules(folder, folder / ".gitignore")]
    for path in sorted(folder.iterdir()):
        if _is_clutter(path.name) or _is_ignored(path, rules):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and (real := path.resolve()) not in above and not _is_private(real):
            yield from _walk(path, rules, {*above, real})


def _is_private(folder: Path) -> bool:
    is_environment = any((folder / mark).exists() for mark in _MARKS_OF_ENVIRONMENTS)
    return is_environment or is_league(folder) or folder == token_folder().resolve()


def _ignore_rules(base: Path, file: Path) -> _IgnoreRules:
    if not file.is_file() or not file.stat().st_size:
        return []
    spec = GitIgnoreSpec([])
    with file_errors(file):
        for line in read_text(file).splitlines():
            with suppress(ValueError, re.error):  # Git passes over a line that is no pattern.
                spec += GitIgnoreSpec.from_lines([line])
    return [(base, spec)]


def _ignore_rules_above(folder: Path) -> _IgnoreRules:
    """Return the rules of the repository that holds the folder, unless they ignore all of it."""
    if (root := next((path for path in (folder, *folder.parents) if (path / ".git").exists()), None)) is None:
        return []
    rules = [*_ignore_rules(root, root / ".git" / "info" / "exclude")]
    for parent in reversed(folder.parents):
        if parent.is_relative_to(root):
            rules += _ignore_rules(parent, parent / ".gitignore")
    return [] if folder != root and _is_ignored(folder, rules) else rules


def _is_ignored(path: Path, rules: _IgnoreRules) -> bool:
    ending = "/" if path.is_dir() else ""
    verdicts = (spec.check_file(path.relative_to(base).as_posix() + ending) for base, spec in reversed(rules))
    return next((verdict.include for verdict in verdicts if verdict.include is not None), False)


# An upload


class _BoundedListing(io.BytesIO):
    """Refuses a zip's list of entries as it is read, before `ZipFile` makes an object of each."""

    def __init__(self, upload: bytes, files_max: int) -> None:
        super().__init__(upload)
        self._files_max = files_max

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        if data.startswith(b"PK\1\2") and data.count(b"PK\1\2") > self._files_max * ENTRIES_PER_FILE:
            raise _too_many_files(self._files_max)
        return data


def _why_no_zip(upload: bytes) -> str:
    if not upload:
        return "the upload is empty; zip the folder that holds the bot"
    for start, kind in _OTHER_ARCHIVES.items():
        if re.match(start, upload, re.DOTALL):
            return f"this is {kind}; unpack it, and make a zip of the bot's folder"
    return "this is not a zip; put the bot in a folder, even if it is one file, and zip that"


def _members_of(zipped: ZipFile, upload_size: int) -> Iterator[Member]:
    if sum(entry.compress_size for entry in zipped.infolist()) > upload_size:
        raise BadZipFile("its entries overlap")
    named = [(name, entry) for entry in zipped.infolist() if (name := _name_of(entry))]
    named = [(name, entry) for name, entry in named if not any(map(_is_clutter, name.split("/")))]
    environments = {_environment_marked_by(name) for name, _ in named}
    named = [(name, entry) for name, entry in named if environments.isdisjoint(_folders_of(name))]
    _check_distinct([name for name, _ in named])
    top = _shared_folder_length([name for name, _ in named])
    for name, entry in named:
        _check_entry(name, entry)
        yield Member(name[top:], entry.file_size, partial(zipped.open, entry))


def _shared_folder_length(names: Sequence[str]) -> int:
    shared = posixpath.commonpath([posixpath.dirname(name) for name in names] or [""])
    return len(shared) + 1 if shared else 0


def _name_of(entry: ZipInfo) -> str | None:
    """Return a file's name with / between its parts, and None for a folder."""
    name = entry.orig_filename
    name = _readable_name(name.encode("utf-8" if entry.flag_bits & _UTF8_NAME else "cp437"))
    name = name.replace("\\", "/")
    if re.match(r"/.|[A-Za-z]:/", name, re.DOTALL) or ".." in name.split("/"):
        raise BadInput(f"the zip has the path {quoted(name, 100)}, which leads out of its folder")
    _check_name(name)
    is_folder = name.endswith("/") or stat.S_ISDIR(entry.external_attr >> 16)
    return None if is_folder else "/".join(PurePosixPath(name).parts)


def _readable_name(name: bytes) -> str:
    """Most tools write UTF-8, whether or not they say so. macOS parts letters from their accents."""
    try:
        return unicodedata.normalize("NFC", name.decode())
    except UnicodeDecodeError:
        return name.decode("cp437")


def _environment_marked_by(name: str) -> str | None:
    parts = name.split("/")
    return next(("/".join(parts[:i]) for i, part in enumerate(parts) if part in _MARKS_OF_ENVIRONMENTS), None)


def _folders_of(name: str) -> Iterator[str]:
    return (name[: slash.start()] for slash in re.finditer("/", name))


def _check_distinct(names: Collection[str]) -> None:
    # With this order, whatever lies in a folder comes straight after a file of the folder's name.
    ordered = sorted(name + "/" for name in names)
    for name, following in pairwise(ordered):
        if following.startswith(name):
            raise BadInput(f"the zip has {quoted(name[:-1], 100)} twice; make it again from the folder")


def _check_entry(name: str, entry: ZipInfo) -> None:
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise BadInput(f"{quoted(name, 100)} is a link; put the file itself in the zip")
    if entry.flag_bits & _ENCRYPTED:
        raise BadInput("the zip has a password; make it again without one")
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # `ZipFile` expands the others without bound.
        raise BadInput("the zip has an unusual compression; make it again with the usual one, Deflate")


def _mended(member: Member) -> Member:
    """Undo what a Windows editor does to a script, and the byte-order mark that javac refuses."""
    if member.size > SCRIPT_BYTES_MAX:
        return member
    with member.open() as file:
        content = file.read(SCRIPT_BYTES_MAX)
    text, name = content.removeprefix(BOM_UTF8), PurePosixPath(member.name)
    is_script = text.startswith(b"#!") or name.suffix in (".sh", ".mk") or name.name.lower() == "makefile"
    if is_script and b"\0" not in text:
        content = text.replace(b"\r\n", b"\n")
    elif name.suffix == ".java":
        content = text
    return Member(member.name, len(content), partial(io.BytesIO, content))


def hash_of_files(archive: bytes) -> str:
    """Hash the files, not the zip, whose bytes depend on the version of zlib."""
    whole = hashlib.sha256()
    with ZipFile(io.BytesIO(archive)) as zipped:
        for entry in zipped.infolist():
            whole.update(f"{entry.filename}\0{entry.file_size}\0".encode())
            with zipped.open(entry) as file:
                while chunk := file.read(MIB):
                    whole.update(chunk)
    return whole.hexdigest()


# Both


def _is_clutter(name: str) -> bool:
    return name in _CLUTTER or name.startswith("._")


def _check_name(name: str) -> None:
    path = name.encode(errors="replace")
    parts = path.split(b"/")
    if len(path) > PATH_BYTES_MAX or len(parts) > DEPTH_MAX or max(map(len, parts)) > NAME_BYTES_MAX:
        raise BadInput(f"the path {quoted(name, 100)} is too long; shorten it")
    if b"\0" in path:
        raise BadInput(f"no file can be called {quoted(name, 100)}; rename it")


def _check_upload_size(upload: bytes, settings: SubmissionSettings, advice: str = "") -> None:
    if len(upload) > settings.upload_mib * MIB:
        raise BadInput(f"the zip is larger than {settings.upload_mib} MiB{advice}")


def _too_many_files(most: int) -> BadInput:
    return BadInput(f"there are more than {most} files; leave out those that the bot does not need")


def _largest(members: Sequence[Member]) -> str:
    largest = max(members, key=lambda member: member.size)
    return f"; the largest file is {quoted(largest.name, 100)}, with {largest.size / MIB:.1f} MiB"
