// Choosing victims: against brute force on random nodes, and in the cases that have a rule of their
// own.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <deque>

#include "core/placement/make_room.h"
#include "tests/core/builders.h"

namespace berth {
namespace {

using Positions = std::vector<std::size_t>;

// A node and its pods. It judges a set of victims by building the node anew without them, which
// shares nothing with the search.
class TestNode {
 public:
  explicit TestNode(Report source) : report(std::make_shared<Report>(std::move(source))) {
    facts.allocatable = {{kCpu, report->resources[0].physical},
                         {kMemory, report->resources[1].physical},
                         {kPods, 110},
                         {kNuma, 1000},
                         {kDisk, 1000},
                         {kDiskBandwidth, 10'000 * kMega}};
  }

  // Adds the pod where Berth would place it. Returns null if it does not fit.
  NodePod* Add(Demand demand, std::int32_t priority, const std::string& app = "") {
    demand.priority = priority;
    const Node node = Without({});
    const Verdict verdict = Place(node, demand, policy);
    if (CheckAllocatable(node, facts, demand) || !std::holds_alternative<Fit>(verdict))
      return nullptr;
    Stored& pod = stored_.emplace_back(
        Stored{std::to_string(stored_.size()), demand, std::get<Fit>(verdict).placement});
    pod.traits.labels.Add("app", app);
    return &node_pods.emplace_back(NodePod{pod.uid, &pod.demand, &pod.placement, &pod.traits});
  }
  void Protect(const std::string& app, int allowed) {
    budgets.Put({.name = app, .selector = {{"app", "In", {app}}}, .allowed = allowed});
  }

  Node Without(const Positions& gone) const {
    Node node(facts, report, policy);
    for (std::size_t at = 0; at < node_pods.size(); ++at) {
      if (std::ranges::count(gone, at) == 0)
        node.Charge(*node_pods[at].demand, *node_pods[at].placement);
    }
    return node;
  }
  bool FitsWithout(const Demand& demand, const Positions& gone) const {
    const Node node = Without(gone);
    return !CheckAllocatable(node, facts, demand) &&
           std::holds_alternative<Fit>(Place(node, demand, policy));
  }
  bool MayGo(const Positions& gone, std::int32_t priority) const {
    std::map<const DisruptionBudget*, int> spent;
    return std::ranges::all_of(gone, [&](std::size_t at) {
      const auto covering = budgets.Covering(*node_pods[at].traits);
      return node_pods[at].demand->priority < priority &&
             (covering.empty() || ++spent[covering[0]] <= covering[0]->allowed);
    });
  }
  VictimCost CostOf(const Positions& gone) const {
    VictimCost cost;
    for (const std::size_t at : gone) cost.Add(node_pods[at].demand->priority);
    return cost;
  }
  std::optional<VictimCost> BruteForce(const Demand& demand) const {
    std::optional<VictimCost> best;
    for (unsigned mask = 0; mask < 1U << node_pods.size(); ++mask) {
      Positions gone;
      for (std::size_t at = 0; at < node_pods.size(); ++at) {
        if ((mask >> at & 1) != 0) gone.push_back(at);
      }
      if ((!best || CostOf(gone) < *best) && MayGo(gone, demand.priority) &&
          FitsWithout(demand, gone))
        best = CostOf(gone);
    }
    return best;
  }

  RoomSearch SearchFor(const Demand& demand) const {
    return {.request = {demand, policy, volumes_},
            .identity = {"new", demand.priority},
            .budgets = &budgets};
  }
  // Valid until the next call.
  Occupancy Occupied() { return {node_.emplace(Without({})), facts, node_pods, holds}; }
  std::optional<Positions> Victims(const Demand& demand) {
    std::optional<VictimSet> set = MakeRoom(SearchFor(demand), Occupied());
    return set ? std::optional(set->victims) : std::nullopt;
  }

  std::shared_ptr<Report> report;
  NodeFacts facts;
  Policy policy;
  DisruptionBudgets budgets;
  std::vector<NodePod> node_pods;
  std::vector<Hold> holds;

 private:
  struct Stored {
    std::string uid;
    Demand demand;
    Placement placement;
    PodTraits traits;
  };
  std::deque<Stored> stored_;
  Volumes volumes_;
  std::optional<Node> node_;
};

Demand Pinned(Amount cpus, std::int32_t priority = 0) {
  Demand demand = Asking({{kCpu, cpus * 1000}, {kNuma, 1}});
  demand.priority = priority;
  return demand;
}

Amount AnyFrom(Amount least, Amount greatest) {
  return *rc::gen::resize(100, rc::gen::inRange(least, greatest + 1));
}

Demand AnyRequest(Amount scale) {
  Amounts requests = {{kCpu, AnyFrom(1, 4 * scale) * 1000}, {kMemory, AnyFrom(0, 4 * scale) * kGi}};
  if (AnyFrom(0, 4) > 0) requests.Set(kNuma, AnyFrom(0, 5) == 0 ? 2 : 1);
  if (AnyFrom(0, 1) > 0) {
    requests.Set(kDisk, AnyFrom(1, 2));
    requests.Set(kDiskBandwidth, AnyFrom(0, 4 * scale) * 20 * kMega);
  }
  Demand demand = Asking(requests);
  // As with the annotation berth.dev/numa-count.
  if (requests[kNuma] == 0 && AnyFrom(0, 1) > 0) demand.slots[Scope::kNuma] = {1};
  return demand;
}

std::unique_ptr<TestNode> AnyTestNode(std::size_t most_pods, Amount cpus) {
  Report report = WithNuma(std::vector<Amount>(AnyFrom(1, 3), cpus * 1000));
  for (NumaNode& numa : report.numa_nodes) numa.resources.push_back({kNuma, AnyFrom(2, cpus)});
  for (Amount count = AnyFrom(1, 3); count > 0; --count) {
    Disk& disk = report.disks.emplace_back(ScratchDisk(std::to_string(count), cpus * 25 * kMega));
    disk.resources[0].physical = AnyFrom(2, cpus);
    disk.resources[1].per_slot = AnyFrom(0, 1) * 20 * kMega;
  }
  auto test_node = std::make_unique<TestNode>(report);
  test_node->Protect("1", static_cast<int>(AnyFrom(0, 2)));
  for (std::size_t tries = 0; tries < 3 * most_pods && test_node->node_pods.size() < most_pods;
       ++tries) {
    test_node->Add(AnyRequest(1), static_cast<std::int32_t>(AnyFrom(-1, 3) * 10),
                   std::to_string(AnyFrom(0, 3)));
  }
  return test_node;
}

Demand AnyPreemptor(Amount scale) {
  Demand demand = AnyRequest(scale);
  demand.priority = static_cast<std::int32_t>(AnyFrom(2, 4) * 10);
  return demand;
}

RC_GTEST_PROP(Victims, SufficeAndNoneIsNeedless, ()) {
  const auto test_node = AnyTestNode(40, 24);
  const Demand demand = AnyPreemptor(5);
  const std::optional<VictimSet> set =
      MakeRoom(test_node->SearchFor(demand), test_node->Occupied());
  RC_TAG(!set ? "no set" : set->victims.size() > 1 ? "several victims" : "one victim or none");
  if (!set) return;
  RC_ASSERT(test_node->MayGo(set->victims, demand.priority));
  RC_ASSERT(test_node->FitsWithout(demand, set->victims));
  RC_ASSERT(Allows(test_node->Without(set->victims), demand, set->placement));
  for (const std::size_t spared : set->victims) {
    Positions fewer = set->victims;
    std::erase(fewer, spared);
    RC_ASSERT(!test_node->FitsWithout(demand, fewer));
  }
}

RC_GTEST_PROP(Victims, BruteForceFindsNoBetterSetOnAnyNode, ()) {
  const Demand demand = AnyPreemptor(2);
  std::vector<std::unique_ptr<TestNode>> test_nodes;
  std::optional<VictimCost> best;
  for (int node = 0; node < 3; ++node) {
    TestNode& test_node = *test_nodes.emplace_back(AnyTestNode(9, 8));
    test_node.budgets = test_nodes.front()->budgets;
    const std::optional<VictimCost> cheapest = test_node.BruteForce(demand);
    const std::optional<Positions> victims = test_node.Victims(demand);
    RC_ASSERT(victims.has_value() == cheapest.has_value());
    if (!victims || !cheapest) continue;
    RC_ASSERT(test_node.CostOf(*victims) == *cheapest);
    if (!best || *cheapest < *best) best = cheapest;
  }
  const std::optional<RoomChoice> choice =
      MakeRoomAnywhere(test_nodes.front()->SearchFor(demand), test_nodes.size(),
                       [&](std::size_t at) { return std::optional(test_nodes[at]->Occupied()); });
  RC_TAG(!best ? "no set" : best->count > 0 ? "victims" : "room already");
  RC_ASSERT(choice.has_value() == best.has_value());
  if (choice) RC_ASSERT(test_nodes[choice->node]->CostOf(choice->set.victims) == best);
}

TEST(Victims, ComeFromOneNumaNode) {
  TestNode test_node(WithNuma({16000, 16000}));
  while (test_node.Add(Pinned(4), 0) != nullptr) continue;
  const Positions victims = test_node.Victims(Pinned(12, 100)).value_or(Positions());
  ASSERT_EQ(victims.size(), 3);
  for (const std::size_t at : victims)
    EXPECT_EQ(*test_node.node_pods[at].placement, *test_node.node_pods[victims[0]].placement);
}

TEST(Victims, AreOfLowerPriorityBeforeTheyAreFew) {
  TestNode test_node(WithNuma({8000}));
  test_node.Add(Pinned(4), 10);
  for (int i = 0; i < 4; ++i) test_node.Add(Pinned(1), 1);
  EXPECT_EQ(test_node.Victims(Pinned(4, 100)), (Positions{1, 2, 3, 4}));
  EXPECT_EQ(test_node.Victims(Pinned(5, 100)), (Positions{0, 1}));
  EXPECT_EQ(test_node.Victims(Pinned(5, 10)), std::nullopt);
}

TEST(Victims, AreNeverDaemonsStuckPodsOrPodsThatTheNewOneNeeds) {
  TestNode test_node(WithNuma({4000}));
  NodePod& only = *test_node.Add(Pinned(4), 0, "cache");
  const Demand demand = Pinned(4, 100);
  ASSERT_EQ(test_node.Victims(demand), Positions{0});

  RoomSearch search = test_node.SearchFor(demand);
  const Requirements term = {{"app", "In", {"cache"}}};
  search.affinity = {&term, 1};
  EXPECT_FALSE(MakeRoom(search, test_node.Occupied()));
  only.state = NodePod::State::kStuck;
  EXPECT_EQ(test_node.Victims(demand), std::nullopt);
  only.state = NodePod::State::kLeaving;
  EXPECT_EQ(test_node.Victims(demand), Positions{});
  only.state = NodePod::State::kStaying;
  only.lifetime = Lifetime::kOfNode;
  EXPECT_EQ(test_node.Victims(demand), std::nullopt);
}

TEST(Victims, DoNotDieForRoomThatIsHeldForAnother) {
  TestNode test_node(WithNuma({8000}));
  test_node.Add(Pinned(4), 0);
  test_node.holds.push_back({.reason = Hold::Reason::kPreemption,
                             .uid = "first",
                             .demand = std::make_shared<const Demand>(Pinned(6, 100)),
                             .placement = {{0}}});
  EXPECT_EQ(test_node.Victims(Pinned(4, 100)), std::nullopt);
  EXPECT_EQ(test_node.Victims(Pinned(2, 100)), Positions{0});
  EXPECT_EQ(test_node.Victims(Pinned(4, 101)), Positions{});
}

TEST(CureShortfall, EvictsTheLowestPrioritiesAndOnlyIfThatHelps) {
  const auto cure = [](Amount available_cpus,
                       const std::vector<std::pair<Amount, std::int32_t>>& pods, int allowed = 9) {
    TestNode test_node(WithNuma({16000}));
    for (const auto& [cpus, priority] : pods) test_node.Add(Pinned(cpus), priority, "any");
    test_node.Protect("any", allowed);
    Positions victims =
        CureShortfall({.pool = "0", .resource = kCpu, .available = available_cpus * 1000},
                      test_node.Occupied(), test_node.policy, test_node.budgets);
    std::ranges::sort(victims);
    return victims;
  };
  constexpr std::int32_t kCritical = 1'000'000;
  EXPECT_EQ(cure(10, {{8, kCritical}, {2, 10}, {2, 1}}), Positions{2});
  EXPECT_EQ(cure(8, {{8, kCritical}, {2, 10}, {2, 1}}), (Positions{1, 2}));
  EXPECT_EQ(cure(9, {{8, kCritical}, {4, 10}, {1, 1}}), Positions{1})
      << "the small pod need not go";
  EXPECT_EQ(cure(7, {{8, kCritical}, {2, 10}, {2, 1}}), Positions{}) << "it would not be enough";
  EXPECT_EQ(cure(8, {{8, kCritical}, {8, kCritical}}), Positions{});
  EXPECT_EQ(cure(1, {{4, 10}, {4, 1}}), Positions{}) << "nobody would be left to gain";
  EXPECT_EQ(cure(8, {{8, kCritical}, {2, 10}, {2, 1}}, /*allowed=*/1), Positions{});
}

}  // namespace
}  // namespace berth
