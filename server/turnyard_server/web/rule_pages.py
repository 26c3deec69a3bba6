"""Each game's rules, with the seats, the clock and the settings under which this server plays it."""

from functools import cache
from pathlib import Path

from markupsafe import Markup
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from turnyard_protocol.model import to_json
from turnyard_protocol.schema import schema_text
from turnyard_rules.errors import quoted, spell_counts
from turnyard_rules.game import AnyGame
from turnyard_rules.match.creation import MatchPlan
from turnyard_rules.registry import family_of, game_names, load_game
from turnyard_server.hosting.policy import Policy
from turnyard_server.starter.game_guide import game_guide
from turnyard_server.web import markdown
from turnyard_server.web.limits import ThreadQueue
from turnyard_server.web.responses import render

_IN_A_WHEEL = Path(__file__).parents[2] / "turnyard_docs" / "games"
_IN_A_CHECKOUT = Path(__file__).parents[3] / "docs" / "games"


class RulePages:
    """They serve any game that is hosted or installed, so that teams need no copy of the manual."""

    def __init__(self, policy: Policy) -> None:
        self._policy, self._queue = policy, ThreadQueue()

    def routes(self) -> list[BaseRoute]:
        return [
            Route("/rules", self._games),
            Route("/rules/{game}", self._rules),
            Route("/rules/{game}/schema.json", self._schema),
        ]

    async def _games(self, request: Request) -> Response:
        if len(plans := self._policy.plans) == 1:
            return RedirectResponse(f"/rules/{next(iter(plans))}")
        return render(request, "games.html", policy=self._policy, spell_counts=spell_counts)

    async def _rules(self, request: Request) -> Response:
        return await self._queue.run(lambda: self._rules_page(request))

    async def _schema(self, request: Request) -> Response:
        def schema() -> str:
            game = self._game(request)
            return schema_text(game.title, game.dialect)

        return Response(await self._queue.run(schema), media_type="application/json")

    def _rules_page(self, request: Request) -> Response:
        game = self._game(request)
        plan = self._policy.plans.get(game.name)
        return render(
            request,
            "rules.html",
            game=game,
            text=_html(game),
            plan=plan,
            seats=spell_counts(self._policy.sizes_for(game.name)),
            settings=_changed_settings(plan) if plan else {},
        )

    def _game(self, request: Request) -> AnyGame:
        if (name := request.path_params["game"]) in self._policy.plans:
            return self._policy.plans[name].game
        if name not in game_names():
            raise HTTPException(404, f"This server has no page of rules for {quoted(name)}.")
        return load_game(name)


@cache
def manual_page(game: str) -> Path | None:
    """A family's games share one page, and a game from another package has none."""
    folder = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else _IN_A_CHECKOUT
    pages = {path.stem: path for path in folder.glob("*.md")}
    return pages.get(game) or pages.get(family_of(game) or "")


@cache
def rules_markdown(game: AnyGame) -> str:
    page = manual_page(game.name)
    return page.read_text(encoding="utf-8") if page else game_guide(game)


@cache
def _html(game: AnyGame) -> Markup:
    tokens = markdown.parse(rules_markdown(game))[markdown.BLOCK_TOKENS :]  # The page has its own heading.
    for part in (part for token in tokens for part in token.children or ()):
        # The site does not serve the rest of the manual.
        if part.type == "link_open" and not str(part.attrs["href"]).startswith(("#", "/", "http", "mailto:")):
            del part.attrs["href"]
    return markdown.html_of(tokens)


def _changed_settings(plan: MatchPlan) -> dict[str, str]:
    """Return as JSON each setting that the organiser has changed, unless the game keeps it secret."""
    usual = dict(plan.game.settings_model())
    return {
        name: to_json(value).decode()
        for name, value in plan.scenario.settings
        if value != usual[name] and name not in plan.game.secret_settings
    }
