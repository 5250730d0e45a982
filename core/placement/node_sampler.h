// Finds good nodes for a pod without trying every node of a large cluster. There are two ways to
// search: SchedulerSample by default, and NodeSampler if the configuration sets a shortlist.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"

namespace berth {

// Predicts how a cluster chooses with the default settings, for `plan` and the simulator.
// kube-scheduler walks its list of nodes, from where it last stopped, until enough of them pass its
// own checks. Berth takes the best of those. If the pod fits none of them, Berth takes the best of
// all the other nodes. It is not thread-safe.
class SchedulerSample {
 public:
  // The fewest nodes that kube-scheduler can be told to look for.
  static constexpr std::size_t kDefaultSize = 100;

  // A `size` of 0 tries every node.
  explicit SchedulerSample(std::size_t size = kDefaultSize) : size_(size) {}

  // Returns the position of the chosen node among `count`, or nothing if the pod fits none. The
  // earliest position wins a tie. `passes` makes kube-scheduler's checks. `score_of` makes those
  // and Berth's, and returns nothing for a node that the pod does not fit.
  std::optional<std::size_t> Best(std::size_t count, absl::FunctionRef<bool(std::size_t)> passes,
                                  absl::FunctionRef<std::optional<double>(std::size_t)> score_of);

 private:
  std::size_t size_;
  std::size_t next_ = 0;
};

// A search first tries the nodes that were on the previous search's shortlist, so that the `pack`
// strategy stays with the nodes that it is filling. It then tries other nodes, going on from where
// the previous search stopped, until enough of them fit.
//
// The sampler remembers nodes by name, so the list of candidates may differ from call to call. It
// keeps no pointer into its arguments. It is not thread-safe.
class NodeSampler {
 public:
  // A search ends when this many times `limit` nodes fit, and at least one of them has no
  // PreferNoSchedule taint. With a limit of 50, the shortlist is the best 50 of 150 nodes.
  static constexpr std::size_t kOversampling = 3;

  // What the caller says about a node that the pod fits.
  struct Suitability {
    double score = 0;
    std::string_view zone;        // Must stay valid until Shortlist() returns.
    bool softly_tainted = false;  // The node has a PreferNoSchedule taint.
  };
  // Called at most once for each position in `candidates`. It returns nothing for a node that the
  // pod does not fit, or that the caller wants left out for a reason of its own. A caller that
  // needs the refusals records them here.
  using TryNode = absl::FunctionRef<std::optional<Suitability>(std::size_t position)>;

  struct Choice {
    std::size_t position = 0;  // In `candidates`.
    double score = 0;
  };

  // The extender moves on to other nodes for each pod. `plan` gives the same nodes to several pods
  // in a row, because fetching a node into the processor's cache costs more than scoring it.
  explicit NodeSampler(std::size_t pods_per_sample = 1) : pods_per_sample_(pods_per_sample) {}

  // Returns at most `limit` nodes that fit, the highest score first. The first is the earliest
  // candidate among those that tie for the highest score. The result is empty only if every
  // candidate was tried. A `limit` of 0 tries every candidate and returns all that fit.
  //
  // When more than `limit` nodes fit, each zone's best node is kept, then each zone's second best,
  // and so on, so that kube-scheduler can still spread pods over zones. The softly tainted nodes of
  // a zone count as a zone of their own, so that they cannot crowd out the others.
  std::vector<Choice> Shortlist(std::span<const std::string_view> candidates, std::size_t limit,
                                TryNode try_node);

 private:
  struct Favourite {
    std::string name;
    std::size_t position = 0;  // Where it was in the previous list of candidates.
  };
  // The positions of the previous shortlist's nodes in `candidates`, in rising order.
  std::vector<std::size_t> FindFavourites(std::span<const std::string_view> candidates) const;

  std::size_t pods_per_sample_;
  std::size_t searches_ = 0;
  std::size_t cursor_ = 0;
  std::vector<Favourite> favourites_;
};

}  // namespace berth
