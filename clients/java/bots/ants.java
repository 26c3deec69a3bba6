import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Each ant steps towards food or an enemy hill, and prefers ground that few have trodden. */
final class Bot {
    record Briefing(int rows, int cols) {}

    /** Every row of these tables starts with a row and a column. Hills and ants add their owner. */
    record View(int[][] water, int[][] food, int[][] hills, int[][] ants) {}

    private static final int ME = 0;
    private static final int FAR = 12; // A goal more steps away than this attracts no ant.
    // By direction: north, east, south, west.
    private static final int[] DOWN = {-1, 0, 1, 0};
    private static final int[] RIGHT = {0, 1, 0, -1};

    private final int rows, cols;
    private final boolean[] water; // Each square of it is told only once.
    private final int[] visits;

    Bot(Briefing briefing) {
        rows = briefing.rows();
        cols = briefing.cols();
        water = new boolean[rows * cols];
        visits = new int[rows * cols];
    }

    List<int[]> play(View view) {
        for (int[] found : view.water()) water[square(found[0], found[1])] = true;
        var myAnts = Arrays.stream(view.ants()).filter(ant -> ant[2] == ME).toList();
        var goals = new ArrayList<>(List.of(view.food()));
        goals.addAll(Arrays.stream(view.hills()).filter(hill -> hill[2] != ME).toList());
        // Food is in the way, and two ants on one square would both die.
        boolean[] blocked = water.clone();
        for (int[] food : view.food()) blocked[square(food[0], food[1])] = true;
        for (int[] ant : myAnts) blocked[square(ant[0], ant[1])] = true;

        var orders = new ArrayList<int[]>();
        for (int[] ant : myAnts) {
            int row = ant[0], col = ant[1];
            visits[square(row, col)]++;
            int best = -1, bestCost = Integer.MAX_VALUE;
            for (int direction = 0; direction < 4; direction++) {
                int toRow = row + DOWN[direction], toCol = col + RIGHT[direction];
                if (blocked[square(toRow, toCol)]) continue;
                int cost = visits[square(toRow, toCol)] + stepsTo(goals, toRow, toCol);
                if (cost < bestCost) {
                    best = direction;
                    bestCost = cost;
                }
            }
            if (best < 0) continue;
            blocked[square(row + DOWN[best], col + RIGHT[best])] = true;
            orders.add(new int[] {row, col, best});
        }
        return orders;
    }

    /** Numbers a square. The map's edges wrap. */
    private int square(int row, int col) {
        return Math.floorMod(row, rows) * cols + Math.floorMod(col, cols);
    }

    /** Counts the steps to the nearest goal, as if there were no water. */
    private int stepsTo(List<int[]> goals, int row, int col) {
        int nearest = FAR;
        for (int[] goal : goals) {
            int down = Math.abs(row - goal[0]), across = Math.abs(col - goal[1]);
            nearest = Math.min(nearest, Math.min(down, rows - down) + Math.min(across, cols - across));
        }
        return nearest;
    }

    public static void main(String[] arguments) throws IOException {
        var match = new Match("ants");
        var bot = new Bot(match.briefing(Briefing.class));
        while (match.nextTurn()) match.answer(bot.play(match.view(View.class)));
    }
}
