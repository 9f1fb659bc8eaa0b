#pragma once

#include "rules/check.h"
#include "rules/provoker.h"

// Connects the provoker to the application's threads and objects.
namespace fencepost::rules {

struct Subject;

// One for the process, like its budget.
inline constinit Provoker provoker;

enum class Holding : uint8_t { Allowed, NotNow };

// Learns from a use of an object that other threads use too, and may hold the caller. No lock may be held.
void note_use(Check& check, const Subject& subject, bool write, Holding holding);

void begin_provoking();
void add_holds_to(Activity& activity);

}  // namespace fencepost::rules
