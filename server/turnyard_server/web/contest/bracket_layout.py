"""Where each tie of a knockout is drawn, and how a large bracket is cut into parts that fit a screen."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from turnyard_server.contest.knockout import Bracket, Tie

# In the units of the SVG, which are pixels on the tournament's page. tournament.css has the same row.
ROW, GAP, HEADING, CHAMPION, MARGIN = 28, 12, 34, 76, 4
GUTTER, LARGE_TABLES_GUTTER = 32, 72
BOX_WIDTHS, SCREEN_BOX_WIDTHS = (176, 260), (248, 320)
"""The least and the most. A screen has larger type."""
PAGE_WIDTH = 1050
SCREEN_ASPECT = 2.05
"""Of what a 16:9 screen has left below the heading."""
SCREEN_ROWS_MAX, SCREEN_COLUMNS_MAX = 20, 5
"""With more, names are too small for the back of a hall."""


@dataclass(eq=False)
class Node:
    """A tie that is played. A bye is not drawn: its team first appears in a later round."""

    round: int
    tie: Tie
    sources: list["Node | None"]
    """By entry, the tie that it comes from."""

    @property
    def children(self) -> list["Node"]:
        return list(dict.fromkeys(filter(None, self.sources)))

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Box(NamedTuple):
    """A tie, with its top left corner."""

    round: int
    tie: Tie
    x: float
    y: float

    @property
    def height(self) -> int:
        return ROW * len(self.tie.entries)

    def middle_of(self, team: str | None) -> float:
        """Return the height of a team's row, or else of the box's middle."""
        teams = [entry.team for entry in self.tie.entries]
        return self.y + (ROW * (teams.index(team) + 0.5) if team and team in teams else self.height / 2)


class Connector(NamedTuple):
    path: str
    team: str | None
    """Who went this way, once that is decided."""


class Layout(NamedTuple):
    """A bracket, or a part of one, ready to be drawn."""

    width: float
    height: float
    box_width: float
    headings: dict[float, str]
    """By the left edge of the column."""
    boxes: list[Box]
    connectors: list[Connector]
    final: Box | None
    third_place: Box | None


def page_layout(bracket: Bracket, first_round: int = 1) -> Layout:
    return _layout(bracket, [_tree(bracket, first_round)], on_screen=False)


def whole_screen_layout(bracket: Bracket) -> Layout:
    """A large bracket has its halves on the left and the right, with the final between them."""
    final = _tree(bracket, 1)
    return _layout(bracket, [final], on_screen=True, mirrored=not _fits([final]))


def screen_layouts(bracket: Bracket, current_round: int) -> list[Layout]:
    """Return the rounds from as early as one screen holds, or else the current round in several parts."""
    for first_round in range(1, current_round + 1):
        if _fits([final := _tree(bracket, first_round)]):
            return [_layout(bracket, [final], on_screen=True)]
    parts: list[list[Node]] = []
    for root in dict.fromkeys(_largest_that_fit(_tree(bracket, current_round))):
        if all(node.round > current_round for node in root.walk()):
            continue
        if parts and _fits([*parts[-1], root]):
            parts[-1].append(root)
        else:
            parts.append([root])
    return [_layout(bracket, roots, on_screen=True) for roots in parts]


def _tree(bracket: Bracket, first_round: int) -> Node:
    """Return the final, with all that leads to it from `first_round` on."""
    earlier: list[Node | None] = []
    for number, _, ties in bracket.rounds[first_round - 1 :]:
        nodes = []
        for tie in ties:
            sources = [earlier[e.source] if earlier and e.source is not None else None for e in tie.entries]
            nodes.append(sources[0] if tie.is_bye else Node(number, tie, sources))
        earlier = nodes
    assert earlier[0] is not None  # A final is never a bye.
    return earlier[0]


def _fits(roots: Sequence[Node]) -> bool:
    nodes = {node for root in roots for node in root.walk()}
    rows = sum(len(node.tie.entries) for node in nodes if not node.children)
    return rows <= SCREEN_ROWS_MAX and len({node.round for node in nodes}) <= SCREEN_COLUMNS_MAX


def _largest_that_fit(node: Node) -> Iterator[Node]:
    if _fits([node]):
        yield node
    else:
        for child in node.children:
            yield from _largest_that_fit(child)


def _places(roots: Sequence[Node], *, mirrored: bool) -> dict[Node, tuple[int, float]]:
    """Return each tie's column and top. First ties are stacked, and each other is centred on its sources."""
    places: dict[Node, tuple[int, float]] = {}
    free_in_column, free_on_side = defaultdict[int, float](float), defaultdict[bool, float](float)

    def place(node: Node, on_right: bool) -> None:
        if node in places:  # At larger tables, those who go through from one tie may part.
            return
        children, pitch = node.children, ROW * len(node.tie.entries) + GAP
        for index, child in enumerate(children):
            place(child, on_right or (mirrored and node in roots and index >= len(children) / 2))
        column = 2 * roots[0].round - node.round if on_right else node.round
        wanted = fmean(places[child][1] for child in children) if children else free_on_side[on_right]
        places[node] = column, (top := max(wanted, free_in_column[column]))
        free_in_column[column] = top + pitch
        free_on_side[on_right] = max(free_on_side[on_right], top + pitch)

    for root in roots:
        place(root, False)
    return places


