// Keeps one copy of each distinct value, such as a Demand (what a pod requests of a node). A
// cluster has far fewer pod templates than pods, so this saves memory, and two values can be
// compared by their pointers.
#pragma once

#include <algorithm>
#include <memory>
#include <unordered_set>

#include "core/model/demand.h"

namespace berth::extender {

using SharedDemand = std::shared_ptr<const Demand>;

// Not thread-safe. The values that it returns never change, so any thread may read or keep them.
// A value that nobody else points to is dropped when the pool next grows.
template <typename T>
class ValuePool {
 public:
  using Shared = std::shared_ptr<const T>;

  Shared Share(const T& value) {
    if (const auto found = values_.find(value); found != values_.end()) return *found;
    if (values_.size() >= sweep_at_) {
      std::erase_if(values_, [](const Shared& held) { return held.use_count() == 1; });
      sweep_at_ = values_.size() * 3 / 2 + kSlack;
    }
    return *values_.insert(std::make_shared<const T>(value)).first;
  }

  std::size_t size() const { return values_.size(); }

 private:
  static constexpr std::size_t kSlack = 256;

  struct ByValue {
    using is_transparent = void;
    static const T& Of(const T& value) { return value; }
    static const T& Of(const Shared& value) { return *value; }
    std::size_t operator()(const auto& value) const { return Of(value).Hash(); }
    bool operator()(const auto& a, const auto& b) const { return Of(a) == Of(b); }
  };

  std::unordered_set<Shared, ByValue, ByValue> values_;
  std::size_t sweep_at_ = kSlack;
};

}  // namespace berth::extender
