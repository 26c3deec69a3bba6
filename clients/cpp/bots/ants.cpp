// Each ant steps towards food or an enemy hill, and prefers ground that few have trodden.

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <vector>

#include "turnyard.hpp"

using turnyard::Table, turnyard::Value;

constexpr int ME = 0;
constexpr int FAR = 12;  // A goal more steps away than this attracts no ant.
// By direction: north, east, south, west.
constexpr int DOWN[] = {-1, 0, 1, 0};
constexpr int RIGHT[] = {0, 1, 0, -1};

class Bot {
public:
    explicit Bot(const Value& briefing)
        : rows(briefing["rows"].integer()),
          cols(briefing["cols"].integer()),
          water(rows * cols),
          visits(rows * cols) {}

    Table play(const Value& view) {
        // Every row of these tables starts with a row and a column. Hills and ants add their owner.
        for (const auto& found : view["water"].table()) water[square(found[0], found[1])] = true;
        Table goals = view["food"].table(), my_ants, orders;
        std::vector<bool> blocked = water;
        for (const auto& food : goals) blocked[square(food[0], food[1])] = true;
        for (const auto& hill : view["hills"].table()) {
            if (hill[2] != ME) goals.push_back(hill);
        }
        for (const auto& ant : view["ants"].table()) {
            if (ant[2] != ME) continue;
            my_ants.push_back(ant);
            blocked[square(ant[0], ant[1])] = true;  // Two ants on one square would both die.
        }

        for (const auto& ant : my_ants) {
            const int row = ant[0], col = ant[1];
            ++visits[square(row, col)];
            int best = -1, best_cost = INT_MAX;
            for (int direction = 0; direction < 4; ++direction) {
                const int to_row = row + DOWN[direction], to_col = col + RIGHT[direction];
                if (blocked[square(to_row, to_col)]) continue;
                const int cost = visits[square(to_row, to_col)] + steps_to(goals, to_row, to_col);
                if (cost < best_cost) {
                    best = direction;
                    best_cost = cost;
                }
            }
            if (best < 0) continue;
            blocked[square(row + DOWN[best], col + RIGHT[best])] = true;
            orders.push_back({row, col, best});
        }
        return orders;
    }

private:
    // Numbers a square. The map's edges wrap.
    int square(int row, int col) const { return (row + rows) % rows * cols + (col + cols) % cols; }

    // Counts the steps to the nearest goal, as if there were no water.
    int steps_to(const Table& goals, int row, int col) const {
        int nearest = FAR;
        for (const auto& goal : goals) {
            const int down = std::abs(row - goal[0]), across = std::abs(col - goal[1]);
            nearest = std::min(nearest, std::min(down, rows - down) + std::min(across, cols - across));
        }
        return nearest;
    }

    int rows, cols;
    std::vector<bool> water;  // Each square of it is told only once.
    std::vector<int> visits;
};

int main() {
    turnyard::Match match("ants");
    Bot bot(match.briefing());
    while (match.next_turn()) match.answer(bot.play(match.view()));
}
