"""The starter kits as zips, for those who have only a browser."""

import io
from functools import cache, partial
from zipfile import ZIP_DEFLATED, ZipFile

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from turnyard_protocol.schema import schema_text
from turnyard_rules.game import AnyGame
from turnyard_server.hosting.policy import Policy
from turnyard_server.starter.kits import KITS, Kit
from turnyard_server.web.limits import ThreadQueue
from turnyard_server.web.responses import attachment
from turnyard_server.web.rule_pages import rules_markdown


def starter_route(policy: Policy, *, takes_uploads: bool) -> BaseRoute:
    queue = ThreadQueue()

    async def download(request: Request) -> Response:
        game, language = request.path_params["game"], request.path_params["language"]
        kit = next((kit for kit in KITS if kit.name == language), None)
        if kit is None or game not in policy.plans:
            raise HTTPException(404, "There is no such starter bot.")
        packed = await queue.run(partial(_starter_zip, policy.plans[game].game, kit, takes_uploads))
        return attachment(packed, f"{game}-{language}.zip")

    return Route("/starters/{game}/{language}", download)


@cache
def _starter_zip(game: AnyGame, kit: Kit, takes_uploads: bool) -> bytes:
    documents = {
        "README.md": _readme(game, kit, takes_uploads),
        "RULES.md": rules_markdown(game),
        "schema.json": schema_text(game.title, game.dialect),
    }
    with ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, text in (kit.files(game) | documents).items():
            # Its reader may not have Turnyard.
            archive.writestr(f"my-bot/{name}", text.replace(f"`turnyard schema {game.name}`", "schema.json"))
    return packed.getvalue()


def _readme(game: AnyGame, kit: Kit, takes_uploads: bool) -> str:
    """The kit's own has commands with this machine's paths."""
    entering = (
        "Change it, zip this folder, and upload the zip on your team's page. That page also shows why "
        "a build failed, and under Output what your bot printed in each match."
        if takes_uploads
        else "Change it, and enter it with the `turnyard connect` line on the contest's site."
    )
    opponents = " ".join(["."] * (game.seat_counts[0] - 1))
    return (
        f"# A bot for {game.title} in {kit.title}\n\nThe strategy is in `{kit.bot_file}`. {entering}\n\n"
        "RULES.md has the rules and what a bot is sent, and schema.json describes every message.\n\n"
        f"{kit.debugging} Only your team sees what the bot prints, and its marks.\n\n"
        f"To play it against itself at home, install Turnyard and run "
        f"`turnyard play {game.name} . {opponents}` here. {kit.needs}\n"
    )
