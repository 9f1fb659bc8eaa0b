#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace renderer {

// Measurements of one thing. Times are kept in milliseconds.
class Samples {
  public:
    void add(double value) { values_.push_back(value); }
    void add(std::chrono::duration<double, std::milli> time) { add(time.count()); }

    size_t count() const { return values_.size(); }
    double median() { return quantile(0.5); }

    // The value that this share of the samples, less than 1, lies below.
    double quantile(double share) {
        if (values_.empty()) return 0;
        std::sort(values_.begin(), values_.end());
        return values_[static_cast<size_t>(share * static_cast<double>(values_.size()))];
    }

  private:
    std::vector<double> values_;
};

}  // namespace renderer