def _layout(bracket: Bracket, roots: Sequence[Node], *, on_screen: bool, mirrored: bool = False) -> Layout:
    places = _places(roots, mirrored=mirrored)
    columns = sorted({column for column, _ in places.values()})
    final = roots[0] if roots[0].round == len(bracket.rounds) else None
    # The champion goes above the final, and the tie for third place below it.
    top = HEADING + (max(0, CHAMPION + GAP - places[final][1]) if final else 0)
    bottoms = {node: top + y + ROW * len(node.tie.entries) for node, (_, y) in places.items()}
    third_top = bottoms[final] + GAP + HEADING if final and bracket.third_place else None
    height = max(*bottoms.values(), third_top + 2 * ROW if third_top else 0) + MARGIN

    room = (height * SCREEN_ASPECT if on_screen else PAGE_WIDTH) - 2 * MARGIN
    gutter = GUTTER if len(roots[0].tie.entries) == 2 else LARGE_TABLES_GUTTER
    least, most = SCREEN_BOX_WIDTHS if on_screen and not mirrored else BOX_WIDTHS
    box_width = min(max((room + gutter) // len(columns) - gutter, least), most)
    lefts = {column: MARGIN + index * (box_width + gutter) for index, column in enumerate(columns)}
    boxes = {node: Box(node.round, node.tie, lefts[column], top + y) for node, (column, y) in places.items()}
    third_place = None
    if final and bracket.third_place and third_top:
        third_place = Box(final.round, bracket.third_place, boxes[final].x, third_top)
    return Layout(
        width=lefts[columns[-1]] + box_width + MARGIN,
        height=height,
        box_width=box_width,
        headings={box.x: bracket.rounds[box.round - 1].title for box in boxes.values()},
        boxes=list(boxes.values()),
        connectors=[
            _connector(boxes[source], box, row, box_width)
            for node, box in boxes.items()
            for row, source in enumerate(node.sources)
            if source
        ],
        final=boxes[final] if final else None,
        third_place=third_place,
    )


def _connector(source: Box, target: Box, row: int, box_width: float) -> Connector:
    """Lead from a team's row in one tie to its row in the next, with the bend just before the next."""
    team, rightwards = target.tie.entries[row].team, source.x < target.x
    start_x, end_x = (source.x + box_width, target.x) if rightwards else (source.x, target.x + box_width)
    start_y, end_y = source.middle_of(team), target.y + ROW * (row + 0.5)
    across, down = (1 if rightwards else -1), (1 if end_y > start_y else -1)
    if len(target.tie.entries) > 2:  # Many lines share the gutter, and upright ones would run together.
        bend_x = end_x - across * LARGE_TABLES_GUTTER / 2
        curve = f"C{bend_x:g} {start_y:g} {bend_x:g} {end_y:g} {end_x:g} {end_y:g}"
        return Connector(f"M{start_x:g} {start_y:g}H{end_x - across * LARGE_TABLES_GUTTER:g}{curve}", team)
    bend_x, radius = end_x - across * GUTTER / 2, min(8, abs(end_y - start_y) / 2)
    return Connector(
        f"M{start_x:g} {start_y:g}H{bend_x - across * radius:g}"
        f"Q{bend_x:g} {start_y:g} {bend_x:g} {start_y + down * radius:g}V{end_y - down * radius:g}"
        f"Q{bend_x:g} {end_y:g} {bend_x + across * radius:g} {end_y:g}H{end_x:g}",
        team,
    )
