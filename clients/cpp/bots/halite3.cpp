// Ships mine the best cell nearby and carry their load home. The first half of the match buys more.

#include <algorithm>
#include <cstdlib>
#include <set>
#include <vector>

#include "turnyard.hpp"

using turnyard::Table, turnyard::Value;

enum Action { STAY, NORTH, SOUTH, EAST, WEST, CONVERT, SPAWN };
constexpr int DX[] = {0, 0, 0, 1, -1};
constexpr int DY[] = {0, -1, 1, 0, 0};
constexpr int LOAD = 700;  // A ship with this much goes home.
constexpr int WORTH_MINING = 60;
constexpr int SIGHT = 5;
constexpr unsigned SHIPS_MAX = 10;

struct Ship {
    int id, cell, cargo;
    bool inspired;
};

class Bot {
public:
    explicit Bot(const Value& briefing)
        : settings(briefing["settings"]),
          seat(briefing["seat"].integer()),
          width(briefing["width"].integer()),
          height(briefing["height"].integer()),
          turn_limit(briefing["turn_limit"].integer()) {
        const auto shipyard = briefing["shipyards"].table()[seat];
        home = cell_at(shipyard[0], shipyard[1]);
        for (const auto& row : briefing["halite"].table())
            halite.insert(halite.end(), row.begin(), row.end());
    }

    Table play(const Value& view) {
        // Only changes are told, as x, y and halite.
        for (const auto& row : view["cells"].table()) halite[cell_at(row[0], row[1])] = row[2];
        std::vector<Ship> my_ships;
        taken.assign(halite.size(), false);
        for (const auto& row : view["ships"].table()) {  // id, owner, x, y, cargo, inspired
            const Ship ship{row[0], cell_at(row[2], row[3]), row[4], row[5] == 1};
            taken[ship.cell] = true;
            if (row[1] == seat) my_ships.push_back(ship);
        }

        Table orders;
        for (const Ship& ship : my_ships) {
            const Action action = steer(ship, goal_of(ship));
            if (action == STAY) continue;  // A ship without an order mines.
            taken[beside(ship.cell, DX[action], DY[action])] = true;
            orders.push_back({action, ship.id});
        }
        const int turn = view["turn"].integer(), bank = view["banks"][seat].integer();
        const int price = settings["new_entity_energy_cost"].integer();
        const bool wanted = my_ships.size() < SHIPS_MAX && 2 * turn < turn_limit;
        if (wanted && bank >= price && !taken[home]) orders.push_back({SPAWN, 0});
        return orders;
    }

private:
    int goal_of(const Ship& ship) {
        if (ship.cell == home) {
            homing.erase(ship.id);
        } else if (ship.cargo >= LOAD) {
            homing.insert(ship.id);
        }
        if (homing.count(ship.id)) return home;
        if (halite[ship.cell] >= WORTH_MINING) return ship.cell;
        int best = ship.cell, best_worth = -1;
        for (int dy = -SIGHT; dy <= SIGHT; ++dy) {
            for (int dx = -SIGHT; dx <= SIGHT; ++dx) {
                const int cell = beside(ship.cell, dx, dy);
                const int worth = halite[cell] / (distance(ship.cell, cell) + 1);
                if (worth > best_worth) {
                    best = cell;
                    best_worth = worth;
                }
            }
        }
        return best;
    }

    Action steer(const Ship& ship, int goal) const {
        const int ratio = settings[ship.inspired ? "inspired_move_cost_ratio" : "move_cost_ratio"].integer();
        if (goal == ship.cell || ship.cargo < halite[ship.cell] / ratio) return STAY;
        Action best = STAY;
        int nearest = width + height;
        for (Action action : {NORTH, SOUTH, EAST, WEST}) {
            const int cell = beside(ship.cell, DX[action], DY[action]);
            if (!taken[cell] && distance(cell, goal) < nearest) {
                best = action;
                nearest = distance(cell, goal);
            }
        }
        return best;
    }

    // Numbers a cell. The map's edges wrap.
    int cell_at(int x, int y) const {
        return (y % height + height) % height * width + (x % width + width) % width;
    }

    int beside(int cell, int dx, int dy) const { return cell_at(cell % width + dx, cell / width + dy); }

    int distance(int a, int b) const {
        const int across = std::abs(a % width - b % width), down = std::abs(a / width - b / width);
        return std::min(across, width - across) + std::min(down, height - down);
    }

    Value settings;
    int seat, width, height, turn_limit, home;
    std::vector<int> halite;
    std::vector<bool> taken;  // Ships that meet on a cell sink.
    std::set<int> homing;
};

int main() {
    turnyard::Match match("halite3");
    Bot bot(match.briefing());
    while (match.next_turn()) match.answer(bot.play(match.view()));
}
