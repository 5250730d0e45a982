#include "core/placement/pod_mix.h"

#include <bit>
#include <cmath>

namespace berth {
namespace {

// Larger requests are counted as these, which bounds the number of buckets and their sums.
constexpr Amount kMostMillicores = Amount{1} << 22;
constexpr Amount kMostKibibytes = Amount{1} << 36;
constexpr Amount kLeastKibibytes = 1024;
constexpr std::size_t kMostNumaNodes = 15;

// A cluster's first large pod may come when small ones have been spread over all its large nodes.
// So the mix always includes pods that nearly fill a NUMA node, for the NUMA nodes at these ranks
// from the largest. Together they count as if they requested kUnseenShare of the cluster.
constexpr std::array kUnseenRanks = {0.02, 0.1, 0.4};
constexpr float kUnseenShare = 0.02F;
constexpr float kNearlyAll = 0.9F;
// Added to a shape's share of the room, so that its price stays finite when the room runs out.
constexpr float kLeastRoomShare = 0.05F;

// Four steps to each doubling. `amount` is above 0.
std::uint32_t LogStep(Amount amount) {
  const auto scaled = static_cast<std::uint64_t>(amount) << 2;
  const auto dropped = static_cast<std::uint32_t>(std::bit_width(scaled)) - 3;
  return 4 * dropped + (scaled >> dropped & 3);
}

// Pods that are alike.
struct PodGroup {
  CpuAndMemory requests;  // Of one pod.
  float numa_count = 0;
  float weight = 0;  // In proportion to what all the pods request.
  // For telling groups apart: the NUMA count, CPU and memory, in steps of LogStep().
  std::array<float, 3> position{};
};

// Some groups that one shape will stand for, and the best way to cut them in two.
struct ShapeCluster {
  ShapeCluster(std::span<PodGroup> members, const PodMix& mix) : groups(members) {
    double total = 0;
    std::array<double, 3> sums{};
    std::array<double, 3> squares{};
    for (const PodGroup& group : groups) {
      // It matters more to get a large pod's size right, since fewer places hold it.
      const double weight = static_cast<double>(group.weight) * mix.SizeOf(group.requests);
      total += weight;
      for (std::size_t at = 0; at < sums.size(); ++at) {
        const double offset = group.position[at] - groups[0].position[at];
        sums[at] += weight * offset;
        squares[at] += weight * offset * offset;
      }
    }
    for (std::size_t at = 0; at < sums.size(); ++at) {
      const double along = squares[at] - sums[at] * sums[at] / total;
      if (along <= scatter) continue;
      scatter = along;
      axis = at;
      middle = groups[0].position[at] + sums[at] / total;
    }
  }

  PodGroup Mean() const {
    PodGroup mean;
    for (const PodGroup& group : groups) mean.weight += group.weight;
    for (const PodGroup& group : groups) {
      const float share = group.weight / mean.weight;
      mean.requests.cpu += share * group.requests.cpu;
      mean.requests.memory += share * group.requests.memory;
      mean.numa_count += share * group.numa_count;
    }
    return mean;
  }

