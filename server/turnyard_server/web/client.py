"""A client for the API of a Turnyard site."""

import io
import ssl
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import httpx
from pydantic import ValidationError

from turnyard_protocol.limits import Positive
from turnyard_protocol.messages import printable
from turnyard_protocol.model import Model
from turnyard_rules.errors import BadInput, Refused, Unreachable, parameter, quoted
from turnyard_rules.match.chapters import LOG_BYTES_MAX
from turnyard_runtime.dialling import Endpoint, Site, fingerprint_of
from turnyard_runtime.players.process_tree import join_command
from turnyard_runtime.tokens import TokenFile, check_token
from turnyard_server.store.files import file_errors

Reply = TypeVar("Reply", bound=Model)

TIMEOUT_S = 60  # For connecting, and for each read or write.
UNPACKING_S = 600  # For the reply to an upload, which may wait behind others.
REASON_CHARS_MAX = 500


class Unavailable(Refused):
    """The site has no such thing, or may not show it yet."""


class Busy(Refused):
    """The site, or the proxy before it, cannot answer at present."""


class _NotASite(BadInput):
    def __init__(self) -> None:
        super().__init__("this is not a Turnyard site; give the address that `serve` printed as Site")


class UploadLimits(Model):
    upload_mib: Positive
    unpacked_mib: Positive
    files: Positive


class ServerInfo(Model):
    bot_port: int
    bot_host: str | None = None
    team: str | None
    games: Sequence[str] = ()
    uploads: UploadLimits | None = None


class _Refusal(Model):
    error: str


class SiteClient:
    """Sends blocking requests to one site, each on a new connection.

    It follows no redirect and uses no proxy, so a token goes only to the address that was given.
    A request raises `Unreachable` if no complete reply arrives, and `Refused` if the reply is an error.
    """

    def __init__(
        self, url: str, *, tls: bool = False, fingerprint: str | None = None, authority: Path | None = None
    ) -> None:
        self.site = Site.parse(url, tls=tls, fingerprint=fingerprint, authority=authority)
        self.endpoint = self.site.endpoint
        self.credentials: tuple[str, str] | None = None
        """A team's name and token, sent with every request."""
        if self.endpoint.tls and self.endpoint.fingerprint:
            _pin_certificate(self.endpoint.tls, self.endpoint.fingerprint)

    @property
    def url(self) -> str:
        return str(self.site)

    def sign_in(self, name: str, token: str | None = None) -> bool:
        """Act as a team, by default with the token that `connect` saved. Return False if there is none."""
        saved = TokenFile(self.token_address(self.server_info()), name)
        if (token := token or saved.read()) is None:
            return False
        self.credentials = name, check_token(token)
        if self.server_info().team is None:
            raise Refused(f"the token is not that of {name}; give the right one with {parameter('token')}")
        return True

    def claim(self, name: str, token: str | None, notify: Callable[[str], None]) -> None:
        """Act as a team as `connect` would: take the name if it is free, and remember the token.

        A token is never carried to or from the join line's host if that is another, since any site could
        name any host. `notify` is then told how the user can do it.
        """
        server = self.server_info()
        address = self.token_address(server)
        joined = str(Endpoint(server.bot_host or self.endpoint.host, server.bot_port))
        saved, saved_by_connect = TokenFile(address, name), TokenFile(joined, name)
        with file_errors(saved.path):
            is_new = saved.read() is None
            self.credentials = name, token or saved.read_or_create()
            try:
                self.request("/api/team", b"")
            except Unavailable:
                if not token and saved_by_connect.read() not in (None, saved.read()):
                    notify(f"If this site is {joined}, {_token_command(joined, name)} prints your token.")
                raise
            if token:  # Only now, so that a typo never replaces a good token.
                saved.write(token)
            elif is_new and saved_by_connect.read() != saved.read():
                command = _token_command(self.url if self.site.prefix else address, name)
                notify(f"To connect to {joined}, use the token from {command}.")

    def request_json(self, path: str, model: type[Reply], body: bytes | None = None) -> Reply:
        try:
            return model.model_validate_json(self.request(path, body))
        except ValidationError as error:
            raise _NotASite from error

    def request(self, path: str, body: bytes | None = None) -> bytes:
        """GET the path, or POST the body to it."""
        content = bytearray()
        headers = {"Accept-Encoding": "identity"}  # A compressed reply could expand past the limit.
        if body:  # With it, an upload counts against a deadline from its start.
            headers["Content-Digest"] = f"sha-256=:{b64encode(sha256(body).digest()).decode()}:"
        try:
            with httpx.stream(
                "GET" if body is None else "POST",
                self.url + path,
                content=None if body is None else io.BytesIO(body),  # A file is sent in small pieces.
                auth=self.credentials,
                headers=headers,
                verify=self.endpoint.tls or False,  # Plain HTTP need not load the system's certificates.
                timeout=httpx.Timeout(TIMEOUT_S, read=UNPACKING_S if body else TIMEOUT_S),
                trust_env=False,
            ) as response:
                for chunk in response.iter_raw():
                    content += chunk
                    if len(content) > LOG_BYTES_MAX:
                        raise BadInput("the site's reply is larger than any log; check the address")
        except httpx.RemoteProtocolError as error:
            raise Unreachable(
                "the reply was cut short or is not HTTP; give the site's address, not the port for bots"
            ) from error
        except (httpx.TransportError, httpx.InvalidURL, UnicodeError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                remedy = f"use the join line's {parameter('fingerprint')}, or {parameter('ca')}"
                raise BadInput(f"the site's certificate is not trusted; {remedy}") from error
            raise Unreachable(f"the site cannot be reached ({error}); check the address") from error
        if not response.is_success:
            raise _refusal(response.status_code, bytes(content))
        return bytes(content)

    def server_info(self) -> ServerInfo:
        """Also settles whether the address's path is a proxy's prefix, or only one of the site's pages."""
        try:
            return self.request_json("/api/server", ServerInfo)
        except (Unavailable, _NotASite) as error:
            if not self.site.prefix:
                raise _NotASite from error
        self.site = replace(self.site, prefix="")
        return self.server_info()

    def token_address(self, server: ServerInfo) -> str:
        """Return what a token for this server is saved under, which `connect` to its port for bots shares."""
        # Only the port is taken from the site, so that it cannot ask for another host's token.
        return f"{replace(self.endpoint, port=server.bot_port)}{self.site.prefix}"


def _token_command(address: str, name: str) -> str:
    return f"`{join_command(['turnyard', 'token', address, '--name', name])}`"


def _refusal(status: int, content: bytes) -> Refused:
    kind = Unavailable if status in (403, 404, 422) else Busy if status in (502, 503, 504) else Refused
    try:
        return kind(printable(_Refusal.model_validate_json(content).error[:REASON_CHARS_MAX]))
    except ValidationError:
        if status == 413:
            return kind("the proxy before this site takes no file this large; tell the organiser")
        return kind(f"the site answered {status}: {quoted(content, 200)}")


def _pin_certificate(context: ssl.SSLContext, fingerprint: str) -> None:
    """Check the fingerprint as part of every handshake, so that nothing is sent to another server."""

    class PinnedSocket(ssl.SSLSocket):
        def do_handshake(self, block: bool = False) -> None:
            super().do_handshake(block)
            if fingerprint_of(self.getpeercert(binary_form=True) or b"") != fingerprint:
                self.close()
                raise BadInput("the site's certificate has another fingerprint; copy it from the join line")

    context.sslsocket_class = PinnedSocket
