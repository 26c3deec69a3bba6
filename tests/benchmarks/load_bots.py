"""Orders that keep a match busy and are cheap to choose, so that one core can play a thousand bots."""

from random import random, randrange


def ants(_, view):
    return [[row, col, randrange(4)] for row, col, owner in view["ants"] if owner == 0]


def halite1(briefing, view):
    tag = briefing["tag"]
    strong = [
        (x, y)
        for y, (owners, strengths) in enumerate(zip(view["owner"], view["strength"], strict=True))
        if tag in owners
        for x, owner in enumerate(owners)
        if owner == tag and strengths[x] > 60
    ]
    return [[x, y, randrange(1, 5)] for x, y in strong]


def halite3(briefing, view):
    seat = briefing["seat"]
    ships = [ship for ship in view["ships"] if ship[1] == seat]
    orders = [[randrange(5), ship[0]] for ship in ships]
    clear = all(ship[2:4] != briefing["shipyards"][seat] for ship in ships)
    return [*orders, [6, 0]] if clear and view["banks"][seat] >= 1000 else orders


def planetwars(briefing, view):
    planets = view["planets"]
    mine = [(number, ships) for number, (owner, ships) in enumerate(planets) if owner == briefing["you"]]
    return [[number, randrange(len(planets)), ships // 2] for number, ships in mine if random() < 0.3]


POLICIES = {policy.__name__: policy for policy in (ants, halite1, halite3, planetwars)}
