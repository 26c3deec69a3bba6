// Border pieces take their weakest neighbour once they can. Inner pieces grow, then move north or west.

#include <climits>

#include "turnyard.hpp"

using turnyard::Table, turnyard::Value;

enum Direction { STILL, NORTH, EAST, SOUTH, WEST };
constexpr int DX[] = {0, 0, 1, 0, -1};
constexpr int DY[] = {0, -1, 0, 1, 0};
constexpr int STRENGTH_MAX = 255;
constexpr int TURNS_OF_GROWTH = 5;

class Bot {
public:
    explicit Bot(const Value& briefing)
        : tag(briefing["tag"].integer()),
          width(briefing["width"].integer()),
          height(briefing["height"].integer()),
          production(briefing["production"].table()) {}

    Table play(const Value& view) {
        owner = view["owner"].table();
        strength = view["strength"].table();
        Table orders;
        for (int y = 0; y < height; ++y) {
            for (int x = 0; x < width; ++x) {
                if (owner[y][x] == tag) orders.push_back({x, y, choose(x, y)});
            }
        }
        return orders;
    }

private:
    Direction choose(int x, int y) const {
        Direction weakest = STILL;
        int defence = INT_MAX;
        for (Direction direction : {NORTH, EAST, SOUTH, WEST}) {
            const int to_x = (x + DX[direction] + width) % width,
                      to_y = (y + DY[direction] + height) % height;
            if (owner[to_y][to_x] != tag && strength[to_y][to_x] < defence) {
                weakest = direction;
                defence = strength[to_y][to_x];
            }
        }
        const int own = strength[y][x];
        if (weakest != STILL) return own > defence || own == STRENGTH_MAX ? weakest : STILL;
        if (own <= TURNS_OF_GROWTH * production[y][x]) return STILL;
        return (x + y) % 2 == 0 ? NORTH : WEST;
    }

    int tag, width, height;
    Table production, owner, strength;  // By y and then x.
};

int main() {
    turnyard::Match match("halite1");
    Bot bot(match.briefing());
    while (match.next_turn()) match.answer(bot.play(match.view()));
}
