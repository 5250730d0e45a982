// One copy of each distinct Demand. A cluster's pods come from far fewer templates than there are
// pods, and equal pointers then stand for equal demands.
#pragma once

#include <memory>
#include <unordered_set>

#include "core/model/demand.h"

namespace berth::extender {

using SharedDemand = std::shared_ptr<const Demand>;

// Not thread-safe, though its results may go anywhere.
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
