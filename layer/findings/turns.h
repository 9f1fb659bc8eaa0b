#pragma once

#include <cstdint>

// Submits, acquires and presents take *turns* in one order, but only submits are numbered. Submit n has the turn
// n * kTurnsOfASubmit, and the other calls take the turns between.
namespace fencepost {

inline constexpr uint64_t kTurnsOfASubmit = uint64_t{1} << 16;
inline constexpr uint64_t kFirstIdOfOtherCalls = uint64_t{1} << 52;

constexpr bool is_turn_of_submit(uint64_t turn) { return turn % kTurnsOfASubmit == 0; }
constexpr uint64_t submits_until(uint64_t turn) { return turn / kTurnsOfASubmit; }

// What a finding calls a turn: a submit's number, or an id that no submit has.
constexpr uint64_t id_of_turn(uint64_t turn) {
    return is_turn_of_submit(turn) ? submits_until(turn) : kFirstIdOfOtherCalls + turn;
}
constexpr uint64_t turn_of_id(uint64_t id) {
    return id < kFirstIdOfOtherCalls ? id * kTurnsOfASubmit : id - kFirstIdOfOtherCalls;
}

}  // namespace fencepost
