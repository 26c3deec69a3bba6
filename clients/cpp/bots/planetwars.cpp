// Each planet sends just enough ships to take the nearest planet that it can afford.

#include <string>
#include <vector>

#include "turnyard.hpp"

using turnyard::Table, turnyard::Value;

constexpr int NEUTRAL = 0;

struct Planet {
    int id, owner, ships, growth;
};

class Bot {
public:
    explicit Bot(turnyard::Match& match)
        : match(match), me(match.briefing()["you"].integer()), trips(match.briefing()["trips"].table()) {}

    Table play(const Value& view) {
        std::vector<Planet> planets;
        for (const auto& row : view["planets"].table()) {
            const int id = static_cast<int>(planets.size());
            planets.push_back({id, row[0], row[1], match.briefing()["planets"][id]["growth"].integer()});
        }
        std::vector<bool> targeted(planets.size());
        for (const auto& fleet : view["fleets"].table()) {
            const int owner = fleet[0], destination = fleet[3];
            if (owner == me) targeted[destination] = true;
        }

        Table orders;
        for (const Planet& source : planets) {
            if (source.owner != me) continue;
            const Planet* best = nullptr;
            for (const Planet& target : planets) {
                // Sending more ships than a planet has would put us out of the match.
                if (target.owner == me || targeted[target.id] || price(source, target) > source.ships)
                    continue;
                if (!best || trips[source.id][target.id] < trips[source.id][best->id]) best = &target;
            }
            if (!best) continue;
            targeted[best->id] = true;
            orders.push_back({source.id, best->id, price(source, *best)});
            match.note_unit(best->id, "attacked from " + std::to_string(source.id));
        }
        return orders;
    }

private:
    // Counts the ships that it takes to capture the target, which grows meanwhile unless it is neutral.
    int price(const Planet& source, const Planet& target) const {
        const int growth = target.owner == NEUTRAL ? 0 : target.growth;
        return target.ships + growth * trips[source.id][target.id] + 1;
    }

    turnyard::Match& match;
    int me;
    Table trips;
};

int main() {
    turnyard::Match match("planetwars");
    Bot bot(match);
    while (match.next_turn()) match.answer(bot.play(match.view()));
}
