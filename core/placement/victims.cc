#include "core/placement/victims.h"

#include <algorithm>

namespace berth {
namespace {

// A branch-and-bound search. Pods that free the same amounts are interchangeable, so it decides
// only how many to take from each group of such pods.
class VictimSearch {
 public:
  VictimSearch(const RoomRequest& request, Node node, const NodeFacts& facts, int& steps)
      : request_(request), node_(std::move(node)), facts_(facts), steps_(steps) {
    if (request.demand.FollowsDevices()) lenient_.emplace(request.demand).numa_preferred = true;
  }

  void AddPods(std::span<const Evictable> pods, std::int64_t highest_priority) {
    for (std::size_t at = 0; at < pods.size(); ++at) {
      const Evictable& pod = pods[at];
      if (pod.priority > highest_priority) continue;
      Group group{.priority = pod.priority, .budget = pod.budget};
      const auto note = [&](PoolRef pool, Resource resource, Amount amount) {
        const int scarce = amount > 0 ? ScarceIndex(pool, resource) : -1;
        if (scarce < 0) return;
        if (std::ssize(group.frees) <= scarce) group.frees.resize(scarce + 1);
        group.frees[scarce] = SaturatingAdd(group.frees[scarce], amount);
      };
      note({}, kPods, 1);
      node_.ForEachCharge(*pod.demand, *pod.placement, note);
      if (group.frees.empty() || (pod.budget != nullptr && pod.budget->allowed <= 0)) continue;
      auto same = std::ranges::find_if(groups_, [&](const Group& other) {
        return other.priority == group.priority && other.budget == group.budget &&
               other.frees == group.frees;
      });
      if (same == groups_.end()) same = groups_.insert(same, std::move(group));
      if (pod.budget == nullptr || std::ssize(same->members) < pod.budget->allowed) {
        same->members.push_back(at);
      }
    }
    for (Group& group : groups_) {
      group.frees.resize(scarce_.size());
      for (std::size_t at = 0; at < scarce_.size(); ++at) {
        group.size += static_cast<double>(group.frees[at]) /
                      static_cast<double>(std::max<Amount>(scarce_[at].requested, 1));
      }
    }
    std::ranges::stable_sort(groups_, [](const Group& a, const Group& b) {
      return a.priority != b.priority ? a.priority < b.priority : a.size > b.size;
    });
  }

  std::optional<VictimSet> Run(const std::optional<VictimCost>& to_beat) {
    bound_ = to_beat.value_or(VictimCost{INT64_MAX});
    end_ = groups_.size();
    if (!MightFit(0, kAnyNumber)) return std::nullopt;
    // Each round admits the pods of one more priority.
    for (end_ = 0; end_ < groups_.size() && best_.empty();) {
      level_ = groups_[end_].priority;
      while (end_ < groups_.size() && groups_[end_].priority == level_) ++end_;
      if (!MightFit(0, MoreAllowed())) continue;
      TakeAllThenGiveBack();
      Explore(0);
    }
    if (best_.empty()) return std::nullopt;
    for (std::size_t at = 0; at < groups_.size(); ++at) groups_[at].taken = best_[at];
    GiveBackNeedless();

    VictimSet set{.cost = Cost()};
    for (const Group& group : groups_) {
      set.victims.insert(set.victims.end(), group.members.begin(),
                         group.members.begin() + group.taken);
    }
    std::ranges::sort(set.victims);
    MightFit(end_, 0);
    set.placement =
        std::get<Fit>(Place(node_, request_.demand, request_.policy, request_.volumes)).placement;
    return set;
  }

 private:
  static constexpr int kAnyNumber = 1 << 20;

  // An account that may have too little room for the request. No other account matters.
  struct Scarce {
    PoolRef pool;
    Resource resource;
    Amount requested = 0;  // With no victim gone.
  };
  struct Group {
    std::int32_t priority = 0;
    const DisruptionBudget* budget = nullptr;
    absl::InlinedVector<Amount, 8> frees;  // What one member frees of each scarce account.
    absl::InlinedVector<std::size_t, 4> members;
    double size = 0;  // Only for ordering.
    int taken = 0;
  };

  // Returns -1 for an account that is not scarce.
  int ScarceIndex(PoolRef pool, Resource resource) {
    const Demand& demand = request_.demand;
    Amount wanted = resource == kPods ? 1 : demand.requests[resource];
    if (pool.scope == Scope::kNuma && resource == kNuma && demand.PinsWithoutSlot()) wanted = 1;
    if (pool.scope == Scope::kDisk && resource.IsDiskRate() &&
        node_.disk(pool.index).charges_slots && !demand.slots[Scope::kDisk].empty()) {
      wanted = kUnlimited;
    }
    // What these pods need depends on the pool, and every free device matters to the second.
    if ((demand.exclusive && (resource == kCpu || resource == kExclusiveCores)) ||
        (pool.scope == Scope::kNuma && resource == demand.near)) {
      wanted = kUnlimited;
    }
    const Account* account = wanted > 0 ? FindResource(node_.pool(pool), resource) : nullptr;
    if (account == nullptr || account->Room({.bound_memory = true}) >= wanted) return -1;
    for (int at = 0; at < std::ssize(scarce_); ++at) {
      if (scarce_[at].pool == pool && scarce_[at].resource == resource) return at;
    }
    scarce_.push_back({pool, resource, account->requested});
    return static_cast<int>(scarce_.size()) - 1;
  }

