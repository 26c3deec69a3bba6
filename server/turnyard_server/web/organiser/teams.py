"""The list of teams, each team's page, and bans."""

from collections.abc import Callable

from starlette.responses import Response
from trio import from_thread

from turnyard_protocol.messages import name_key
from turnyard_server.contest.actions import set_ban
from turnyard_server.contest.deadlines import deadline_report
from turnyard_server.contest.standings import Standing, standing_of
from turnyard_server.store.accounts import Team
from turnyard_server.store.summary import Query
from turnyard_server.submissions.version_search import teams_whose_latest_failed
from turnyard_server.web.organiser.grades import team_grade
from turnyard_server.web.organiser.status import teams_with_a_bot
from turnyard_server.web.organiser.visit import Question, Visit, url

LATEST_SHOWN = 10


def team_list(visit: Visit) -> Response:
    everyone, text = visit.store.accounts.teams(), name_key(visit.asked("q"))
    found = [team for team in everyone if text in name_key(team.name)]
    groups = {label: list(filter(belongs, found)) for label, belongs in _groups(visit).items()}
    chosen = visit.asked("show") if visit.asked("show") in groups else "All"
    page, submissions = visit.page_of(groups[chosen]), visit.server.submissions
    names = [team.name for team in page["rows"]]
    return visit.show(
        "teams",
        **page,
        groups={label: len(teams) for label, teams in groups.items()},
        chosen=chosen,
        versions={name: submissions.versions.of_team(name) if submissions else [] for name in names},
        ratings={name: _ratings(visit, name) for name in names},
    )


def team_page(visit: Visit) -> Response:
    name, submissions = visit.team(), visit.server.submissions
    records, played = visit.store.index.find(Query(name=name, limit=LATEST_SHOWN))
    return visit.show(
        "team",
        team=next(team for team in visit.store.accounts.teams() if team.name == name),
        ratings=_ratings(visit, name),
        deadline=deadline_report(visit.store.decisions.state(), name) if submissions else None,
        versions=submissions.versions.of_team(name) if submissions else [],
        grade=team_grade(visit, name),
        latest_shown=LATEST_SHOWN,
        records=records,
        played=played,
    )


def ban(visit: Visit) -> Response:
    name = visit.team()
    consequence = (
        "It is kept out of new matches and out of all standings, until you lift the ban. "
        "Its past matches stay in the others' ladder ratings."
    )
    return visit.confirm(
        Question("Ban", name, consequence, url("team", team=name), grave=True),
        lambda: f"Banned {set_ban(visit.store, 'ban', name, visit.reason)}.",
    )


def unban(visit: Visit) -> Response:
    name = visit.team()
    return visit.confirm(
        Question("Unban", name, "It may play again, and has its rating back.", url("team", team=name)),
        lambda: f"{set_ban(visit.store, 'unban', name, visit.reason)} may play again.",
    )


def _groups(visit: Visit) -> dict[str, Callable[[Team], bool]]:
    """Return the list's filters by their labels."""
    state = visit.store.decisions.state()
    groups: dict[str, Callable[[Team], bool]] = {"All": lambda _: True}
    if submissions := visit.server.submissions:
        with_a_bot = from_thread.run_sync(teams_with_a_bot, submissions)
        failed = teams_whose_latest_failed(visit.store.accounts.database)
        groups["No bot"] = lambda team: name_key(team.name) not in with_a_bot
        groups["Latest failed"] = lambda team: name_key(team.name) in failed
    return groups | {"Revoked": lambda team: team.revoked, "Banned": lambda team: state.is_banned(team.name)}


def _ratings(visit: Visit, name: str) -> dict[str, Standing]:
    """Return how the team stands on each ladder where it has played, by game."""
    ratings = {}
    for game in visit.server.director.host.policy.plans:
        with visit.store.index.ladder(game) as ladder:
            if latest := ladder.latest(name_key(name)):
                ratings[game] = standing_of(latest)
    return ratings
