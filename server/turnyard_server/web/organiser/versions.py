"""What the teams have uploaded: the list, and each version's build log and source."""

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from turnyard_server.submissions.version_search import BUILD_RESULTS, find_versions
from turnyard_server.submissions.versions import BotVersion
from turnyard_server.web.organiser.visit import PAGE_ROWS, Visit


def version_list(visit: Visit) -> Response:
    versions = visit.uploads.versions
    if visit.asked("team"):
        return visit.show("versions", team=visit.team(), **visit.page_of(versions.of_team(visit.team())))
    result = visit.asked("result") if visit.asked("result") in BUILD_RESULTS else ""
    keys, total = find_versions(
        visit.store.accounts.database, visit.asked("q"), result, visit.offset, PAGE_ROWS
    )
    rows = [versions.get(*key) for key in keys]
    return visit.show("versions", team=None, rows=rows, total=total, results=BUILD_RESULTS, result=result)


def version_page(visit: Visit) -> Response:
    version = _version(visit)
    return visit.show("version", version=version, log=visit.uploads.versions.log_of(version))


def source(visit: Visit) -> Response:
    version = _version(visit)
    if not (path := visit.uploads.versions.source_path(version)).is_file():
        raise HTTPException(404, "This version's file is lost from the data folder.")
    plain_name = "".join(letter if letter.isalnum() else "-" for letter in version.name)
    file_name = f"{plain_name}-{version.version}.zip"
    return FileResponse(path, filename=file_name, media_type="application/octet-stream")


def _version(visit: Visit) -> BotVersion:
    return visit.uploads.versions.get(visit.team(), visit.asked("game"), visit.asked("version"))
