#include "core/placement/pod_mix.h"

#include <cmath>

namespace berth {

void PodMixLearner::Count(const Demand& demand, int pods) {
  const Amount cpu = std::clamp<Amount>(demand.requests[kCpu], 1, Amount{1} << 24);
  const Amount memory = std::clamp<Amount>(demand.requests[kMemory] >> 20, 1, Amount{1} << 28);
  const auto step = [](Amount amount) { return static_cast<int>(2 * std::log2(amount)); };
  const int numa_count = std::min<int>(std::ssize(demand.slots[Scope::kNuma]), 16);
  const auto at = buckets_.try_emplace({numa_count, step(cpu), step(memory)}).first;
  Bucket& bucket = at->second;
  bucket = {bucket.pods + pods, bucket.cpu + pods * cpu, bucket.memory + pods * memory};
  if (bucket.pods <= 0) buckets_.erase(at);
}

std::shared_ptr<const PodMix> PodMixLearner::Learn(std::span<const Node* const>) const {
  if (buckets_.empty()) return nullptr;
  std::vector<std::pair<std::array<int, 3>, Bucket>> common(buckets_.begin(), buckets_.end());
  std::ranges::stable_sort(common, {}, [](const auto& entry) { return -entry.second.cpu; });
  common.resize(std::min<std::size_t>(common.size(), PodMix::kShapes));
  float total = 0;
  for (const auto& [key, bucket] : common) total += static_cast<float>(bucket.cpu);
  auto mix = std::make_shared<PodMix>();
  for (std::size_t at = 0; at < common.size(); ++at) {
    const auto& [key, bucket] = common[at];
    const auto pods = static_cast<float>(bucket.pods);
    mix->per_cpu[at] = pods / static_cast<float>(bucket.cpu);
    mix->per_memory[at] = pods / static_cast<float>(bucket.memory) / (1 << 20);
    mix->numa_count[at] = static_cast<float>(key[0]);
    mix->price[at] = static_cast<float>(bucket.cpu) / total / mix->per_cpu[at];
  }
  return mix;
}

}  // namespace berth
