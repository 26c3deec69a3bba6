import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;

/** Each planet sends just enough ships to take the nearest planet that it can afford. */
final class Bot {
    record Site(int growth) {}

    record Briefing(int you, Site[] planets, int[][] trips) {}

    /** A planet is owner and ships. A fleet is owner, ships, source, destination, trip and remaining. */
    record View(int[][] planets, int[][] fleets) {}

    record Planet(int id, int owner, int ships, int growth) {}

    private static final int NEUTRAL = 0;

    private final Match match;
    private final Briefing briefing;

    Bot(Match match) {
        this.match = match;
        briefing = match.briefing(Briefing.class);
    }

    List<int[]> play(View view) {
        var planets = new ArrayList<Planet>();
        for (int[] row : view.planets()) {
            int id = planets.size();
            planets.add(new Planet(id, row[0], row[1], briefing.planets()[id].growth()));
        }
        var targeted = new HashSet<Integer>();
        for (int[] fleet : view.fleets()) {
            if (fleet[0] == briefing.you()) targeted.add(fleet[3]);
        }

        var orders = new ArrayList<int[]>();
        for (Planet source : planets) {
            if (source.owner() != briefing.you()) continue;
            Planet best = null;
            for (Planet target : planets) {
                if (target.owner() == briefing.you() || targeted.contains(target.id())) continue;
                // Sending more ships than a planet has would put us out of the match.
                if (price(source, target) > source.ships()) continue;
                if (best == null || trip(source, target) < trip(source, best)) best = target;
            }
            if (best == null) continue;
            targeted.add(best.id());
            orders.add(new int[] {source.id(), best.id(), price(source, best)});
            match.note(Map.of("text", "attacked from " + source.id(), "unit", best.id()));
        }
        return orders;
    }

    private int trip(Planet source, Planet target) {
        return briefing.trips()[source.id()][target.id()];
    }

    /** Counts the ships that it takes to capture the target, which grows meanwhile unless it is neutral. */
    private int price(Planet source, Planet target) {
        int growth = target.owner() == NEUTRAL ? 0 : target.growth();
        return target.ships() + growth * trip(source, target) + 1;
    }

    public static void main(String[] arguments) throws IOException {
        var match = new Match("planetwars");
        var bot = new Bot(match);
        while (match.nextTurn()) match.answer(bot.play(match.view(View.class)));
    }
}
