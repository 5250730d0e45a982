// Keeps one copy of each distinct Demand (what a pod requests of a node). A cluster has far fewer
// pod templates than pods, so this saves memory, and two demands can be compared by their pointers.
#pragma once

#include <memory>
#include <unordered_set>

#include "core/model/demand.h"

namespace berth::extender {

using SharedDemand = std::shared_ptr<const Demand>;

// Not thread-safe. The demands that it returns never change, so any thread may read or keep them.
// A demand that nobody else points to is dropped when the pool next grows.
class DemandPool {
 public:
  SharedDemand Share(const Demand& demand) {
    if (const auto found = demands_.find(demand); found != demands_.end()) return *found;
    if (demands_.size() >= sweep_at_) {
      std::erase_if(demands_, [](const SharedDemand& held) { return held.use_count() == 1; });
      sweep_at_ = demands_.size() * 3 / 2 + kSlack;
    }
    return *demands_.insert(std::make_shared<const Demand>(demand)).first;
  }

 private:
  static constexpr std::size_t kSlack = 256;

  struct ByValue {
    using is_transparent = void;
    static const Demand& Of(const Demand& demand) { return demand; }
    static const Demand& Of(const SharedDemand& demand) { return *demand; }
    std::size_t operator()(const auto& demand) const { return Of(demand).Hash(); }
    bool operator()(const auto& a, const auto& b) const { return Of(a) == Of(b); }
  };

  std::unordered_set<SharedDemand, ByValue, ByValue> demands_;
  std::size_t sweep_at_ = kSlack;
};

}  // namespace berth::extender
