import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Ships mine the best cell nearby and carry their load home. The first half of the match buys more. */
final class Bot {
    record Settings(int newEntityEnergyCost, int moveCostRatio, int inspiredMoveCostRatio) {}

    record Briefing(
            int seat, int width, int height, int turnLimit,
            Settings settings, int[][] shipyards, int[][] halite) {}

    /** A ship is id, owner, x, y, cargo and inspired. Cells are those that changed: x, y and halite. */
    record View(int turn, long[] banks, int[][] ships, int[][] cells) {}

    record Cell(int x, int y) {}

    record Ship(int id, Cell cell, int cargo, boolean inspired) {}

    private static final int STAY = 0, NORTH = 1, WEST = 4, SPAWN = 6; // South is 2 and east is 3.
    private static final int[] DX = {0, 0, 0, 1, -1};
    private static final int[] DY = {0, -1, 1, 0, 0};
    private static final int LOAD = 700; // A ship with this much goes home.
    private static final int WORTH_MINING = 60;
    private static final int SIGHT = 5;
    private static final int SHIPS_MAX = 10;

    private final Briefing briefing;
    private final int[][] halite;
    private final Cell home;
    private final Set<Integer> homing = new HashSet<>();

    Bot(Briefing briefing) {
        this.briefing = briefing;
        halite = briefing.halite();
        int[] shipyard = briefing.shipyards()[briefing.seat()];
        home = new Cell(shipyard[0], shipyard[1]);
    }

    List<int[]> play(View view) {
        for (int[] row : view.cells()) halite[row[1]][row[0]] = row[2];
        var myShips = new ArrayList<Ship>();
        var taken = new HashSet<Cell>(); // Ships that meet on a cell sink.
        for (int[] row : view.ships()) {
            var ship = new Ship(row[0], new Cell(row[2], row[3]), row[4], row[5] == 1);
            taken.add(ship.cell());
            if (row[1] == briefing.seat()) myShips.add(ship);
        }

        var orders = new ArrayList<int[]>();
        for (Ship ship : myShips) {
            int action = steer(ship, goalOf(ship), taken);
            if (action == STAY) continue; // A ship without an order mines.
            taken.add(beside(ship.cell(), DX[action], DY[action]));
            orders.add(new int[] {action, ship.id()});
        }
        boolean wanted = myShips.size() < SHIPS_MAX && 2 * view.turn() < briefing.turnLimit();
        boolean affordable = view.banks()[briefing.seat()] >= briefing.settings().newEntityEnergyCost();
        if (wanted && affordable && !taken.contains(home)) orders.add(new int[] {SPAWN, 0});
        return orders;
    }

    private Cell goalOf(Ship ship) {
        if (ship.cell().equals(home)) {
            homing.remove(ship.id());
        } else if (ship.cargo() >= LOAD) {
            homing.add(ship.id());
        }
        if (homing.contains(ship.id())) return home;
        if (haliteAt(ship.cell()) >= WORTH_MINING) return ship.cell();
        Cell best = ship.cell();
        int bestWorth = -1;
        for (int dy = -SIGHT; dy <= SIGHT; dy++) {
            for (int dx = -SIGHT; dx <= SIGHT; dx++) {
                Cell cell = beside(ship.cell(), dx, dy);
                int worth = haliteAt(cell) / (distance(ship.cell(), cell) + 1);
                if (worth > bestWorth) {
                    best = cell;
                    bestWorth = worth;
                }
            }
        }
        return best;
    }

    private int steer(Ship ship, Cell goal, Set<Cell> taken) {
        Settings settings = briefing.settings();
        int ratio = ship.inspired() ? settings.inspiredMoveCostRatio() : settings.moveCostRatio();
        if (goal.equals(ship.cell()) || ship.cargo() < haliteAt(ship.cell()) / ratio) return STAY;
        int best = STAY, nearest = Integer.MAX_VALUE;
        for (int action = NORTH; action <= WEST; action++) {
            Cell cell = beside(ship.cell(), DX[action], DY[action]);
            if (!taken.contains(cell) && distance(cell, goal) < nearest) {
                best = action;
                nearest = distance(cell, goal);
            }
        }
        return best;
    }

    private int haliteAt(Cell cell) {
        return halite[cell.y()][cell.x()];
    }

    /** The map's edges wrap. */
    private Cell beside(Cell cell, int dx, int dy) {
        int x = Math.floorMod(cell.x() + dx, briefing.width());
        return new Cell(x, Math.floorMod(cell.y() + dy, briefing.height()));
    }

    private int distance(Cell a, Cell b) {
        int across = Math.abs(a.x() - b.x()), down = Math.abs(a.y() - b.y());
        return Math.min(across, briefing.width() - across) + Math.min(down, briefing.height() - down);
    }

    public static void main(String[] arguments) throws IOException {
        var match = new Match("halite3");
        var bot = new Bot(match.briefing(Briefing.class));
        while (match.nextTurn()) match.answer(bot.play(match.view(View.class)));
    }
}
