"""Reads a team's or a spectator's token from a request: from a header, or else from a cookie."""

import base64
import hmac
from typing import NamedTuple

from starlette.requests import HTTPConnection
from starlette.responses import Response

TEAM_COOKIE, SPECTATOR_COOKIE = "turnyard-team", "turnyard-spectator"
ORGANISER_COOKIE = "turnyard-organiser"
COOKIE_S = 30 * 24 * 3600


class Credentials(NamedTuple):
    """A team's name and token as a visitor sent them, not yet checked."""

    name: str
    token: str

    def encoded(self) -> str:
        """As in HTTP's Basic scheme."""
        return base64.b64encode(f"{self.name}:{self.token}".encode()).decode()


def credentials_of(visitor: HTTPConnection) -> Credentials | None:
    sent = _authorization(visitor, "basic") or visitor.cookies.get(TEAM_COOKIE, "")
    try:
        name, _, token = base64.b64decode(sent).decode().rpartition(":")  # Only a name may hold a colon.
    except ValueError:
        return None
    return Credentials(name, token) if name else None


def set_cookie(visitor: HTTPConnection, response: Response, cookie: str, value: str) -> None:
    secure = visitor.url.scheme == "https"
    response.set_cookie(cookie, value, COOKIE_S, secure=secure, httponly=True, samesite="lax")


def is_spectator(visitor: HTTPConnection, token: str | None) -> bool:
    return is_token(_authorization(visitor, "bearer") or visitor.cookies.get(SPECTATOR_COOKIE, ""), token)


def is_token(sent: str, token: str | None) -> bool:
    return token is not None and hmac.compare_digest(sent.encode(errors="replace"), token.encode())


def _authorization(visitor: HTTPConnection, scheme: str) -> str:
    given, _, value = visitor.headers.get("authorization", "").partition(" ")
    return value.strip() if given.lower() == scheme else ""
