// Looks through the whole cluster for a node that has room for a pod, and that the scheduler will
// probably pass. The result is only a guess, since the scheduler runs all its filters there.
#pragma once

#include "core/placement/peer_check.h"
#include "core/placement/preferences.h"
#include "extender/room/context.h"

namespace berth::extender {

// What `pod` makes of each node at this moment.
Preferences PreferencesOf(const RoomContext& context, const PendingPod& pod,
                          const kube::SchedulingNeeds& needs);

// A view of one pod at one moment. Its arguments must outlive it.
class NodeSearch {
 public:
  // `passed` is the scheduler's latest sample. `guesses` is null for a pod that has had no trial.
  NodeSearch(const RoomContext& context, const PendingPod& pod, const kube::SchedulingNeeds& needs,
             const Candidates& passed, const WrongGuesses* guesses)
      : context_(context), pod_(pod), needs_(needs), passed_(passed), guesses_(guesses) {}

  // The ids that `wanted` accepts, less those of nodes that plainly lack room.
  std::vector<std::uint32_t> Narrow(absl::FunctionRef<bool(std::uint32_t id)> wanted) const;

  struct Found {
    const CachedNode* node = nullptr;
    bool compromise = false;  // See CachedNode::IsCompromise().
    // The pod has a rule that Berth cannot check, and that probably rules this node out.
    bool doubtful = false;
  };
  // The best of the nodes `ids`: by the pod's preferences first, and by Berth's score last.
  Found Best(std::vector<std::uint32_t> ids, const Preferences& preferences);

  // Whether a node with room was passed over for a reason that can end without any change to it.
  bool blocked() const { return blocked_; }
  // Whether one such reason was only that the scheduler ruled the node out a moment ago.
  bool too_soon() const { return too_soon_; }
  // How many nodes have been looked at closely.
  std::size_t visits() const { return visits_; }

 private:
  enum class Chance { kNone, kDoubtful, kGood };
  Chance ChanceOn(const CachedNode& node);
  bool BreaksPeerRule(const CachedNode& node);
  Chance ChanceByVolumes(const CachedNode& node);
  bool IsInSampledZone(const CachedNode& node);

  const RoomContext& context_;
  const PendingPod& pod_;
  const kube::SchedulingNeeds& needs_;
  const Candidates& passed_;
  const WrongGuesses* guesses_;
  bool blocked_ = false;
  bool too_soon_ = false;
  std::size_t visits_ = 0;
  // These are worked out when they are first needed.
  std::optional<PeerCheck> peers_;
  std::set<std::string_view> sampled_zones_;
  std::optional<std::set<std::string_view>> static_classes_;
};

}  // namespace berth::extender
