import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Border pieces take their weakest neighbour once they can. Inner pieces grow, then move north or west. */
final class Bot {
    record Briefing(int tag, int width, int height, int[][] production) {}

    /** Grids go by y and then x. */
    record View(int[][] owner, int[][] strength) {}

    private static final int STILL = 0, NORTH = 1, WEST = 4; // East is 2 and south is 3.
    private static final int[] DX = {0, 0, 1, 0, -1};
    private static final int[] DY = {0, -1, 0, 1, 0};
    private static final int STRENGTH_MAX = 255;
    private static final int TURNS_OF_GROWTH = 5;

    private final Briefing briefing;

    Bot(Briefing briefing) {
        this.briefing = briefing;
    }

    List<int[]> play(View view) {
        var orders = new ArrayList<int[]>();
        for (int y = 0; y < briefing.height(); y++) {
            for (int x = 0; x < briefing.width(); x++) {
                if (view.owner()[y][x] == briefing.tag()) orders.add(new int[] {x, y, choose(view, x, y)});
            }
        }
        return orders;
    }

    private int choose(View view, int x, int y) {
        int weakest = STILL, defence = Integer.MAX_VALUE;
        for (int direction = NORTH; direction <= WEST; direction++) {
            int toX = Math.floorMod(x + DX[direction], briefing.width());
            int toY = Math.floorMod(y + DY[direction], briefing.height());
            if (view.owner()[toY][toX] != briefing.tag() && view.strength()[toY][toX] < defence) {
                weakest = direction;
                defence = view.strength()[toY][toX];
            }
        }
        int own = view.strength()[y][x];
        if (weakest != STILL) return own > defence || own == STRENGTH_MAX ? weakest : STILL;
        if (own <= TURNS_OF_GROWTH * briefing.production()[y][x]) return STILL;
        return (x + y) % 2 == 0 ? NORTH : WEST;
    }

    public static void main(String[] arguments) throws IOException {
        var match = new Match("halite1");
        var bot = new Bot(match.briefing(Briefing.class));
        while (match.nextTurn()) match.answer(bot.play(match.view(View.class)));
    }
}
