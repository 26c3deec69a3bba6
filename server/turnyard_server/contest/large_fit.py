"""Fits strengths for thousands of teams, where a matrix of every two would take gigabytes."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from turnyard_server.strengths import (
    POINTS,
    PRIOR_POINTS,
    STEPS_MAX,
    Z_95,
    Ranking,
    Strength,
    chances,
    duel_weight,
)

PRIOR = (POINTS / PRIOR_POINTS) ** 2


def large_fit(teams: int, results: Sequence[Ranking]) -> list[Strength]:
    """Find the strengths that `fit` would. Each interval takes the opponents' strengths as known."""
    duels = [
        (first, second, (1 + (own < other) - (own > other)) / 2, duel_weight(len(result.teams)))
        for result in sorted(results)
        for (first, own), (second, other) in combinations(zip(result.teams, result.ranks, strict=True), 2)
    ]
    columns = np.array(duels).reshape(-1, 4).T
    (firsts, seconds), (scores, weights) = columns[:2].astype(np.intp), columns[2:]

    def by_team(values: np.ndarray, sign: int) -> np.ndarray:
        return np.bincount(firsts, values, teams) + sign * np.bincount(seconds, values, teams)

    def curved(step: np.ndarray) -> np.ndarray:
        return np.asarray(by_team(information * (step[firsts] - step[seconds]), -1) + PRIOR * step)

    strengths = np.zeros(teams)
    for _ in range(STEPS_MAX):
        expected = chances(strengths[firsts] - strengths[seconds])
        information = weights * expected * (1 - expected)
        step = _solve(curved, by_team(weights * (scores - expected), -1) - PRIOR * strengths)
        strengths += step / max(1.0, np.abs(step).max())  # Newton's method overshoots from afar.
        if np.abs(step).max() < 1e-9:
            break
    margins = Z_95 / np.sqrt(by_team(information, 1) + PRIOR)
    rows = np.stack([strengths, strengths - margins, strengths + margins], axis=1) * POINTS
    return [Strength(*row) for row in (rows.round(1) + 0.0).tolist()]


def _solve(multiply: Callable[[np.ndarray], np.ndarray], target: np.ndarray) -> np.ndarray:
    """Solve a symmetric system roughly, by conjugate gradients."""
    solution, rest, direction = np.zeros_like(target), target, target
    for _ in range(STEPS_MAX):
        if (error := rest @ rest) <= 1e-6 * (target @ target):
            break
        length = error / (direction @ (product := multiply(direction)))
        solution, rest = solution + length * direction, rest - length * product
        direction = rest + (rest @ rest) / error * direction
    return solution
