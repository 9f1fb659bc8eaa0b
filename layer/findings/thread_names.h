#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "findings/finding.h"

namespace fencepost {

// Tells apart threads that share a name, as all do that the application has not named.
class ThreadNames {
  public:
    ThreadNames() = default;
    explicit ThreadNames(const Finding& finding);

    void add(const std::string& name, uint64_t id);

    // `"worker"`; `"worker" (id 4711)` if another thread has that name; `4711` if it has none. Printable.
    std::string describe(const std::string& name, uint64_t id) const;
    std::string describe(const Side& side) const { return describe(side.thread, side.thread_id); }

  private:
    std::map<std::string, std::set<uint64_t>> ids_by_name_;
};

}  // namespace fencepost