  // Whether the request would fit if the pods that are taken left, and each account were also
  // relieved of its `more` largest charges among the groups from `first` on. With `more` at 0, the
  // answer is exact.
  bool MightFit(std::size_t first, int more) {
    for (std::size_t at = 0; at < scarce_.size(); ++at) {
      Amount freed = 0;
      largest_.clear();
      for (std::size_t group = 0; group < end_; ++group) {
        const Amount each = groups_[group].frees[at];
        if (each == 0) continue;
        freed = SaturatingAdd(freed, SaturatingMultiply(each, groups_[group].taken));
        if (more > 0 && group >= first) largest_.emplace_back(each, groups_[group].members.size());
      }
      if (more < kAnyNumber) std::ranges::sort(largest_, std::greater<>());
      Amount left = more;
      for (const auto& [each, count] : largest_) {
        const Amount number = std::min(left, count);
        freed = SaturatingAdd(freed, SaturatingMultiply(each, number));
        left -= number;
      }
      node_.SetRequested(scarce_[at].pool, scarce_[at].resource,
                         Excess(scarce_[at].requested, freed));
    }
    const Demand& demand = more > 0 && lenient_ ? *lenient_ : request_.demand;
    return RoomRequest{demand, request_.policy, request_.volumes}.Fits(node_, facts_);
  }
  bool Fits() { return MightFit(end_, 0); }

  VictimCost Cost() const {
    VictimCost cost;
    for (const Group& group : groups_) {
      for (int i = 0; i < group.taken; ++i) cost.Add(group.priority);
    }
    return cost;
  }

  // How many more pods may be taken, if the set is to cost less than the best so far.
  int MoreAllowed() const {
    if (level_ < bound_.highest_priority) return kAnyNumber;
    const VictimCost cost = Cost();
    const int more = bound_.count - cost.count;
    const std::int64_t least_sum =
        cost.priority_sum + std::int64_t{more} * groups_.front().priority;
    return std::max(least_sum < bound_.priority_sum ? more : more - 1, 0);
  }

  // How many of the group's members may be taken, given those of other groups that are.
  int Takeable(const Group& group) const {
    const int members = static_cast<int>(group.members.size());
    if (group.budget == nullptr) return members;
    int left = group.budget->allowed;
    for (const Group& other : groups_) {
      if (&other != &group && other.budget == group.budget) left -= other.taken;
    }
    return std::min(members, left);
  }

  void KeepIfBest() {
    const VictimCost cost = Cost();
    if (cost >= bound_) return;
    bound_ = cost;
    best_.clear();
    for (const Group& group : groups_) best_.push_back(group.taken);
  }

  // Gives back each pod that the request can do without, the highest priorities first.
  void GiveBackNeedless() {
    for (std::size_t at = end_; at-- > 0;) {
      int& taken = groups_[at].taken;
      while (taken > 0) {
        --taken;
        if (Fits()) continue;
        ++taken;
        break;
      }
    }
  }

  // kube-scheduler's own method. It gives the search a good set to beat.
  void TakeAllThenGiveBack() {
    for (std::size_t at = 0; at < end_; ++at) groups_[at].taken = Takeable(groups_[at]);
    if (Fits()) {
      GiveBackNeedless();
      KeepIfBest();
    }
    for (Group& group : groups_) group.taken = 0;
  }

  // The pods that are taken from the groups before `at` do not suffice. Tries the ways to add more.
  void Explore(std::size_t at) {
    if (at == end_ || steps_ <= 0) return;
    --steps_;
    const int more = MoreAllowed();
    if (more == 0 || !MightFit(at, more)) return;
    Group& group = groups_[at];
    for (const int most = std::min(more, Takeable(group)); group.taken < most;) {
      ++group.taken;
      if (!Fits()) continue;
      KeepIfBest();
      --group.taken;
      break;
    }
    for (; group.taken > 0; --group.taken) Explore(at + 1);
    Explore(at + 1);
  }

  const RoomRequest& request_;
  // One more victim can make a pod with berth.dev/near unfit, by freeing a device with no room
  // beside it. So the bounds ask only whether it fits beside some device.
  std::optional<Demand> lenient_;
  Node node_;
  const NodeFacts& facts_;
  int& steps_;
  absl::InlinedVector<Scarce, 8> scarce_;
  std::vector<Group> groups_;  // The lowest priority first, and within one priority the largest.
  std::size_t end_ = 0;        // The groups before this one take part in the present round.
  std::int32_t level_ = 0;     // The highest priority among them.
  VictimCost bound_;
  std::vector<int> best_;  // How many to take from each group. Empty until a set is found.
  std::vector<std::pair<Amount, Amount>> largest_;
};

}  // namespace

std::optional<VictimSet> ChooseVictims(const RoomRequest& request, Node node,
                                       const NodeFacts& facts, std::span<const Evictable> pods,
                                       const std::optional<VictimCost>& to_beat, int& steps) {
  if (to_beat == VictimCost{}) return std::nullopt;
  if (request.Fits(node, facts)) {
    const Verdict verdict = Place(node, request.demand, request.policy, request.volumes);
    return VictimSet{.placement = std::get<Fit>(verdict).placement};
  }
  std::int64_t highest_priority = INT64_MAX;
  if (to_beat) highest_priority = to_beat->highest_priority - (to_beat->count == 0 ? 1 : 0);
  VictimSearch search(request, std::move(node), facts, steps);
  search.AddPods(pods, highest_priority);
  return search.Run(to_beat);
}

}  // namespace berth
