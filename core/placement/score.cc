#include "core/placement/score.h"

#include <cmath>

#include "core/placement/pod_mix.h"

namespace berth {
namespace {

// Tuned with tests/sim; see docs/placement-quality.md.
// The weights of the pod's NUMA nodes and of its disks, where the whole node weighs 1.
constexpr ByPoolKind<double> kPoolWeights{{1, 0.5}};

// How full a pool would be, over the resources that the pod is weighed in.
class Fullness {
 public:
  void Add(const Account* account, Amount charge, Basis basis = {}) {
    if (account == nullptr) return;
    const auto size = static_cast<double>(account->Capacity({.load = false}));
    if (size <= 0) return;
    const double free = static_cast<double>(account->Room(basis)) - static_cast<double>(charge);
    const double full = std::clamp(1 - free / size, 0.0, 1.0);
    sum_ += full;
    most_ = std::max(most_, full);
    ++count_;
  }

  // Spread looks half at the scarcest resource. Pack wants all resources to fill together, and
  // still likes a pool better the fuller any one of them is.
  double Score(Strategy strategy) const {
    if (count_ == 0) return 0.5;
    const double mean = sum_ / count_;
    if (strategy == Strategy::kSpread) return 1 - (mean + most_) / 2;
    return mean * (1 - (most_ - mean) / 2);
  }

 private:
  double sum_ = 0;
  double most_ = 0;
  int count_ = 0;
};

double MeanScore(const Node& node, Scope kind, const ChosenPools& chosen, Strategy strategy) {
  double sum = 0;
  for (const int index : chosen.indexes)
    sum += ScorePool(node.pool({kind, index}), chosen.charges, strategy);
  return sum / static_cast<double>(chosen.indexes.size());
}

// What the pool's room is worth to the cluster's pods, after `cpu` and `memory` are taken.
float Worth(const PodMix& mix, Pool pool, Amount cpu, Amount memory) {
  const auto left = [&](Resource resource, Amount taken) {
    const Account* account = FindResource(pool, resource);
    return account == nullptr ? 0 : static_cast<float>(Excess(account->Room(), taken));
  };
  float worth = 0;
  for (int at = 0; at < PodMix::kShapes; ++at) {
    worth += mix.price[at] *
             std::floor(std::max(mix.numa_count[at], 1.0F) *
                        std::min(left(kCpu, cpu) * mix.per_cpu[at],
                                 left(kMemory, memory) * mix.per_memory[at])) /
             std::max(mix.numa_count[at], 1.0F);
  }
  return worth;
}

}  // namespace

double ScorePool(Pool pool, std::span<const Amounts::Entry> charges, Strategy strategy) {
  Fullness fullness;
  for (const Account& account : pool) {
    if (account.resource == kNuma) continue;  // Its slots are plentiful, and say nothing.
    const Amounts::Entry* charge = FindResource(charges, account.resource);
    // A pod uses CPU, memory and bandwidth whether it asks for them or not.
    const Resource resource = account.resource;
    if (charge != nullptr || resource == kCpu || resource == kMemory ||
        resource == kDiskBandwidth) {
      fullness.Add(&account, charge != nullptr ? charge->amount : 0);
    }
  }
  return fullness.Score(strategy);
}

double ScoreNode(const Node& node, const Demand& demand, const ScoreInput& input,
                 Strategy strategy) {
  const Basis basis{.load = node.report().mode != Mode::kObserve};
  Fullness whole;
  for (const Account& account : node.whole()) {
    const Resource resource = account.resource;
    const Amount request = demand.requests[resource];
    if (resource == kCpu || resource == kMemory || (request > 0 && !resource.IsBuiltIn())) {
      whole.Add(&account, request, basis);
    }
  }
  double sum = whole.Score(strategy);
  double weight = 1;
  for (const Scope kind : kPoolKinds) {
    if (input.pools[kind].indexes.empty()) continue;
    sum += kPoolWeights[kind] * MeanScore(node, kind, input.pools[kind], strategy);
    weight += kPoolWeights[kind];
  }
  double liking = sum / weight;
  if (input.mix != nullptr) {
    const Amount cpu = demand.requests[kCpu];
    const Amount memory = demand.requests[kMemory];
    const auto lost = [&](Pool pool, Amount count) {
      return Worth(*input.mix, pool, 0, 0) - Worth(*input.mix, pool, cpu / count, memory / count);
    };
    const std::span<const int> numa = input.pools[Scope::kNuma].indexes;
    double loss = numa.empty() ? lost(node.whole(), 1) : 0;
    for (const int index : numa) loss += lost(node.pool({Scope::kNuma, index}), std::ssize(numa));
    liking = 0.3 * liking + 0.7 / (1 + loss / static_cast<double>(std::max<Amount>(cpu, 1)));
  }
  const double score = 0.8 * liking + 0.1 * input.local_disks + 0.1 * input.closeness;
  // Any node that can pin the pod beats any that cannot.
  if (!demand.numa_preferred || demand.slots[Scope::kNuma].empty()) return score;
  return input.unpinned ? 0.4 * score : 0.6 + 0.4 * score;
}

}  // namespace berth
