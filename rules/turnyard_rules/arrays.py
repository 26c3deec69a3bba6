"""What several games do with arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Mask: TypeAlias = NDArray[np.bool_]


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Return a view that cannot be written to, for a bot in our own process."""
    shown = array.view()
    shown.setflags(write=False)
    return shown


def sum_by_seat(owners: NDArray[Any], seats: int, amounts: NDArray[Any] | None = None) -> NDArray[np.int64]:
    """Count each seat's things, or add up their amounts. Owner 0 is nobody, and owner n is seat n - 1."""
    weights = None if amounts is None else amounts.ravel()
    return np.bincount(owners.ravel(), weights, minlength=seats + 1)[1:].astype(np.int64)
