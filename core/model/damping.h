// Turns noisy samples into a figure that is worth publishing.
#pragma once

#include <vector>

#include "core/units/amount.h"

namespace berth {

struct Damping {
  Factor dead_zone{20'000};  // A share of the pool's physical amount.
  int rise_samples = 3;
  int fall_samples = 8;
  bool operator==(const Damping&) const = default;
};

// The published value moves only after several samples in a row lie beyond the dead zone on one
// side. It then moves to the median of the newest of them, so that neither a spike nor the sample
// in which the load began decides it.
class Damper {
 public:
  // Returns the value to publish. The first sample is published as it is. `zone` is the dead zone
  // as an amount.
  Amount Update(Amount sample, Amount zone, const Damping& damping);
  Amount value() const { return value_; }

 private:
  bool started_ = false;
  Amount value_ = 0;
  std::vector<Amount> run_;  // The samples in a row beyond the dead zone.
};

}  // namespace berth
