"""What a visitor shows to be a team or a trusted spectator: a header for programs, a cookie for browsers."""

import base64
import hmac
from typing import NamedTuple

from starlette.requests import HTTPConnection

TEAM_COOKIE, SPECTATOR_COOKIE = "turnyard-team", "turnyard-spectator"


class Claim(NamedTuple):
    name: str
    token: str

    def encoded(self) -> str:
        """As in HTTP's Basic scheme."""
        return base64.b64encode(f"{self.name}:{self.token}".encode()).decode()


def claim_of(visitor: HTTPConnection) -> Claim | None:
    shown = _authorization(visitor, "basic") or visitor.cookies.get(TEAM_COOKIE, "")
    try:
        name, _, token = base64.b64decode(shown).decode().rpartition(":")  # Only a name may hold a colon.
    except ValueError:
        return None
    return Claim(name, token) if name else None


def is_spectator(visitor: HTTPConnection, token: str | None) -> bool:
    return is_token(_authorization(visitor, "bearer") or visitor.cookies.get(SPECTATOR_COOKIE, ""), token)


def is_token(shown: str, token: str | None) -> bool:
    return token is not None and hmac.compare_digest(shown.encode(errors="replace"), token.encode())


def _authorization(visitor: HTTPConnection, scheme: str) -> str:
    given, _, value = visitor.headers.get("authorization", "").partition(" ")
    return value.strip() if given.lower() == scheme else ""
