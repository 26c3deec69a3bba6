"""Markdown as safe HTML: raw HTML stays text, and a link leads only to a page or a mailbox."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

BLOCK_TOKENS = 3
"""A paragraph or a heading has an opening, its words and a closing."""
_LINK_SCHEMES = ("http", "https", "mailto")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802 - The library's name.
        scheme = re.match(r"([^/?#]*):", url)
        return scheme is None or scheme[1].lower() in _LINK_SCHEMES


_MARKDOWN = _Markdown("commonmark", {"html": False}).enable(["table", "strikethrough"])


def parse(text: str) -> list[Token]:
    """Parse a text that goes below a page's own `h1`, in a form that the Content-Security-Policy allows."""
    tokens = _MARKDOWN.parse(text)
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            token.attrSet("id", re.sub(r"[^\w -]", "", following.content.lower()).replace(" ", "-"))
        if token.attrs.pop("style", None) == "text-align:right":  # A column's alignment.
            token.attrSet("class", "number")
    for token in tokens:
        if token.tag == "h1":
            token.tag = "h2"
        if token.children:
            token.children = [part for child in token.children for part in _without_image(child)]
    return tokens


def opening_heading(tokens: list[Token]) -> str | None:
    """Return the words of the top-level heading with which a text begins, if it does."""
    if tokens and tokens[0].type == "heading_open" and tokens[0].markup in ("#", "="):
        return " ".join("".join(part.content for part in tokens[1].children or ()).split())
    return None


def html_of(tokens: list[Token]) -> Markup:
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _without_image(token: Token) -> list[Token]:
    """The site loads nothing from other sites, so an image becomes a link to it."""
    if token.type != "image":
        return [token]
    source = str(token.attrGet("src"))
    label = Token("text", "", 0, content=token.content or source)
    return [Token("link_open", "a", 1, attrs={"href": source}), label, Token("link_close", "a", -1)]
