"""Distances on the plane, computed as the contest's engine computed them."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Points: TypeAlias = NDArray[np.float64]
"""One row of x and y for each point."""


def distances(these: Points, those: Points) -> NDArray[np.float64]:
    # Not `hypot`, which rounds differently, and differently on each platform.
    dx, dy = these[:, :1] - those[:, 0], these[:, 1:] - those[:, 1]
    lengths: NDArray[np.float64] = np.sqrt(dx * dx + dy * dy)
    return lengths


def trips_between(points: Points) -> NDArray[np.int32]:
    """Return the turns that a fleet takes, by source and destination."""
    return np.ceil(distances(points, points)).astype(np.int32)
