"""How soon the viewer shows a match and any turn of it, and whether it rests when paused.

    python -m tests.benchmarks.viewer FILE...

Each file gets a new `turnyard view` and a new browser profile, so nothing is cached on either side.
"""

import statistics
import sys
from pathlib import Path
from random import Random

from tests.web.chromium import COUNT_DRAWING, chromium
from tests.web.sites import viewing
from turnyard_rules.match.lines import SNAPSHOT_EVERY

SEEKS = 40
REST_MS = 2000

# A turn counts as shown at the first task after the animation frame that painted it.
NOTE_SHOWINGS = """
window.shownAt = new Map();
new MutationObserver(([{ target }]) => {
  const turn = Number(target.dataset.turn);
  setTimeout(() => { shownAt.has(turn) || shownAt.set(turn, performance.now()); window.onShown?.(); });
}).observe(document, { subtree: true, attributeFilter: ["data-turn"] });
"""
SEEK = """turn => new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error(`turn ${turn} was never shown`)), 30_000);
  const asked = performance.now();
  shownAt.delete(turn);
  window.onShown = () => shownAt.has(turn) && resolve(shownAt.get(turn) - asked);
  location.hash = `turn=${turn}`;
})"""


def measure(browser, log):
    with (
        viewing(log.parent, log) as url,
        browser.new_context(viewport={"width": 1600, "height": 900}) as context,
    ):
        page = context.new_page()
        page.add_init_script(COUNT_DRAWING + NOTE_SHOWINGS)
        page.goto(f"{url}#turn=0")
        first_ms = page.wait_for_function("() => shownAt.get(0)", polling=100).json_value()
        turns = int(page.get_attribute("#scrubber", "aria-valuemax"))
        # A turn with a snapshot is folded from the one before, which makes it the slowest to reach.
        targets = dict.fromkeys(
            [
                *range(SNAPSHOT_EVERY, turns + 1, SNAPSHOT_EVERY),
                *Random(1).sample(range(1, turns + 1), min(SEEKS, turns)),
            ]
        )
        seeks_ms = [page.evaluate(SEEK, turn) for turn in targets]
        page.wait_for_selector("#charts[aria-busy=false]", timeout=120_000)
        page.wait_for_timeout(REST_MS)
        before = page.evaluate("drawn")
        page.wait_for_timeout(REST_MS)
        return turns, first_ms, statistics.median(seeks_ms), max(seeks_ms), page.evaluate("drawn") - before


def main(logs):
    print(
        "| Log | Turns | First frame, ms | Median seek, ms | Slowest seek, ms | Drawing calls while paused |"
    )
    print("|---|---|---|---|---|---|")
    with chromium() as browser:
        for log in logs:
            print("|", " | ".join([log.name, *(f"{figure:.0f}" for figure in measure(browser, log))]), "|")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main([Path(name).resolve() for name in sys.argv[1:]])
