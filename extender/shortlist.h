// Chooses the few nodes that filter returns. A long reply costs the scheduler more than all of our
// own work does.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "extender/cluster.h"

namespace berth::extender {

// Nodes by their position among the candidates.
struct Selection {
  struct Passed {
    std::size_t at = 0;
    const CachedNode* node = nullptr;  // Valid until the cluster changes.
    double score = 0;
  };
  struct Refused {
    std::size_t at = 0;
    Refusal refusal;
  };
  std::vector<Passed> passed;    // Best first. Empty only if every candidate was tried.
  std::vector<Refused> refused;  // Every candidate, if none fits.
};

// Not thread-safe.
class Shortlist {
 public:
  // The search ends once it has found this many times `limit` nodes that fit, and among them one
  // with no PreferNoSchedule taint.
  static constexpr std::size_t kChoice = 3;

  // Passes the best `limit` of the nodes that it finds, drawn from each zone in turn; with a limit
  // of 0, every node that fits. Each search begins with the previous one's best, so that `pack`
  // stays with the nodes that it is filling, and goes on through a new sample of the rest. A node
  // that fits is left out if the caller `shuns` it.
  Selection Select(const Cluster& cluster, const Applicant& pod,
                   std::span<const std::string_view> candidates, std::size_t limit,
                   absl::FunctionRef<bool(const CachedNode&)> shuns);

 private:
  std::vector<std::string> favourites_;
  std::size_t cursor_ = 0;
};

}  // namespace berth::extender
