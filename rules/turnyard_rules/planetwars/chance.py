"""What is left to luck in a turn."""

from typing import Annotated

from turnyard_protocol.limits import ORDERS_MAX
from turnyard_protocol.model import ClosedModel
from turnyard_protocol.tables import Rows, Table
from turnyard_rules.planetwars.maps import PLANETS_MAX


class Chance(ClosedModel):
    """The sequence in which the contest's engine happened to list a turn's new fleets.

    It decides nothing, but bots can see it. Only a replay supplies one.
    """

    launch_order: Annotated[Table, Rows("source", "destination", low=0, high=PLANETS_MAX, most=ORDERS_MAX)]
    """The fleets launched in this turn that are still flying after it."""
