"""Ships mine the best cell nearby and carry their load home. The first half of the match buys more."""

from turnyard_client import Bot
from turnyard_rules.halite3 import DIRECTIONS, Board, Cell, Order, Ship

LOAD = 700  # A ship with this much goes home.
WORTH_MINING = 60
SIGHT = 5
SHIPS_MAX = 10


class MyBot(Bot[Board, Order]):
    game = "halite3"

    def __init__(self) -> None:
        self.homing: set[int] = set()

    def play(self, board: Board) -> list[Order]:
        orders = []
        taken = {ship.cell for ship in board.ships}  # Ships that meet on a cell sink.
        for ship in board.my_ships:
            goal = self.goal(board, ship)
            steps = {way: board.destination(ship.cell, way) for way in DIRECTIONS}
            free = [way for way in DIRECTIONS if steps[way] not in taken]
            if goal != ship.cell and free and board.can_move(ship):  # A ship without an order mines.
                way = min(free, key=lambda way: board.distance(steps[way], goal))
                taken.add(steps[way])
                orders.append(Order.move(ship.id, way))
        wanted = len(board.my_ships) < SHIPS_MAX and 2 * board.turn < board.briefing.turn_limit
        if wanted and board.can_spawn and board.my_shipyard not in taken:
            orders.append(Order.spawn())
        return orders

    def goal(self, board: Board, ship: Ship) -> Cell:
        if ship.cell == board.my_shipyard:
            self.homing.discard(ship.id)
        elif ship.cargo >= LOAD:
            self.homing.add(ship.id)
        if ship.id in self.homing:
            return board.my_shipyard
        if board.halite_at(ship.cell) >= WORTH_MINING:
            return ship.cell
        (x, y), offsets = ship.cell, range(-SIGHT, SIGHT + 1)
        nearby = [Cell((x + dx) % board.width, (y + dy) % board.height) for dy in offsets for dx in offsets]
        return max(nearby, key=lambda cell: board.halite_at(cell) // (board.distance(ship.cell, cell) + 1))


if __name__ == "__main__":
    MyBot.run()
