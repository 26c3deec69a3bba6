"""Issues and revokes teams' tokens, for the commands and the organiser's page alike."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from turnyard_protocol.messages import name_key
from turnyard_server.store.accounts import Accounts
from turnyard_server.store.spreadsheets import csv_bytes


def distinct_names(names: Iterable[str]) -> list[str]:
    """Return each team once, however often and in whatever letter case it is listed."""
    return list({name_key(name): name for name in names}.values())


@contextmanager
def issuing_tokens(accounts: Accounts, names: Sequence[str], *, replace: bool) -> Iterator[dict[str, str]]:
    """Yield the new tokens by name. They are stored only if the block ends without an error."""
    with accounts.issuing(names, replace=replace) as tokens:
        yield {name: token for name, token in zip(names, tokens, strict=True) if token}


def revoke_tokens(accounts: Accounts, names: Sequence[str]) -> None:
    """Raises `BadInput`, and revokes none, if a name is no team's."""
    accounts.revoke(accounts.spellings(names))


def token_sheet(tokens: Mapping[str, str]) -> bytes:
    return csv_bytes([("team", "token"), *tokens.items()])
