"""Pages from templates, JSON, error pages and security headers. Templates escape every value."""

from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from turnyard_protocol.model import to_json
from turnyard_rules.errors import BadInput
from turnyard_server.web.credentials import TEAM_COOKIE
from turnyard_server.wording import datetime_of

_HERE = Path(__file__).parent

TEMPLATES = Environment(
    loader=FileSystemLoader(
        [_HERE / package / "templates" for package in ("", "contest", "team", "organiser")]
    ),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters["utc"] = datetime_of
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "frame-src 'self'; frame-ancestors 'self'; form-action 'self'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",  # Answers depend on who asks, and scripts on the version.
}
_ERROR_HEADINGS = {
    401: "Sign in first",
    403: "Not to be seen yet",
    404: "Nothing here",
    422: "This file cannot be shown",
}


def json_response(value: object, status_code: int = 200) -> Response:
    return Response(to_json(value), status_code, media_type="application/json")


def attachment(data: bytes | str, file_name: str, media_type: str = "application/octet-stream") -> Response:
    disposition = f'attachment; filename="{quote(file_name)}"'
    return Response(data, headers={"Content-Disposition": disposition}, media_type=media_type)


def sentence(error: BadInput) -> str:
    """Word an error, which is written to follow `turnyard:` on a command line, for a page."""
    text = str(error)[:1].upper() + str(error)[1:]
    return text if text.endswith((".", "?")) else f"{text}."


def render(request: Request, template: str, status_code: int = 200, **context: Any) -> HTMLResponse:
    """Fill in a template, which may extend `base.html`. It blocks, so render a long page in a thread."""
    page = TEMPLATES.get_template(template).render(
        request=request,
        hosted=request.app.state.hosted,
        takes_uploads=request.app.state.takes_uploads,
        has_front_page=request.app.state.has_front_page,
        site_title=request.app.state.title,
        sign_in_url=_sign_in_url(request),
        sign_in_label="Your account" if TEAM_COOKIE in request.cookies else "Sign in",
        **context,
    )
    return HTMLResponse(page, status_code)


def _sign_in_url(request: Request) -> str:
    """Return the address of a sign-in page that leads back to this one."""
    path, query = request.scope["raw_path"], request.scope["query_string"]
    if path == b"/sign-in":
        return "/sign-in"
    return "/sign-in?" + urlencode({"next": path + b"?" + query if query else path}, safe="/")


def with_security_headers(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, send_guarded)

    return guarded


async def error_response(request: Request, error: Exception) -> Response:
    """Turn an `HTTPException` or a `BadInput` into JSON for the API, or else into a page."""
    refusal = error if isinstance(error, HTTPException) else HTTPException(422, str(error))
    status, reason = refusal.status_code, refusal.detail.encode(errors="replace").decode()
    if request.url.path.startswith("/api/"):
        response = json_response({"error": reason}, status)
    else:
        heading = _ERROR_HEADINGS.get(status, "That did not work")
        response = render(request, "refusal.html", status, heading=heading, reason=reason, status=status)
    response.headers.update(refusal.headers or {})
    return response
