// Reads what pods use of each pool's CPU and memory, for lending and for taking back.
#pragma once

#include "absl/functional/function_ref.h"
#include "deviceplugin/spare/scene.h"

namespace berth::plugin {

struct MemoryUse {
  // In a NUMA node, what the kernel cannot drop. In the whole node it includes the page cache that
  // is in use, which a database depends on, and by which the kubelet evicts.
  PoolUse pods;
  Amount ordinary_cache = 0;  // How much of that cache is the ordinary pods'.
  ByPool outside;             // Not damped.
};

// Not thread-safe.
class UseReader {
 public:
  // Says which ordinary pods are to be read one by one. BestEffort pods always are.
  using Wanted = absl::FunctionRef<bool(const PlacedPod&)>;

  static absl::StatusOr<MemoryUse> ReadMemory(const Scene& scene, Wanted wanted);
  // The mean since the last call, so there is none at the first. A pod counts as using all the CPUs
  // that it has to itself. The kernel does not say on which CPUs a pod ran, so its use is divided
  // as Scene::Spread() does.
  absl::StatusOr<std::optional<PoolUse>> ReadCpu(const Scene& scene, Wanted wanted);

 private:
  // In nanoseconds.
  struct CpuTimes {
    struct OfPod {
      Amount used = 0;
      bool best_effort = false;
    };
    Clock::time_point at;
    Amount all_pods = 0;
    Amount best_effort = 0;
    std::map<std::string, OfPod> by_pod;
  };

  static absl::StatusOr<CpuTimes> ReadCpuTimes(const Scene& scene, Wanted wanted);

  std::optional<CpuTimes> last_;
};

}  // namespace berth::plugin
