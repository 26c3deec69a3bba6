"""Reads requests that change something, and refuses those that another site's page has sent."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from email import message_from_bytes
from email.policy import HTTP
from typing import NamedTuple
from urllib.parse import parse_qsl

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from turnyard_server.web.origins import is_same_origin

FORM_BYTES_MAX = 4096


class SentFile(NamedTuple):
    name: str
    """As the visitor's machine has it, so it is not safe as a path."""
    content: bytes


@dataclass(frozen=True)
class Form:
    fields: dict[str, str] = field(default_factory=dict)
    files: list[SentFile] = field(default_factory=list)


def check_same_origin(request: Request) -> None:
    if not is_same_origin(request):
        raise HTTPException(
            400, "Use the form on this site's own page. A proxy must pass on the Host header."
        )


async def read_body(request: Request, take: Callable[[bytes], Awaitable[None]]) -> None:
    try:
        async with aclosing(request.stream()) as pieces:
            async for piece in pieces:
                await take(piece)
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut short.") from None


async def read_form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await read_form_bytes(request, FORM_BYTES_MAX)).decode(errors="replace")))


async def read_form_bytes(request: Request, bytes_max: int) -> bytes:
    check_same_origin(request)
    body = bytearray()

    async def take(piece: bytes) -> None:
        body.extend(piece)
        if len(body) > bytes_max:
            raise HTTPException(413, "That is too long for this form.")

    await read_body(request, take)
    return bytes(body)


def parse_form(content_type: str, body: bytes) -> Form:
    """Parse a form that may hold files. A large one takes a while, so call this in a thread."""
    form = Form()
    if not content_type.startswith("multipart/form-data"):
        form.fields.update(parse_qsl(body.decode(errors="replace")))
        return form
    message = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body, policy=HTTP)
    for part in message.iter_parts():
        name = str(part.get_param("name", "", "content-disposition"))
        content, file_name = part.get_payload(decode=True), part.get_filename()
        if not isinstance(content, bytes):
            raise HTTPException(400, "That is not a form as a browser sends it.")
        if file_name:
            form.files.append(SentFile(file_name, content))
        elif file_name is None:
            form.fields[name] = content.decode(errors="replace")
    return form
