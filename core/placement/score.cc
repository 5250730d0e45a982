#include "core/placement/score.h"

namespace berth {
namespace {

// Tuned with tests/sim; see docs/placement-quality.md.
constexpr double kRarityShare =
    0.7;                             // Of what `pack` thinks of a node; the rest is how full it is.
constexpr double kCountShare = 0.7;  // Of rarity: how many large NUMA nodes, against how large.
constexpr double kLargeNumaNode = 24'000;  // The millicores at which a NUMA node counts half.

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

double MeanScore(const Node& node, Scope scope, std::span<const int> chosen,
                 std::span<const Amounts::Entry> charges, Strategy strategy) {
  double sum = 0;
  for (const int index : chosen) sum += ScorePool(node.pool({scope, index}), charges, strategy);
  return sum / static_cast<double>(chosen.size());
}

// How well the node could serve pods that few nodes can: from 0 for small NUMA nodes to 1 for four
// or more large ones. It goes by the node's shape and not by its room, so that `pack` turns to such
// nodes last and they drain again; a best fit would keep topping them up with small pods.
double Rarity(const Node& node) {
  const Account* cpu = FindResource(node.whole(), kCpu);
  if (cpu == nullptr) return 0;
  const double count = std::max<double>(node.numa_count(), 1);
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

double ScoreNode(const Node& node, const Demand& demand, const Seating& seating,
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
  if (!seating.numa.empty()) {
    sum += MeanScore(node, Scope::kNuma, seating.numa, seating.numa_charges, strategy);
    weight += 1;
  }
  if (!seating.disks.empty()) {
    sum += 0.5 * MeanScore(node, Scope::kDisk, seating.disks, seating.disk_charges, strategy);
    weight += 0.5;
  }
  double liking = sum / weight;
  if (strategy == Strategy::kPack) {
    liking = (1 - kRarityShare) * liking + kRarityShare * (1 - Rarity(node));
  }
  const double score = 0.8 * liking + 0.1 * seating.local_disks + 0.1 * seating.closeness;
  // Any node that can pin the pod beats any that cannot.
  if (!demand.numa_preferred || demand.slots[Scope::kNuma].empty()) return score;
  return seating.unpinned ? 0.4 * score : 0.6 + 0.4 * score;
}

}  // namespace berth
