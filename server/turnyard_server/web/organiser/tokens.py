"""Issues and revokes teams' tokens. These are no decisions, so they go to the server's log."""

from collections.abc import Sequence

import structlog
from starlette.exceptions import HTTPException
from starlette.responses import Response

from turnyard_protocol.messages import name_key
from turnyard_rules.compression import expand
from turnyard_rules.errors import BadInput, error_context, quoted
from turnyard_rules.text import decode_text
from turnyard_server.labels import checked_name
from turnyard_server.store.files import TEXT_BYTES_MAX
from turnyard_server.store.spreadsheets import read_teams
from turnyard_server.store.team_tokens import distinct_names, issuing_tokens, revoke_tokens, token_sheet
from turnyard_server.web.organiser.visit import Question, Visit, url
from turnyard_server.web.responses import attachment

TEAMS_AT_ONCE_MAX = 10_000

logger = structlog.get_logger()


def issue(visit: Visit) -> Response:
    """A name is never deleted, so the list is first shown as it was read."""

    def act() -> Response:
        if checked := visit.typed_lines("checked"):
            return _issue(
                visit, distinct_names(map(checked_name, checked)), replace=bool(visit.typed("replace"))
            )
        return _preview(visit)

    return visit.submit("issue", act)


def reissue(visit: Visit) -> Response:
    name = visit.team()
    consequence = "Any token that it has stops working at once. The new one is shown only once."
    question = Question(
        "Issue a new token", f"to {name}", consequence, url("team", team=name), takes_reason=False, grave=True
    )
    return visit.submit("question", lambda: _issue(visit, [name], replace=True), question=question)


def revoke(visit: Visit) -> Response:
    def act() -> str:
        revoke_tokens(visit.store.accounts, [name])
        logger.info("token revoked", name=name, address=visit.request.scope["client"][0])
        return f"Revoked the token of {name}."

    name = visit.team()
    consequence = (
        "The token never works again. The name stays taken, and you can issue a new token for it. "
        "A bot that the team has uploaded plays on; a ban stops that."
    )
    way_back = url("team", team=name)
    return visit.confirm(
        Question("Revoke", f"the token of {name}", consequence, way_back, takes_reason=False, grave=True), act
    )


def download(visit: Visit) -> Response:
    """The server keeps no token, so the page that shows them sends them back to be made into a file."""
    if not (lines := visit.typed_lines("tokens")):
        raise HTTPException(404, "Tokens can be downloaded only from the page that shows them.")
    tokens = {name: token for token, _, name in (line.partition(" ") for line in lines)}
    return attachment(token_sheet(tokens), "tokens.csv", "text/csv")


def _preview(visit: Visit) -> Response:
    names, source = _read_names(visit)
    if len(names) > TEAMS_AT_ONCE_MAX:
        raise BadInput(f"the list has {len(names):,} teams; split it into lists of {TEAMS_AT_ONCE_MAX:,}")
    visit.store.accounts.check_names(names)
    known = {name_key(team.name): team.token_status for team in visit.store.accounts.teams()}
    by_status: dict[str, list[str]] = {"new": [], "revoked": [], "claimed": [], "issued": []}
    for name in names:
        by_status[known.get(name_key(name), "new")].append(name)
    return visit.show("issue_preview", names=names, source=source, by_status=by_status)


def _read_names(visit: Visit) -> tuple[list[str], str | None]:
    """Return the teams, and where in a list they were found."""
    if name := visit.typed("name"):
        return [checked_name(name)], None
    for file in visit.form.files[:1]:
        with error_context(quoted(file.name)):
            # A browser does not keep a chosen file, so after a mistake its text stands in the form.
            visit.form.fields["list"] = decode_text(expand(file.content, TEXT_BYTES_MAX))
    if not visit.typed("list"):
        raise BadInput("paste a list of teams, or choose a file")
    listed = read_teams(visit.form.fields["list"], visit.typed("column") or None)
    return distinct_names(listed.names), listed.source


def _issue(visit: Visit, names: Sequence[str], *, replace: bool) -> Response:
    with issuing_tokens(visit.store.accounts, names, replace=replace) as tokens:
        issued = tokens
    for name in issued:
        logger.info("token issued", name=name, address=visit.request.scope["client"][0])
    return visit.show("tokens", tokens=issued, kept=len(names) - len(issued))
