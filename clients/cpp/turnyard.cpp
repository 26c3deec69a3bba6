#include "turnyard.hpp"

#include <cstdlib>
#include <iostream>
#include <nlohmann/json.hpp>

namespace turnyard {
namespace {

using nlohmann::json;

// Returns the next message of this type, or null when the match is over.
Value receive(const std::string& type) {
    for (std::string line; std::getline(std::cin, line);) {
        auto message = std::make_shared<json>(json::parse(line));
        if (message->at("type") == type) return Value(message);
        if (message->at("type") == "result") break;
        if (message->at("type") == "error") std::cerr << "Refused: " << line << '\n';
    }
    return Value(std::make_shared<json>());
}

}  // namespace

// A part keeps its whole message alive, so a bot may store it.
Value Value::operator[](const char* field) const { return Value({json_, &json_->at(field)}); }

Value Value::operator[](int index) const { return Value({json_, &json_->at(index)}); }

int Value::integer() const { return json_->get<int>(); }

double Value::real() const { return json_->get<double>(); }

Table Value::table() const { return json_->get<Table>(); }

Match::Match(const std::string& game) : output_(nullptr), notes_(std::make_shared<json>(json::array())) {
    std::ios::sync_with_stdio(false);  // Otherwise long lines are read slowly.
    output_.rdbuf(std::cout.rdbuf(std::cerr.rdbuf()));
    std::cout << std::unitbuf;  // So that a crash loses nothing that was printed.
    send({{"type", "hello"}, {"protocol", 1}, {"name", "MyBot"}, {"game", game}});
    question_ = start_ = receive("start");
    if (start_.json().is_null()) std::exit(0);
}

bool Match::next_turn() {
    if (question_["type"].json() == "start") answer({});
    question_ = receive("turn");
    return !question_.json().is_null();
}

std::optional<int> Match::time_left_ms() const {
    const Value left = question_["time_left_ms"];
    return left.json().is_null() ? std::nullopt : std::optional(left.integer());
}

void Match::note_square(int x, int y, const std::string& text) {
    notes_->push_back({{"x", x}, {"y", y}, {"text", text}});
}

void Match::note_unit(int id, const std::string& text) { notes_->push_back({{"unit", id}, {"text", text}}); }

void Match::answer(const Table& orders) {
    send({{"type", "answer"},
          {"match", question_["match"].json()},
          {"turn", question_["turn"].json()},
          {"orders", orders},
          {"notes", *notes_}});
    notes_->clear();
}

void Match::send(const json& message) { output_ << message << std::endl; }

}  // namespace turnyard
