"""The contest's lines of numbers, which its protocol and our map files share."""

import numpy as np

from turnyard_protocol.tables import Table
from turnyard_rules.classic import spaced


def board_line(owner: Table, strength: Table) -> bytes:
    """Write the owners as runs of `count owner`, and then every strength."""
    owners = owner.ravel()
    lasts = np.concatenate(((owners[1:] != owners[:-1]).nonzero()[0], [len(owners) - 1]))
    runs = np.empty((len(lasts), 2), dtype=np.intp)
    runs[0, 0], runs[1:, 0], runs[:, 1] = lasts[0] + 1, lasts[1:] - lasts[:-1], owners[lasts]
    return b"%b %b \n" % (spaced(runs.ravel()), spaced(strength.ravel()))


def map_lines(production: Table, owner: Table, strength: Table) -> bytes:
    """Write the size, the productions and the board line."""
    height, width = production.shape
    return b"%d %d \n%b \n%b" % (width, height, spaced(production.ravel()), board_line(owner, strength))
