"""Take one to three stones in turn. Each is worth a hidden amount, and the richest seat wins."""

from dataclasses import dataclass

from turnyard_rules.turn_based import TurnBasedGame


@dataclass
class State:
    stones: list[float]
    purses: list[float]
    to_move: int


class Rules(TurnBasedGame[State, int]):
    name = "stones"
    title = "Stones"
    seat_counts = range(2, 4)
    state_type = State
    move_type = int

    def start(self, settings, seats, dice):
        return State([dice.uniform(0, 1) for _ in range(120)], [0.0] * seats, 0)

    def mover(self, state):
        return state.to_move

    def moves(self, state):
        return [1, 2, 3][: len(state.stones)]

    def play(self, state, move, dice):
        for _ in range(move):
            state.purses[state.to_move] += state.stones.pop()
        state.to_move = (state.to_move + 1) % len(state.purses)
        return state

    def scores(self, state):
        return None if state.stones else state.purses

    def visible(self, state, seat):
        return {"left": len(state.stones), "purse": state.purses[seat]}


GAME = Rules()
