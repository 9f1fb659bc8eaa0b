#pragma once

#include <array>

#include "rules/check.h"

// Two threads that share an object without a lock seldom overlap, and the layer cannot see the application's locks.
// So a call after which an object has changed hands becomes a suspect. On a later visit its thread is held, before the
// driver is called, for about as long as the gap. If another thread walks in, the race is proven; a lock keeps it out.
namespace fencepost::rules {

struct Subject;

enum class Holding : uint8_t { Allowed, NotNow };

// Learns from a use of an object that other threads use too, and may hold the caller. No lock may be held.
void note_use(Check& check, const Subject& subject, bool write, Holding holding);

// Sites whose objects tend to change hands, which matters for objects too short-lived to have a history of their own.
inline constinit std::array<Relaxed<CallSite>, 256> suspect_sites{};

inline Relaxed<CallSite>& suspect_site_slot(CallSite call) { return suspect_sites[scramble(call.bits()) >> 56]; }
inline bool is_suspect_site(CallSite call) { return suspect_site_slot(call).get() == call; }

// Starts the budget afresh and forgets all suspects.
void begin_provoking();

void add_holds_to(Activity& activity);

}  // namespace fencepost::rules
