"""`turnyard organiser ...`: who may use the organiser's page. It works while the server runs."""

from cyclopts import App

from turnyard_rules.errors import BadInput
from turnyard_server.cli.data_folder import USUAL_FOLDER, DataFolder
from turnyard_server.cli.flags import Flag
from turnyard_server.cli.text import say
from turnyard_server.store.organiser_token import OrganiserToken

app = App(
    name="organiser",
    help="Issue the token of the organiser's page, /organiser on the site, or shut the page.\n\n"
    "Example: `turnyard organiser token --config contest.toml`",
)


@app.command(sort_key=0)
def token(*, replace: Flag = False, folder: DataFolder = USUAL_FOLDER) -> None:
    """Print a new token for the organiser's page. It cannot be shown again.

    Example: `turnyard organiser token --config contest.toml`

    Parameters
    ----------
    replace
        Replace the token that was issued before, and sign out everyone who has used it.
    """
    with folder.store(create=True, indexed=False) as store:
        organiser = OrganiserToken(store.accounts.database)
        if (replacing := organiser.exists()) and not replace:
            raise BadInput("the page has a token, which cannot be shown again; --replace issues a new one")
        print(organiser.issue(), flush=True)
    say(f"This token opens /organiser on the server in {folder.settings().data.absolute()}. Save it now.")
    if replacing:
        say("The old one has stopped working, and everyone is signed out.")


@app.command(sort_key=1)
def shut(*, folder: DataFolder = USUAL_FOLDER) -> None:
    """Void the token and sign everyone out. The page stays shut until a new token is issued.

    Example: `turnyard organiser shut --config contest.toml`
    """
    with folder.store(indexed=False) as store:
        OrganiserToken(store.accounts.database).revoke()
    print("The organiser's page is shut.")
