"""Finds names that a reader would take for one another, or for nothing, by Unicode TS 39."""

import re
import unicodedata
from collections.abc import Hashable
from functools import cache

import regex

from turnyard_protocol.messages import name_key

# Hangul fillers, the empty Braille cell, the object placeholder and the null notehead.
_BLANK = re.compile("[\u115f\u1160\u3164\uffa0\u2800\ufffc\U0001d159]")
_LEFT_TO_RIGHT = "\u200e"  # Unicode's list has this mark around letters that run the other way.
_IGNORED = regex.compile(r"\p{Default_Ignorable_Code_Point}")
# The same accent twice, or a dot above that hides in an i, a j or an l.
_HIDDEN_ACCENT = regex.compile(
    r"(\p{Mn})\p{Mn}*\1|[\p{Soft_Dotted}l\u0131\u0237][^\p{ccc=0}\p{ccc=Above}]*\u0307"
)


def invisible_part(name: str) -> str | None:
    """Say what a reader could not see of the name, if anything."""
    if blank := _BLANK.search(name):
        return f"it has a character that looks like nothing (U+{ord(blank[0]):04X})"
    if all(unicodedata.category(char)[0] in "MZ" for char in _skeleton(name)):
        return "it has no visible character"
    if _HIDDEN_ACCENT.search(_decomposed(name)):
        return "it has an accent that is hidden behind another"
    return None


def appearances(name: str) -> list[Hashable]:
    """Return keys, of which two names share one if they look alike in either letter case.

    TS 39 has I, l and 1 look alike. Folding case as well would add L, and make Team L a copy of Team I and
    Team 1. So the first key leaves L as it is, and the second leaves the digits.
    """
    folded_after = "L".join(_skeleton(part.casefold()) for part in _skeleton(name).split("L"))
    parts = re.split("([0-9])", name_key(name))
    folded_before = tuple(part if part.isdigit() else _skeleton(part) for part in parts)
    return [" ".join(folded_after.split()), folded_before]


def seems_to_start_with(name: str, prefix: str) -> bool:
    spellings = (_skeleton(name).casefold(), name_key(name))
    return any(_skeleton(spelling).lstrip().startswith(_skeleton(prefix)) for spelling in spellings)


def _skeleton(text: str) -> str:
    return _decomposed(_IGNORED.sub("", _decomposed(text)).translate(_prototypes()))


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text)


@cache
def _prototypes() -> dict[int, str]:
    """Return what each character stands for. The library lists each pair both ways, and is slow to load."""
    from confusable_homoglyphs.confusables import confusables_data

    alike = {
        text.strip(_LEFT_TO_RIGHT): [other["c"].strip(_LEFT_TO_RIGHT) for other in others]
        for text, others in confusables_data.items()
    }
    table = {
        ord(char): other
        for char, (other, *more) in alike.items()
        if len(char) == 1 and not more and (len(other) > 1 or len(alike[other]) > 1 or other < char)
    }
    return {code: _decomposed(text).translate(table) for code, text in table.items()}
