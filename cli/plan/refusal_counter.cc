#include "cli/plan/refusal_counter.h"

#include <algorithm>

#include "core/placement/candidates.h"
#include "core/placement/place.h"

namespace berth::cli {
// These are not in an anonymous namespace, because RefusalCounter::Kind has them as members.
inline namespace refusal_tables {

// Each kind takes a few hundred bytes for each node.
constexpr std::size_t kMostKinds = 32;
// A ShortfallKey has a bit for each resource.
constexpr std::size_t kMostResources = 24;

// Where a pod first runs short on a node, and of what. 0 means nowhere.
using ShortfallKey = std::uint32_t;
enum class CheckStage : std::uint32_t { kAllocatable = 1, kWholeNode, kOutsideLoad, kNuma, kDisks };
ShortfallKey KeyOf(CheckStage stage, std::uint32_t resources) {
  return static_cast<std::uint32_t>(stage) << kMostResources | resources;
}

// What pods of one kind have in common. It is nothing for a pod whose answers can depend on more
// than where it runs short: on its volumes, a quota, cores, devices, or which pools score best.
struct PodKind {
  static std::optional<PodKind> Of(const PodInfo& entry, const Policy& policy) {
    const Demand& demand = entry.pod.demand;
    if (!entry.pod.claims.empty() || !demand.claims.empty() || !demand.rate_allowance.empty())
      return std::nullopt;
    if (demand.exclusive || demand.FollowsDevices()) return std::nullopt;
    for (const std::vector<int>& slots : demand.slots.values) {
      if (!slots.empty() && slots.front() != slots.back()) return std::nullopt;
    }
    PodKind kind{demand, CheckDemand(demand, policy), entry.needs.rules};
    for (const Amounts::Entry& request : demand.requests) {
      if (!IsSlotResource(request.resource)) kind.demand.requests.Set(request.resource, 1);
    }
    kind.demand.static_needs = {};
    kind.demand.priority = demand.priority >= policy.critical_priority;
    return kind;
  }

  Demand demand;
  std::optional<Refusal> invalid;
  NodeRules rules;
  bool operator==(const PodKind&) const = default;
};

// The amounts of one pod in the order of its requests: in all, and on each pool of either kind.
struct PodAmounts {
  explicit PodAmounts(const Demand& demand) {
    for (const Amounts::Entry& request : demand.requests) {
      whole.push_back(request.amount);
      for (const Scope kind : kPoolKinds)
        shares[kind].push_back(
            Share(request.amount, std::max<Amount>(std::ssize(demand.slots[kind]), 1)));
    }
  }
  std::vector<Amount> whole;
  ByPoolKind<std::vector<Amount>> shares;
};

// Every room of one node that Place() and CheckAllocatable() compare with the amounts of one kind
// of pod, in the order in which they do so.
class NodeRooms {
 public:
  NodeRooms(const NodeInfo& info, const Demand& demand, const Policy& policy)
      : kubelet_aligns_(info.node.kubelet_aligns()) {
    const Node& node = info.node;
    // A pod that only prefers to be pinned is refused for the reasons of an unpinned one.
    const bool pinned = !demand.slots[Scope::kNuma].empty() && !demand.numa_preferred;
    const Basis basis{.load = LoadRefuses(node, demand, policy),
                      .bound_memory = pinned && demand.bind_memory};
    for (const Amounts::Entry& request : demand.requests) {
      const Account* account = FindResource(node.whole(), request.resource);
      if (account == nullptr) {
        rooms_.insert(rooms_.end(), {0, 0, 0});
      } else {
        rooms_.insert(rooms_.end(),
                      {info.object.facts.allocatable[request.resource] - account->requested,
                       account->Room(basis),
                       account->Room({.load = false, .bound_memory = basis.bound_memory})});
      }
    }
    if (pinned) {
      wanted_[Scope::kNuma] = std::ssize(demand.slots[Scope::kNuma]);
      for (int index = 0; index < node.pool_count(Scope::kNuma); ++index)
        AddPool(node, {Scope::kNuma, index}, demand, basis);
    }
    if (!demand.slots[Scope::kDisk].empty()) {
      wanted_[Scope::kDisk] = std::ssize(demand.slots[Scope::kDisk]);
      for (int index = 0; index < node.disk_count(); ++index) {
        if (node.OffersScratch(index, demand.disk_class))
          AddPool(node, {Scope::kDisk, index}, demand, basis);
      }
    } else if (const int index = node.report().DefaultDiskIndex(); index >= 0) {
      wanted_[Scope::kDisk] = 1;
      AddPool(node, {Scope::kDisk, index}, demand, basis);
    }
  }

  // Returns nothing if the node's answer has to be asked for each pod.
  std::optional<ShortfallKey> FindShortfall(const PodAmounts& pod) const {
    const std::size_t count = pod.whole.size();
    if (kubelet_aligns_ || count + unrequested_.size() > kMostResources) return std::nullopt;
    const Amount* room = rooms_.data();
    for (std::uint32_t at = 0; at < count; ++at) {
      if (room[3 * at] < pod.whole[at]) return KeyOf(CheckStage::kAllocatable, at);
    }
    for (std::uint32_t at = 0; at < count; ++at, room += 3) {
      if (room[1] < pod.whole[at])
        return KeyOf(room[2] < pod.whole[at] ? CheckStage::kWholeNode : CheckStage::kOutsideLoad,
                     at);
    }
    for (const Scope kind : kPoolKinds) {
      const Amount* share = pod.shares[kind].data();
      int roomy = 0;
      std::uint32_t all_lack = (1U << kMostResources) - 1;
      for (int pool = 0; pool < pools_[kind]; ++pool) {
        auto lacks = static_cast<std::uint32_t>(*room++);
        for (std::uint32_t at = 0; at < count; ++at) lacks |= (*room++ < share[at] ? 1U : 0U) << at;
        roomy += lacks == 0 ? 1 : 0;
        all_lack &= lacks == 0 ? all_lack : lacks;
      }
      if (roomy < wanted_[kind])
        return KeyOf(kind == Scope::kNuma ? CheckStage::kNuma : CheckStage::kDisks, all_lack);
    }
    return 0;
  }

 private:
  // Appends the bits of what the pool lacks for every pod of the kind, which is slots or what they
  // are charged. Then appends its room for each request.
  void AddPool(const Node& node, PoolRef ref, const Demand& demand, Basis basis) {
    ++pools_[ref.scope];
    Charges charges = PoolShare(node, demand, ref.scope, 1);
    const std::size_t requested = charges.size();
    if (const std::vector<int>& slots = demand.slots[ref.scope]; !slots.empty())
      AddSlots(node, ref, slots.back(), charges);
    const std::size_t lacks = rooms_.size();
    rooms_.push_back(0);
    for (const Amounts::Entry& request : demand.requests) {
      const bool charged =
          FindResource(std::span(charges).first(requested), request.resource) != nullptr;
      rooms_.push_back(charged ? RoomIn(node.pool(ref), request.resource, basis) : kUnlimited);
    }
    for (const Amounts::Entry& charge : std::span(charges).subspan(requested)) {
      if (RoomIn(node.pool(ref), charge.resource, basis) >= charge.amount) continue;
      if (std::ranges::count(unrequested_, charge.resource) == 0)
        unrequested_.push_back(charge.resource);
      const std::size_t bit =
          std::ranges::distance(demand.requests) +
          (std::ranges::find(unrequested_, charge.resource) - unrequested_.begin());
      if (bit < kMostResources) rooms_[lacks] |= Amount{1} << bit;
    }
  }

  bool kubelet_aligns_;
  // For each request, its room by allocatable, in the whole node, and there without outside load.
  // Then what AddPool() appends for each NUMA node and each disk.
  std::vector<Amount> rooms_;
  ByPoolKind<int> pools_;
  ByPoolKind<int> wanted_;
  std::vector<Resource> unrequested_;  // Their bits follow those of the requests.
};

}  // namespace refusal_tables

class RefusalCounter::Kind {
 public:
  Kind(PodKind kind, std::size_t nodes) : kind_(std::move(kind)), rows_(nodes) {}

