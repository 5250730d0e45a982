// Turns noisy samples of load into a figure that is steady enough to publish. Each change of a
// published figure is a write to the API server.
#pragma once

#include <vector>

#include "core/units/amount.h"

namespace berth {

struct Damping {
  // A sample this close to the published value is ignored. It is a share of the pool's physical
  // amount.
  Factor dead_zone{20'000};
  int rise_samples = 3;
  int fall_samples = 8;
  bool operator==(const Damping&) const = default;
};

// Damps one figure. The published value moves only after several samples in a row have been beyond
// the dead zone on the same side: by default 3 above it, or 8 below it. It then moves to the median
// of the last three, so that neither a spike nor the sample in which the load began decides it. Not
// thread-safe.
class Damper {
 public:
  // Takes one sample and returns the value to publish. The very first sample is published as it is.
  // `zone` is the dead zone, converted to an amount.
  Amount Update(Amount sample, Amount zone, const Damping& damping);
  Amount value() const { return value_; }

 private:
  bool started_ = false;
  Amount value_ = 0;
  std::vector<Amount> run_;  // The latest samples in a row that were beyond the dead zone.
};

}  // namespace berth
