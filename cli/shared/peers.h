// Keeps track of which pods are on which nodes, for the rules that depend on other pods: pod
// affinity and anti-affinity, topology spread constraints and host ports.
#pragma once

#include <unordered_set>

#include "cli/shared/snapshot.h"
#include "core/placement/peer_check.h"

namespace berth::cli {

// It starts with the bound pods, and keeps a reference to `cluster`. A node is a position in
// ClusterSnapshot::nodes. Not thread-safe.
class Peers {
 public:
  explicit Peers(const ClusterSnapshot& cluster);

  void Add(const kube::Pod& pod, std::size_t node);
  void Remove(const kube::Pod& pod, std::size_t node);

  // The result holds until the next change.
  PeerCheck CheckFor(const PodInfo& entry) const {
    return {index_, entry.pod.traits, entry.needs.rules, entry.needs.spread};
  }

 private:
  struct HashTraits {
    std::size_t operator()(const PodTraits& traits) const { return traits.Hash(); }
  };

  // One copy for all equal pods, which the index then treats as one group.
  std::unordered_set<PodTraits, HashTraits> traits_;
  ClusterIndex index_;
};

}  // namespace berth::cli
