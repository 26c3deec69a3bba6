"""Grids whose edges wrap. Arrays are indexed by row and then column, that is by y and then x."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

UNREACHABLE = 2**30


def gap(a: Any, b: Any, side: int) -> Any:
    """Return the distance along one axis, the short way round. Takes numbers or arrays."""
    return abs((a - b + side // 2) % side - side // 2)


def walking_distances(
    sources: NDArray[np.bool_], walkable: NDArray[np.bool_], most: int = UNREACHABLE
) -> NDArray[np.int32]:
    """Count the steps to each square from the nearest source; `UNREACHABLE` beyond `most` steps."""
    rows, cols = sources.shape
    distances = np.where(sources, 0, UNREACHABLE).astype(np.int32)
    # Each grid is one long integer, a bit per square, so that a whole wave takes a few shifts.
    size, frontier = rows * cols, _to_bits(sources)
    unvisited = _to_bits(walkable) & ~frontier
    first_col = _to_bits(np.arange(size) % cols == 0)
    last_col, first_row = first_col << (cols - 1), (1 << cols) - 1
    planes: list[int] = []  # Plane k has the squares whose distance has bit k set.
    steps = reached = 0
    while frontier and steps < most:
        steps += 1
        west_edge, east_edge = frontier & first_col, frontier & last_col
        frontier = unvisited & (
            (frontier ^ east_edge) << 1
            | east_edge >> (cols - 1)
            | (frontier ^ west_edge) >> 1
            | west_edge << (cols - 1)
            | frontier << cols
            | frontier >> (size - cols)
            | frontier >> cols
            | (frontier & first_row) << (size - cols)
        )
        unvisited ^= frontier
        reached |= frontier
        planes += [0] * (steps.bit_length() - len(planes))
        for bit in range(len(planes)):
            if steps >> bit & 1:
                planes[bit] |= frontier
    flat = distances.reshape(-1)
    flat[_from_bits(reached, size) == 1] = 0
    for bit, plane in enumerate(planes):
        flat |= _from_bits(plane, size).astype(np.int32) << bit
    return distances


def _to_bits(mask: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(mask, axis=None, bitorder="little").tobytes(), "little")


def _from_bits(bits: int, size: int) -> NDArray[np.uint8]:
    packed = np.frombuffer(bits.to_bytes((size + 7) // 8, "little"), dtype=np.uint8)
    return np.unpackbits(packed, count=size, bitorder="little")
