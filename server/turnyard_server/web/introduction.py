"""The title and the text with which an organiser introduces a contest."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

import structlog
from markupsafe import Markup

from turnyard_rules.errors import BadInput, parameter
from turnyard_server.store.files import file_errors, read_text
from turnyard_server.web import markdown

TEXT_BYTES_MAX = 2**20
TITLE_LENGTH_MAX = 100
_LINE_MARKS = re.compile(r"(?m)^[-#*+>|:.\d \xa0]+")

logger = structlog.get_logger()


class Text(NamedTuple):
    lead: Markup
    """The opening paragraph, which goes under the title. It is empty if the text opens with anything else."""
    rest: Markup


class Introduction:
    """Without a title, the text's opening heading is the title. A file is read again when it changes."""

    def __init__(self, title: str | None = None, text: str | None = None, file: Path | None = None) -> None:
        if text and file:
            raise BadInput(f"give {parameter('text')} or {parameter('text_file')}, not both")
        self.title = " ".join((title or "").split()) or None
        if len(self.title or "") > TITLE_LENGTH_MAX:
            raise BadInput(f"{parameter('title')} may have at most {TITLE_LENGTH_MAX} characters")
        self._file, self._changed_ns = file, _changed_ns(file)
        self._text = self._read(file) if file else self._parse(text or "")
        self.is_given = bool(self.title or text or file)

    def text(self) -> Text:
        """This blocks. If the file can no longer be read, that is logged and the old text stays."""
        if self._file and (changed_ns := _changed_ns(self._file)) != self._changed_ns:
            self._changed_ns = changed_ns
            try:
                self._text = self._read(self._file)
            except BadInput as error:
                logger.warning("the front page keeps its old text", cause=str(error))
        return self._text

    def _read(self, file: Path) -> Text:
        with file_errors(file):
            text = read_text(file, TEXT_BYTES_MAX)
            if text.lstrip().lower().startswith(("{\\rtf", "%pdf-", "<!doctype html", "<html")):
                raise BadInput("this is a formatted document; save it as plain text or Markdown")
            return self._parse(text)

    def _parse(self, text: str) -> Text:
        # A pasted no-break space looks like a space, but would turn a heading or a list into plain text.
        text = _LINE_MARKS.sub(lambda marks: marks[0].replace("\xa0", " "), text)
        tokens = markdown.parse(textwrap.dedent(text))  # Markdown takes indented lines for code.
        if heading := markdown.opening_heading(tokens):
            self.title = self.title or heading[:TITLE_LENGTH_MAX]
            if heading.casefold() == self.title.casefold():
                del tokens[: markdown.BLOCK_TOKENS]
        end = markdown.BLOCK_TOKENS if tokens and tokens[0].type == "paragraph_open" else 0
        return Text(markdown.html_of(tokens[:end]), markdown.html_of(tokens[end:]))


def _changed_ns(file: Path | None) -> int | None:
    try:
        return file.stat().st_mtime_ns if file else None
    except OSError:
        return None
