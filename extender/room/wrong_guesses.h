// The nodes on which Berth has made the scheduler try one pod, and which the scheduler ruled out.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "extender/clock.h"

namespace berth::extender {

// A plain value.
class WrongGuesses {
 public:
  static constexpr std::chrono::seconds kLifetime{300};

  void Add(const std::string& node, Clock::time_point now) {
    nodes_[node] = now;
    ++count_;
  }
  // The scheduler has passed the node after all.
  void Remove(const std::string& node) { nodes_.erase(node); }
  void Expire(Clock::time_point now) {
    std::erase_if(nodes_, [now](const auto& entry) { return now - entry.second > kLifetime; });
    if (nodes_.empty()) count_ = 0;
  }

  // A node that was ruled out twice counts twice.
  int count() const { return count_; }
  int node_count() const { return static_cast<int>(nodes_.size()); }
  bool Contains(std::string_view node) const { return nodes_.contains(node); }
  std::optional<Clock::time_point> TimeOf(std::string_view node) const {
    const auto found = nodes_.find(node);
    return found == nodes_.end() ? std::nullopt : std::optional(found->second);
  }
  // A first wrong guess often means only that the scheduler had not yet seen a pod go. So the node
  // may be tried again after a second, and the pause doubles with each wrong guess.
  bool IsTooSoonFor(std::string_view node, Clock::time_point now) const {
    const std::optional<Clock::time_point> at = TimeOf(node);
    return at && now - *at < std::chrono::seconds(1 << std::min(count_ - 1, 8));
  }

 private:
  std::map<std::string, Clock::time_point, std::less<>> nodes_;
  int count_ = 0;
};

}  // namespace berth::extender
