#include "core/placement/pod_shapes.h"

#include <utility>

namespace berth {
namespace {

// Keeps a pod that fits exactly from being lost to the rounding of floats.
constexpr float kRoundingSlack = 1.00001F;
// More pods than any node takes. It keeps a count within what an int and a float hold exactly.
constexpr float kCountless = 1e6F;

// std::min and std::floor would keep the loops below from being vectorised.
float Lesser(float a, float b) { return a < b ? a : b; }
float RoundDown(float count) { return static_cast<float>(static_cast<int>(count)); }

template <typename Read>
CpuAndMemory ReadCpuAndMemory(Pool pool, Read read) {
  CpuAndMemory amounts;
  for (const Account& account : pool) {
    if (account.resource == kCpu) amounts.cpu = static_cast<float>(read(account));
    if (account.resource == kMemory) amounts.memory = static_cast<float>(read(account));
  }
  return amounts;
}

}  // namespace

float Dot(const PerShape& a, const PerShape& b) {
  // The compiler may not reorder one sum of floats, but it can vectorise four.
  std::array<float, 4> sums{};
  static_assert(kShapeCount % sums.size() == 0);
  for (std::size_t at = 0; at < kShapeCount; at += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane)
      sums[lane] += a[at + lane] * b[at + lane];
  }
  return sums[0] + sums[1] + sums[2] + sums[3];
}

CpuAndMemory RoomOf(Pool pool) {
  return ReadCpuAndMemory(
      pool, [](const Account& account) { return std::max<Amount>(account.Room(), 0); });
}

CpuAndMemory CapacityOf(Pool pool) {
  return ReadCpuAndMemory(pool,
                          [](const Account& account) { return account.Capacity({.load = false}); });
}

void PodShapes::Set(int shape, CpuAndMemory requests, int numa_count) {
  numa_count_[shape] = static_cast<float>(numa_count);
  pods_per_share_[shape] = 1 / static_cast<float>(std::max(numa_count, 1));
  pod_.cpu[shape] = kRoundingSlack / requests.cpu;
  pod_.memory[shape] = kRoundingSlack / requests.memory;
  share_.cpu[shape] = pod_.cpu[shape] * numa_count_[shape];
  share_.memory[shape] = pod_.memory[shape] * numa_count_[shape];
}

PerShape PodShapes::Divisors::Fit(CpuAndMemory room, CpuAndMemory taken) const {
  const auto times = [this](int at, CpuAndMemory amounts) {
    return Lesser(Lesser(amounts.cpu * cpu[at], amounts.memory * memory[at]), kCountless);
  };
  PerShape counts;
  if (taken == CpuAndMemory()) {
    for (int at = 0; at < kShapeCount; ++at) counts[at] = RoundDown(times(at, room));
    return counts;
  }
  const CpuAndMemory left{std::max(room.cpu - taken.cpu, 0.0F),
                          std::max(room.memory - taken.memory, 0.0F)};
  for (int at = 0; at < kShapeCount; ++at) {
    const float before = times(at, room);
    const float after = times(at, left);
    const float in_proportion = RoundDown(before) - (before - after);
    const float exactly = RoundDown(after);
    counts[at] = after >= 2 ? in_proportion : exactly;
  }
  return counts;
}

PerShape PodShapes::SharesIn(CpuAndMemory room, CpuAndMemory taken) const {
  return share_.Fit(room, taken);
}

PerShape PodShapes::PodsIn(CpuAndMemory room, CpuAndMemory taken) const {
  return pod_.Fit(room, taken);
}

void PodShapes::Shares::Add(const PerShape& shares) {
  const PerShape added = shares;  // A copy cannot overlap the members.
  for (int at = 0; at < kShapeCount; ++at) {
    sum[at] += added[at];
    numa_nodes[at] += Lesser(added[at], 1);
  }
}

void PodShapes::Shares::Remove(const PerShape& shares) {
  const PerShape removed = shares;
  for (int at = 0; at < kShapeCount; ++at) {
    sum[at] -= removed[at];
    numa_nodes[at] -= Lesser(removed[at], 1);
  }
}

PerShape PodShapes::PodsOn(const Shares& shares, const PerShape& in_whole) const {
  PerShape pods;
  for (int at = 0; at < kShapeCount; ++at) {
    const float unpinned = in_whole[at];
    const float if_enough = Lesser(shares.sum[at] * pods_per_share_[at], unpinned);
    const float pinned = shares.numa_nodes[at] >= numa_count_[at] ? if_enough : 0.0F;
    pods[at] = numa_count_[at] > 0 ? pinned : unpinned;
  }
  return pods;
}

PerShape PodShapes::PodsOn(const Node& node, CpuAndMemory (*room_of)(Pool)) const {
  Shares shares;
  CpuAndMemory previous_room;
  PerShape in_one{};
  for (int index = 0; index < PinnableNumaNodes(node); ++index) {
    const CpuAndMemory room = room_of(node.pool({Scope::kNuma, index}));
    if (std::exchange(previous_room, room) != room) in_one = SharesIn(room);
    shares.Add(in_one);
  }
  return PodsOn(shares, PodsIn(room_of(node.whole())));
}

}  // namespace berth