  bool Is(const PodKind& kind) const { return kind_ == kind; }
  void Forget(std::size_t node) { rows_[node].reset(); }

  // Returns nothing if the pod fits some node.
  std::optional<std::vector<std::string>> Count(const ClusterSnapshot& cluster,
                                                const PodInfo& entry) {
    const PodAmounts amounts(entry.pod.demand);
    for (CountedResult& answer : answers_) answer.nodes = 0;
    for (std::size_t node = 0; node < rows_.size(); ++node) {
      const std::optional<std::size_t> answer = AnswerOf(node, cluster, entry, amounts);
      if (!answer) return std::nullopt;
      ++answers_[*answer].nodes;
    }
    return DescribeRefusals(answers_, entry.pod.demand);
  }

 private:
  struct Row {
    NodeRooms rooms;
    absl::InlinedVector<std::pair<ShortfallKey, std::uint32_t>, 6>
        answers;  // Positions in answers_.
  };

  // A position in answers_, or nothing if the pod fits.
  std::optional<std::size_t> AnswerOf(std::size_t node, const ClusterSnapshot& cluster,
                                      const PodInfo& entry, const PodAmounts& amounts) {
    const NodeInfo& info = cluster.nodes[node];
    std::optional<Row>& row = rows_[node];
    if (!row) row = Row{NodeRooms(info, entry.pod.demand, cluster.policy)};
    const std::optional<ShortfallKey> key = row->rooms.FindShortfall(amounts);
    for (const auto& [known, answer] : row->answers) {
      if (key == known) return answer;
    }
    const FilterResult result = cluster.Filter(info, entry);
    if (std::holds_alternative<Score>(result)) return std::nullopt;
    const std::size_t answer =
        std::ranges::find(answers_, result, &CountedResult::result) - answers_.begin();
    if (answer == answers_.size()) answers_.push_back({result});
    // Held room is not in the table, and is not held against every pod.
    if (key && result != FilterResult(Refusal{Refusal::Code::kRoomHeld}))
      row->answers.emplace_back(*key, answer);
    return answer;
  }

