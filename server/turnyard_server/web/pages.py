"""HTML from templates. Every value is escaped, so a name is always text."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

_HERE = Path(__file__).parent

TEMPLATES = Environment(
    loader=FileSystemLoader([_HERE / "templates", _HERE / "contest" / "templates"]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters["utc"] = lambda unix_ms: datetime.fromtimestamp(unix_ms // 1000, UTC)


def render(request: Request, template: str, *, status_code: int = 200, **context: Any) -> HTMLResponse:
    """Fill in a template, which may extend `base.html`. It blocks, so render a long page in a thread."""
    hosted = getattr(request.app.state, "hosted", True)
    page = TEMPLATES.get_template(template).render(request=request, hosted=hosted, **context)
    return HTMLResponse(page, status_code)
