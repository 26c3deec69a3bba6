"""Each planet sends just enough ships to take the nearest planet that it can afford."""

from turnyard_client import Bot
from turnyard_rules.planetwars import NEUTRAL, Board, Launch, Planet


class MyBot(Bot[Board, Launch]):
    game = "planetwars"

    def play(self, board: Board) -> list[Launch]:
        orders = []
        targeted = {fleet.destination for fleet in board.my_fleets}
        for source in board.my_planets:
            others = [p for p in board.planets if p.owner != board.me and p.id not in targeted]
            # Sending more ships than a planet has would put us out of the match.
            affordable = [p for p in others if price(board, source, p) <= source.ships]
            if affordable:
                target = min(affordable, key=lambda planet: board.trip(source, planet))
                targeted.add(target.id)
                orders.append(Launch(source.id, target.id, price(board, source, target)))
                self.note(f"attacked from {source.id}", unit=target.id)
        return orders


def price(board: Board, source: Planet, target: Planet) -> int:
    """Count the ships that it takes to capture the target, which grows meanwhile unless it is neutral."""
    growth = 0 if target.owner == NEUTRAL else target.growth
    return target.ships + growth * board.trip(source, target) + 1


if __name__ == "__main__":
    MyBot.run()
