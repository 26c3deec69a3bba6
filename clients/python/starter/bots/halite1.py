"""Border pieces take their weakest neighbour once they can. Inner pieces grow, then move north or west."""

from turnyard_client import Bot
from turnyard_rules.halite1 import STRENGTH_MAX, Board, Direction, Move, Square

TURNS_OF_GROWTH = 5


class MyBot(Bot[Board, Move]):
    game = "halite1"

    def play(self, board: Board) -> list[Move]:
        return [piece.move(choose(board, piece)) for piece in board.my_pieces]


def choose(board: Board, piece: Square) -> Direction:
    foreign = {way: square for way, square in board.neighbours(piece).items() if square.owner != board.my_tag}
    if foreign:
        way = min(foreign, key=lambda way: foreign[way].strength)
        can_take = piece.strength > foreign[way].strength or piece.strength == STRENGTH_MAX
        return way if can_take else Direction.STILL
    if piece.strength <= TURNS_OF_GROWTH * piece.production:
        return Direction.STILL
    return Direction.NORTH if (piece.x + piece.y) % 2 == 0 else Direction.WEST


if __name__ == "__main__":
    MyBot.run()
