// What the code that lends capacity and takes it back knows of the node in one turn.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "deviceplugin/state/accounting.h"

namespace berth::plugin {

// Capacity is lent in the whole node and in each NUMA node. Such a pool goes by the NUMA node's id,
// or by this.
inline constexpr int kWholeNode = -1;

// An amount for each of those pools.
class ByPool {
 public:
  Amount operator[](int pool) const {
    const auto found = amounts_.find(pool);
    return found == amounts_.end() ? 0 : found->second;
  }
  void Add(int pool, Amount amount) { amounts_[pool] = SaturatingAdd((*this)[pool], amount); }
  void Add(const ByPool& other) {
    for (const auto& [pool, amount] : other.amounts_) Add(pool, amount);
  }

 private:
  std::map<int, Amount> amounts_;
};

// What pods use of CPU or of memory.
struct PoolUse {
  ByPool all_pods;
  std::map<std::string, ByPool> by_pod;  // By UID. Only some pods are read one by one.
  // What BestEffort pods that have ended or been deleted still use. It is part of `all_pods`. They
  // may have been spare pods, so it is not taken for the ordinary pods' use.
  ByPool left_over;

  Amount Of(const PlacedPod& placed, int pool) const {
    const auto found = by_pod.find(placed.pod->uid);
    return found == by_pod.end() ? 0 : found->second[pool];
  }
};

// A view, which must not outlive what it refers to. A `resource` is kCpu or kMemory.
struct Scene {
  const MachineSurvey& survey;  // Its report has the outside load.
  const Accounting& accounting;
  const NodeFacts& facts;
  const Damping& damping;
  Clock::time_point now;

  const SpareSettings& settings() const { return survey.profile.spare; }
  // The NUMA nodes, and last the whole node.
  std::vector<int> Pools() const;
  const Supply& SupplyOf(int pool, Resource resource) const;
  Amount SizeOf(int pool, Resource resource) const;
  // How much of `outside` takes room in the pool. It first uses up what the node keeps from pods.
  Amount Intruding(Amount outside, int pool, Resource resource) const;
  // Divides `amount` equally among these NUMA nodes, or with none, among all by their sizes.
  ByPool Spread(Amount amount, Resource resource, const std::vector<int>& numa_nodes) const;
  // The CPUs that the pod has to itself, from Berth or from the kubelet.
  ByPool OwnCpus(const PlacedPod& placed) const;
  // What the pods that are not spare use.
  Amount OrdinaryUse(const PoolUse& use, int pool) const;
  // Such as "NUMA node 1" or "the node".
  static std::string NameOf(int pool);
};

// The most that all pods together can have of a supply in the pool.
Amount SizeForPods(const Supply& supply, int pool, const NodeFacts& facts);

// `pool` must be in the report.
template <typename AnyReport>
auto& SuppliesIn(AnyReport& report, int pool) {
  return pool == kWholeNode ? report.resources
                            : report.numa_nodes[report.NumaIndex(pool)].resources;
}

}  // namespace berth::plugin
