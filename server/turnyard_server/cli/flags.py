"""Kinds of option that several commands have."""

from typing import Annotated

from cyclopts import Parameter

Flag = Annotated[bool, Parameter(show_default=False)]
JsonFlag = Annotated[bool, Parameter(name="--json", show_default=False)]
Repeatable = Annotated[tuple[str, ...], Parameter(consume_multiple=False, show_default=False)]
