"""Each ant steps towards food or an enemy hill, and prefers ground that few have trodden."""

from collections import Counter

from turnyard_client import Bot
from turnyard_rules.ants import Board, Move, Square

FAR = 12  # A goal more steps away than this attracts no ant.


class MyBot(Bot[Board, Move]):
    game = "ants"

    def __init__(self) -> None:
        self.visits: Counter[Square] = Counter()

    def play(self, board: Board) -> list[Move]:
        goals = [*board.food, *(hill.square for hill in board.enemy_hills if board.visible[hill.square])]

        def cost(square: Square) -> int:
            return self.visits[square] + min([FAR, *(distance(board, square, goal) for goal in goals)])

        orders = []
        taken = set(board.my_ants)  # Two ants on one square would both die.
        for ant in board.my_ants:
            self.visits[ant] += 1
            exits = {way: square for way, square in board.exits(ant).items() if square not in taken}
            if exits:
                way = min(exits, key=lambda way: cost(exits[way]))
                taken.add(exits[way])
                orders.append(Move(ant.row, ant.col, way))
        return orders


def distance(board: Board, a: Square, b: Square) -> int:
    """Count the steps on a map whose edges wrap, as if there were no water."""
    down, across = abs(a.row - b.row), abs(a.col - b.col)
    return min(down, board.briefing.rows - down) + min(across, board.briefing.cols - across)


if __name__ == "__main__":
    MyBot.run()
