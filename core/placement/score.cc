#include "core/placement/score.h"

namespace berth {
namespace {

// Tuned with tests/sim; see docs/placement-quality.md.
// The share of `pack`'s score that goes by Rarity(). The rest goes by how full the node is.
constexpr double kRarityShare = 0.7;
// The share of Rarity() that goes by the number of large NUMA nodes. The rest goes by their size.
constexpr double kCountShare = 0.7;
// A NUMA node of this many millicores counts as half large.
constexpr double kLargeNumaNode = 24'000;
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

// How well the node could serve pods that few nodes can: from 0 for small NUMA nodes to 1 for four
// or more large ones. It goes by the node's shape and not by its room, so that `pack` turns to such
// nodes last and they drain again; a best fit would keep topping them up with small pods.
double Rarity(const Node& node) {
  const Account* cpu = FindResource(node.whole(), kCpu);
  if (cpu == nullptr) return 0;
  const double count = std::max<double>(node.pool_count(Scope::kNuma), 1);
  const double size = static_cast<double>(cpu->Capacity({.load = false})) / count / kLargeNumaNode;
  const double steep = size * size * size * size;
  const double large = steep / (1 + steep);  // 0.16 for 16 cores, 0.76 for 32, 0.98 for 64.
  return kCountShare * std::min(count * large / 4, 1.0) + (1 - kCountShare) * large;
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
  if (strategy == Strategy::kPack) {
    liking = (1 - kRarityShare) * liking + kRarityShare * (1 - Rarity(node));
  }
  const double score = 0.8 * liking + 0.1 * input.local_disks + 0.1 * input.closeness;
  // Any node that can pin the pod beats any that cannot.
  if (!demand.numa_preferred || demand.slots[Scope::kNuma].empty()) return score;
  return input.unpinned ? 0.4 * score : 0.6 + 0.4 * score;
}

}  // namespace berth
