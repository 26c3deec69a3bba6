"""The contest's front page: what it is, how to enter, who leads and what is on."""

from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import Response

from turnyard_server.contest.deadlines import deadline_report
from turnyard_server.contest.queries import Contest
from turnyard_server.contest.standings import Standing, ranked
from turnyard_server.starter.kits import KITS, Kit
from turnyard_server.store.accounts import is_house
from turnyard_server.submissions.service import Submissions
from turnyard_server.web.contest.pages import contest_page
from turnyard_server.web.introduction import Introduction
from turnyard_server.web.join_line import JoinDetails
from turnyard_server.web.proxies import is_forwarded
from turnyard_server.web.rule_pages import manual_page

LEADERS_SHOWN, TOURNAMENTS_SHOWN, MATCHES_SHOWN = 5, 2, 3


@dataclass(frozen=True)
class FrontPage:
    """With several games, `?play=GAME` chooses one. `?game=` belongs to the list of matches."""

    introduction: Introduction
    joining: JoinDetails
    submissions: Submissions | None

    def kits(self) -> list[Kit]:
        """List those that a team can use. Only the event loop may ask the runners."""
        toolchains = self.submissions.runners.toolchains() if self.submissions else []
        offered = {toolchain.language for toolchain in toolchains}
        return [kit for kit in KITS if kit.title in offered] or list(KITS)

    def render(self, kits: list[Kit], team: str | None, contest: Contest, request: Request) -> Response:
        policy = self.joining.policy
        plan = policy.plans.get(request.query_params.get("play", "")) or next(iter(policy.plans.values()))
        game, state = plan.game, contest.state()
        rows = contest.standings(game.name, None, None).rows
        teams = [row for row in rows if isinstance(row, Standing) and not is_house(row.team)]
        leaders = ranked(teams, [-row.rank for row in teams])[:LEADERS_SHOWN]
        latest = [name for name in reversed(state.tournaments) if not state.tournaments[name].cancelled]
        site_url = str(request.base_url).rstrip("/")
        return contest_page(
            contest,
            request,
            "front.html",
            text=self.introduction.text(),
            policy=policy,
            game=game,
            comes_with_turnyard=manual_page(game.name) is not None,
            kits=kits,
            team=team,
            deadline=deadline_report(state, team),
            join_line=self.joining.site_line(site_url, "my-bot", game.name, pinned=False)
            if is_forwarded(request.scope)
            else self.joining.line("my-bot", game.name),
            leaders=leaders,
            tournaments=[contest.progress(name) for name in latest[:TOURNAMENTS_SHOWN]],
            running=request.state.running[:MATCHES_SHOWN],
            playing=len(request.state.running),
        )
