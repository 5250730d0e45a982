// Chooses which of the scheduler's candidates filter returns.
#pragma once

#include "core/placement/node_sampler.h"
#include "core/placement/preferences.h"
#include "extender/cache/answers.h"
#include "extender/cache/unbound_pods.h"

namespace berth::extender {

// One look at the candidates. It changes nothing but the sampler. Its arguments must outlive it.
class NodeChoice {
 public:
  NodeChoice(const NodeTable& nodes, const UnboundPods& unbound, const PendingPod& pod,
             std::span<const std::string_view> candidates, Clock::time_point now);

  // Chooses the best `limit` nodes by Berth's score, for the scheduler to score. With a limit of 0,
  // it chooses all that fit.
  void ChooseShortlist(NodeSampler& sampler, std::size_t limit);
  // Chooses one node: among those that fit and that the pod prefers most, the best by Berth's
  // score.
  void ChooseOne(NodeSampler& sampler, const Preferences& preferences);
  // Takes the contested nodes out of the choice, unless no other node would be left. If a bind that
  // would end a contest is due at any moment, it changes nothing and returns until when to wait.
  std::optional<Clock::time_point> AvoidContestedNodes(Clock::duration patience);

  Filtered& result() { return result_; }
  // Whether a node with room was left out, because of a contest that involves a volume.
  bool any_skipped() const { return any_skipped_; }

 private:
  // Returns the node's score, or nothing if the pod cannot have it.
  std::optional<double> Try(const CachedNode& node, std::size_t at);
  void ChooseOneOf(NodeSampler& sampler, std::span<const std::size_t> positions);

  const NodeTable& nodes_;
  const UnboundPods& unbound_;
  const PendingPod& pod_;
  const std::span<const std::string_view> candidates_;
  const Clock::time_point now_;
  const bool volume_contests_;
  Filtered result_;
  bool any_skipped_ = false;
  // A node that the pod fits only if the pods that were just sent there are never bound.
  std::optional<std::size_t> last_resort_;
};

}  // namespace berth::extender
