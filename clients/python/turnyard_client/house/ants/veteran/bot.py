"""One turn: give every ant a job, the most urgent first, then find steps that are safe and do not clash."""

from turnyard_client import Bot
from turnyard_client.house.ants.veteran.chart import Chart
from turnyard_client.house.ants.veteran.combat import Battle, engage
from turnyard_client.house.ants.veteran.exploring import explore, march
from turnyard_client.house.ants.veteran.jobs import defend, gather, raid, watch
from turnyard_client.house.ants.veteran.memory import Memory
from turnyard_client.house.ants.veteran.notes import explain
from turnyard_client.house.ants.veteran.roster import Roster
from turnyard_client.house.ants.veteran.traffic import list_wishes, settle
from turnyard_rules.ants import Board, Move


class Veteran(Bot[Board, Move]):
    """Spreads out to outgrow its rivals, fights where it has the numbers, and sends the surplus at hills."""

    game = "ants"

    def __init__(self) -> None:
        self.memory = Memory()

    def play(self, board: Board) -> list[Move]:
        chart = Chart(board)
        self.memory.update(chart)

        roster = Roster(chart)
        raid(chart, roster)
        defend(chart, roster)
        gather(roster, self.memory.food)
        watch(chart, roster)
        engage(chart, roster)
        explore(chart, roster)
        march(chart, roster)

        battle = Battle(chart, self.memory)
        going = settle(battle.plan(list_wishes(chart, roster.jobs, self.random)))
        if self.notes is not None:
            explain(self, roster, battle)
        return [chart.move(ant, square) for ant, square in sorted(going.items()) if square != ant]