  PodKind kind_;
  std::vector<std::optional<Row>> rows_;  // One for each node, made when it is needed.
  std::vector<CountedResult> answers_;
};

RefusalCounter::RefusalCounter(const ClusterSnapshot& cluster) : cluster_(cluster) {}
RefusalCounter::~RefusalCounter() = default;

std::vector<std::string> RefusalCounter::Count(const PodInfo& entry) {
  std::optional<PodKind> kind = PodKind::Of(entry, cluster_.policy);
  if (kind && kinds_.size() < kMostKinds &&
      std::ranges::none_of(kinds_, [&](const auto& known) { return known->Is(*kind); })) {
    kinds_.push_back(std::make_unique<Kind>(*std::move(kind), cluster_.nodes.size()));
  }
  return cluster_.CountRefusals(entry);
}

std::optional<std::vector<std::string>> RefusalCounter::CountIfKnownToFitNowhere(
    const PodInfo& entry) {
  if (kinds_.empty()) return std::nullopt;
  const std::optional<PodKind> kind = PodKind::Of(entry, cluster_.policy);
  for (const std::unique_ptr<Kind>& known : kinds_) {
    if (kind && known->Is(*kind)) return known->Count(cluster_, entry);
  }
  return std::nullopt;
}

void RefusalCounter::NodeChanged(std::size_t node) {
  for (const std::unique_ptr<Kind>& kind : kinds_) kind->Forget(node);
}

}  // namespace berth::cli