  std::span<PodGroup> groups;
  double scatter = 0;  // The weighted sum of squares along `axis`, which has the largest.
  std::size_t axis = 0;
  double middle = 0;
};

// Merges `groups` into at most `limit`, by cutting the most scattered cluster in two again and
// again.
std::vector<PodGroup> MergeGroups(std::vector<PodGroup> groups, std::size_t limit,
                                  const PodMix& mix) {
  if (groups.size() <= limit) return groups;
  std::vector<ShapeCluster> clusters = {{groups, mix}};
  while (clusters.size() < limit) {
    ShapeCluster& widest = *std::ranges::max_element(clusters, {}, &ShapeCluster::scatter);
    if (widest.scatter == 0) break;
    const std::span<PodGroup> all = widest.groups;
    const auto is_below = [&](const PodGroup& group) {
      return group.position[widest.axis] < widest.middle;
    };
    const std::size_t above = all.end() - std::partition(all.begin(), all.end(), is_below);
    if (above == 0 || above == all.size()) {
      widest.scatter = 0;  // It was only an error of rounding.
      continue;
    }
    widest = {all.last(above), mix};
    clusters.emplace_back(all.first(all.size() - above), mix);
  }
  std::vector<PodGroup> merged;
  merged.reserve(clusters.size());
  for (const ShapeCluster& cluster : clusters) merged.push_back(cluster.Mean());
  return merged;
}

// See kUnseenRanks.
std::vector<PodGroup> UnseenPods(std::span<const Node* const> nodes, const PodMix& mix) {
  std::vector<CpuAndMemory> capacities;
  for (const Node* node : nodes) {
    for (int index = 0; index < PinnableNumaNodes(*node); ++index) {
      const CpuAndMemory capacity = CapacityOf(node->pool({Scope::kNuma, index}));
      if (capacity.cpu > 0 && capacity.memory > 0) capacities.push_back(capacity);
    }
  }
  if (capacities.empty()) return {};
  std::ranges::sort(capacities, std::greater<>(),
                    [&](CpuAndMemory each) { return mix.SizeOf(each); });
  std::vector<PodGroup> groups;
  for (const double rank : kUnseenRanks) {
    const CpuAndMemory capacity = capacities[static_cast<std::size_t>(rank * capacities.size())];
    groups.push_back({.requests = {kNearlyAll * capacity.cpu, kNearlyAll * capacity.memory},
                      .numa_count = 1,
                      .weight = kUnseenShare / kUnseenRanks.size()});
  }
  return groups;
}

// Prices the first shapes of `mix`, which are those of `groups`, by the room that `room_of` gives.
PerShape PriceShapes(std::span<const PodGroup> groups, std::span<const Node* const> nodes,
                     CpuAndMemory (*room_of)(Pool), const PodMix& mix) {
  PerShape pods{};
  float all_room = 0;
  for (const Node* node : nodes) {
    const PerShape on_node = mix.shapes.PodsOn(*node, room_of);
    for (int at = 0; at < kShapeCount; ++at) pods[at] += on_node[at];
    all_room += mix.SizeOf(room_of(node->whole()));
  }
  PerShape prices{};
  if (all_room <= 0) return prices;
  float total = 0;
  for (std::size_t at = 0; at < groups.size(); ++at) {
    const float room_share = pods[at] * mix.SizeOf(groups[at].requests) / all_room;
    prices[at] = groups[at].weight / (room_share + kLeastRoomShare);
    total += prices[at];
  }
  for (std::size_t at = 0; at < groups.size(); ++at)
    prices[at] *= mix.SizeOf(groups[at].requests) / total;
  return prices;
}

// The share of the nodes' capacity that pods request.
float RequestedShare(std::span<const Node* const> nodes, const PodMix& mix) {
  float share = 0;
  for (const Node* node : nodes) {
    const auto requested = [&](Resource resource) {
      const Account* account = FindResource(node->whole(), resource);
      return account == nullptr ? 0 : static_cast<float>(account->requested);
    };
    share += mix.SizeOf({requested(kCpu), requested(kMemory)});
  }
  return std::min(share, 1.0F);
}

}  // namespace

void PodMixLearner::Count(const Demand& demand, int pods) {
  const Amount cpu = demand.requests[kCpu];
  const Amount memory = demand.requests[kMemory];
  if (cpu == 0 && memory == 0) return;  // No room is too small for such a pod.
  const Amount millicores = std::clamp<Amount>(cpu, 1, kMostMillicores);
  const Amount kibibytes = std::clamp(memory / 1024, kLeastKibibytes, kMostKibibytes);
  const auto numa_count =
      static_cast<std::uint32_t>(std::min(demand.slots[Scope::kNuma].size(), kMostNumaNodes));
  const auto found =
      buckets_.try_emplace(numa_count << 16 | LogStep(millicores) << 8 | LogStep(kibibytes)).first;
  Bucket& bucket = found->second;
  bucket.pods += pods;
  bucket.millicores += pods * millicores;
  bucket.kibibytes += pods * kibibytes;
  if (bucket.pods <= 0) buckets_.erase(found);
}

std::shared_ptr<const PodMix> PodMixLearner::Learn(std::span<const Node* const> nodes) const {
  CpuAndMemory capacity;
  for (const Node* node : nodes) {
    const CpuAndMemory own = CapacityOf(node->whole());
    capacity = {capacity.cpu + own.cpu, capacity.memory + own.memory};
  }
  if (capacity.cpu <= 0 || capacity.memory <= 0) return nullptr;
  auto mix = std::make_shared<PodMix>();
  mix->size_per_unit = {0.5F / capacity.cpu, 0.5F / capacity.memory};
  mix->requested_share = RequestedShare(nodes, *mix);

  std::vector<PodGroup> groups;
  groups.reserve(buckets_.size());
  float total = 0;
  for (const auto& [key, bucket] : buckets_) {
    const auto pods = static_cast<float>(bucket.pods);
    const CpuAndMemory sum{static_cast<float>(bucket.millicores),
                           1024 * static_cast<float>(bucket.kibibytes)};
    const auto numa_count = static_cast<float>(key >> 16);
    // One NUMA node more sets two pods as far apart as a sixteenfold request does.
    groups.push_back({.requests = {sum.cpu / pods, sum.memory / pods},
                      .numa_count = numa_count,
                      .weight = mix->SizeOf(sum),
                      .position = {16 * numa_count, static_cast<float>(key >> 8 & 255),
                                   static_cast<float>(key & 255)}});
    total += groups.back().weight;
  }
  groups = MergeGroups(std::move(groups), kShapeCount - kUnseenRanks.size(), *mix);
  // The pods may all be on nodes outside the sample.
  for (PodGroup& group : groups) group.weight *= std::max(mix->requested_share, 1e-4F) / total;

  const std::size_t seen = groups.size();
  for (const PodGroup& group : UnseenPods(nodes, *mix)) groups.push_back(group);
  for (int at = 0; at < std::ssize(groups); ++at)
    mix->shapes.Set(at, groups[at].requests, static_cast<int>(std::lround(groups[at].numa_count)));
  // Pods that nobody has seen tell kinds of node apart, but must not keep `spread` off empty nodes.
  mix->room_prices = PriceShapes(std::span(groups).first(seen), nodes, RoomOf, *mix);
  mix->capacity_prices = PriceShapes(groups, nodes, CapacityOf, *mix);
  return mix;
}

std::vector<std::size_t> SampleForLearning(std::size_t count) {
  std::vector<std::size_t> positions(std::min(count, PodMixLearner::kNodeSample));
  // One node from each of as many equal stretches of the list, at an offset that varies.
  for (std::size_t at = 0; at < positions.size(); ++at) {
    const std::size_t begin = at * count / positions.size();
    const std::size_t length = (at + 1) * count / positions.size() - begin;
    positions[at] = begin + at * 618 % 1000 * length / 1000;
  }
  return positions;
}

}  // namespace berth
