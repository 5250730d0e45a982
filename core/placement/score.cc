#include "core/placement/score.h"

#include <cmath>

namespace berth {
namespace {

// The weights of a score's parts, where added waste and scarcity each weigh 1. They were tuned with
// tests/sim; see docs/placement-quality.md.
constexpr double kSpreadWeight = 1;
constexpr double kPackWeight = 0.3;
constexpr double kNearnessWeight = 0.5;  // For local disks, and again for close NUMA nodes.
// `spread` avoids filling a node beyond kCrowded. The weight is that in an empty cluster, and falls
// to 0 as the cluster fills to kBusyCluster, because keeping room for large pods then matters more.
constexpr double kCrowded = 0.75;
constexpr double kCrowdingWeight = 8;
constexpr double kBusyCluster = 0.5;

// Within the strategy's part: the weights of the pod's NUMA nodes and of its disks, where the whole
// node weighs 1.
constexpr double kNumaWeight = 1;
constexpr double kDiskWeight = 0.5;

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

  double most() const { return most_; }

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

Fullness FullnessOf(Pool pool, std::span<const Amounts::Entry> charges, bool charged) {
  Fullness fullness;
  for (const Account& account : pool) {
    if (account.resource == kNuma) continue;  // Its slots are plentiful, and say nothing.
    const Amounts::Entry* charge = FindResource(charges, account.resource);
    // A pod uses CPU, memory and bandwidth whether it asks for them or not.
    const Resource resource = account.resource;
    if (charge != nullptr || resource == kCpu || resource == kMemory ||
        resource == kDiskBandwidth) {
      fullness.Add(&account, charge != nullptr && charged ? charge->amount : 0);
    }
  }
  return fullness;
}

Fullness FullnessOf(const Node& node, const Demand& demand, bool charged) {
  const Basis basis{.load = !node.observing()};
  Fullness fullness;
  for (const Account& account : node.whole()) {
    const Resource resource = account.resource;
    if (resource.IsBuiltIn()) continue;
    const Amount request = demand.requests[resource];
    if (resource == kCpu || resource == kMemory || request > 0) {
      fullness.Add(&account, charged ? request : 0, basis);
    }
  }
  return fullness;
}

double StrategyWeight(Strategy strategy) {
  return strategy == Strategy::kSpread ? kSpreadWeight : kPackWeight;
}

// Maps every number to between 0 and 1, in order. It is steepest around 0, which gives 0.5.
double Squash(double merit) { return 0.5 + 0.5 * merit / std::sqrt(1 + merit * merit); }

}  // namespace

double ScorePool(Pool pool, std::span<const Amounts::Entry> charges, Strategy strategy) {
  return FullnessOf(pool, charges, /*charged=*/true).Score(strategy);
}

// A pod fills a large node less than a small one, so counting it would draw `spread` to the large
// nodes, which large pods need. With a mix, Crowding() keeps a pod from filling a small node.
Scorer::Scorer(const Node& node, const Demand& demand, const Search& search,
               std::span<const Amounts::Entry> numa_share)
    : node_(node),
      demand_(demand),
      search_(search),
      numa_share_(numa_share),
      counts_pod_(search.mix == nullptr || search.strategy == Strategy::kPack) {
  if (search.mix != nullptr) waste_.emplace(*search.mix, node, demand);
}

double Scorer::ScoreNumaNode(int index) const {
  if (!waste_) return NumaLiking(index);
  return StrategyWeight(search_.strategy) * kNumaWeight / (1 + kNumaWeight) * NumaLiking(index) -
         waste_->AddedWaste({&index, 1});
}

double Scorer::ScoreNode(const ScoreInput& input) const {
  double score = 0;
  if (waste_) {
    score = Squash(StrategyWeight(search_.strategy) * (Liking(input) - 0.5) - Crowding() -
                   kNearnessWeight * (2 - input.local_disks - input.closeness) -
                   waste_->AddedWaste(input.numa) - waste_->Scarcity());
  } else {
    score = 0.8 * Liking(input) + 0.1 * input.local_disks + 0.1 * input.closeness;
  }
  const std::size_t wanted = demand_.slots[Scope::kNuma].size();
  if (!demand_.numa_preferred || wanted == 0) return score;
  return (1 - kPinnedBonus) * score + (input.numa.size() < wanted ? 0 : kPinnedBonus);
}

double Scorer::NumaLiking(int index) const {
  return FullnessOf(node_.pool({Scope::kNuma, index}), numa_share_, counts_pod_)
      .Score(search_.strategy);
}

// How much the strategy likes the fullness of the node and of the pod's pools, from 0 to 1.
double Scorer::Liking(const ScoreInput& input) const {
  double sum = FullnessOf(node_, demand_, counts_pod_).Score(search_.strategy);
  double weight = 1;
  if (!input.numa.empty()) {
    for (const int index : input.numa)
      sum += kNumaWeight * NumaLiking(index) / static_cast<double>(input.numa.size());
    weight += kNumaWeight;
  }
  if (input.disks) {
    sum += kDiskWeight * *input.disks;
    weight += kDiskWeight;
  }
  return sum / weight;
}

double Scorer::Crowding() const {
  const double weight = kCrowdingWeight * (1 - search_.mix->requested_share / kBusyCluster);
  if (search_.strategy != Strategy::kSpread || weight <= 0) return 0;
  return weight * std::max(FullnessOf(node_, demand_, /*charged=*/true).most() - kCrowded, 0.0);
}

}  // namespace berth
