#pragma once

#include <array>
#include <utility>

#include "harness/app.h"

namespace fencepost::barrier_oracle {

// The layer reports a rule once for each pair of call sites in a run. So after a finding the calls come from new sites.
class CallSites {
  public:
    template <typename Result, typename... Parameters>
    void operator()(Result (*function)(Parameters...), std::type_identity_t<Parameters>... arguments) const {
        static constexpr auto kSites = sites<Result, Parameters...>(std::make_index_sequence<kCount>());
        kSites[current_](function, arguments...);
    }

    void advance() { ++current_; }
    bool is_used_up() const { return current_ == kCount; }

  private:
    static constexpr size_t kCount = 96;

    template <size_t Site, typename Result, typename... Parameters>
    static void call_from(Result (*function)(Parameters...), Parameters... arguments) {
        if constexpr (std::is_void_v<Result>) {
            function(arguments...);
        } else {
            test::check(function(arguments...));
        }
        // Keeps an optimizer from making a tail call, or merging the sites.
        [[maybe_unused]] volatile size_t site = Site;
    }

    template <typename Result, typename... Parameters, size_t... Sites>
    static constexpr auto sites(std::index_sequence<Sites...>) {
        return std::array{&call_from<Sites, Result, Parameters...>...};
    }

    size_t current_ = 0;
};

}  // namespace fencepost::barrier_oracle
