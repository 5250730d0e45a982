#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/placement/disk_limits.h"
#include "core/placement/pod_mix.h"
#include "core/placement/room_bound.h"
#include "core/units/quantity.h"
#include "tests/core/builders.h"

namespace berth {
namespace {

Amount Between(Amount least, Amount greatest) {
  return *rc::gen::resize(100, rc::gen::inRange(least, greatest + 1));
}

Report AnyReport() {
  std::vector<Amount> cpus(Between(1, 5));
  for (Amount& cpu : cpus) cpu = Between(1000, 16000);
  Report report = WithNuma(cpus);
  for (NumaNode& numa : report.numa_nodes) {
    numa.resources[0].external = Between(0, 2000);
    for (std::size_t to = 0; to < cpus.size(); ++to)
      numa.distances.push_back(static_cast<int>(Between(10, 40)));
  }
  for (Amount count = Between(1, 4); count > 0; --count) {
    Disk& disk =
        report.disks.emplace_back(ScratchDisk(std::to_string(count), Between(50, 500) * kMega));
    disk.numa_nodes = {static_cast<int>(Between(0, 2))};
    disk.is_default = count == 1;
    disk.resources[0].physical = Between(1, 5);
    disk.resources[1].per_slot = Between(0, 1) * 20 * kMega;
  }
  return report;
}

Demand AnyDemand() {
  PodResources pod;
  for (Amount count = Between(1, 2); count > 0; --count) {
    Amounts& requests = pod.containers.emplace_back().requests;
    requests = {{kCpu, Between(0, 3000)},
                {kMemory, Between(0, 5) * kGi},
                {kDiskBandwidth, Between(0, 2) * 33 * kMega}};
    for (const Resource kind : {kNuma, kDisk}) {
      if (const Amount slots = Between(0, 2)) requests.Set(kind, slots);
    }
  }
  return DemandOf(pod);
}

Policy AnyPolicy() {
  return {.strategy = Between(0, 1) == 0 ? Strategy::kSpread : Strategy::kPack};
}

RC_GTEST_PROP(Placement, NeverOverbooksAndTheNodeAlwaysFollowsIt, ()) {
  const Policy policy = AnyPolicy();
  Node node = NodeOf(AnyReport());
  for (int pod = 0; pod < 12; ++pod) {
    const Demand demand = AnyDemand();
    const Verdict verdict = Place(node, demand, policy);
    const Fit* fit = std::get_if<Fit>(&verdict);
    if (fit == nullptr) continue;
    RC_ASSERT(fit->score >= 0 && fit->score <= 1);
    RC_ASSERT(Allows(node, demand, fit->placement));
    RC_ASSERT(Settle(node, demand, policy).placement == fit->placement);
    node.Charge(demand, fit->placement);
    node.ForEachCharge(demand, fit->placement, [&](PoolRef ref, Resource resource, Amount) {
      const Account* account = FindResource(node.pool(ref), resource);
      if (account != nullptr) RC_ASSERT(account->Room() >= 0);
    });
  }
}

RC_GTEST_PROP(Placement, AMixNeverChangesWhetherAPodFitsAndKeepsScoresInRange, ()) {
  Policy policy = AnyPolicy();
  Node node = NodeOf(AnyReport());
  const Node other = NodeOf(AnyReport());
  PodMixLearner learner;
  for (int pod = 0; pod < 30; ++pod) {
    policy.mix = learner.Learn(std::vector<const Node*>{&node, &other});
    const Demand demand = AnyDemand();
    const Rating rating = Rate(node, demand, policy, {});
    RC_ASSERT(rating.refusal == Rate(node, demand, {}, {}).refusal);
    RC_ASSERT(rating.score >= 0 && rating.score <= 1);
    if (!rating.refusal)
      RC_ASSERT(Allows(node, demand, std::get<Fit>(Place(node, demand, policy)).placement));
    node.Charge(demand, Settle(node, demand, policy).placement);
    learner.AddPod(demand);
  }
}

RC_GTEST_PROP(Placement, FindsNumaNodesWheneverEnoughHaveRoom, ()) {
  const Report report = AnyReport();
  const Amount count = Between(1, 3);
  const Amount cpu = Between(1, 8000) * count;
  const auto roomy = std::count_if(
      report.numa_nodes.begin(), report.numa_nodes.end(),
      [&](const NumaNode& numa) { return numa.resources[0].Capacity() >= cpu / count; });
  const Verdict verdict = Place(NodeOf(report), Asking({{kCpu, cpu}, {kNuma, count}}), AnyPolicy());
  RC_ASSERT(std::holds_alternative<Fit>(verdict) == (roomy >= count));
}

RC_GTEST_PROP(RoomBound, NeverRulesOutAPodThatFits, ()) {
  static_assert(std::is_trivially_copyable_v<RoomBound>);
  Report report = AnyReport();
  report.load_only_scores = Between(0, 3) == 0;
  for (NumaNode& numa : report.numa_nodes)
    numa.resources[1].overcommit = {Between(1, 2) * Factor::kOne};
  for (Disk& disk : report.disks) {
    disk.resources[1].external = Between(0, 40) * kMega;
    disk.resources.push_back({kDiskIops, Between(0, 3000)});
  }
  const Policy policy = AnyPolicy();
  Node node = NodeOf(report, {.stale = Between(0, 9) == 0});
  for (int pod = 0; pod < 20; ++pod) {
    Demand demand = AnyDemand();
    if (Between(0, 2) == 0) demand.requests.Set(kDiskIops, Between(100, 3000));
    if (Between(0, 2) == 0) demand.requests.Set(kDiskSpace, Between(1, 150) * kGi);
    demand.numa_preferred = Between(0, 3) == 0;
    demand.bind_memory = Between(0, 3) != 0;
    demand.priority = Between(0, 3) == 0 ? policy.critical_priority : 0;
    Volumes volumes;
    if (Between(0, 5) == 0) {
      demand.claims = {"a/unbound"};
      volumes.claims["a/unbound"] = {};
    }
    RC_ASSERT(!RoomBound().RulesOut(demand));
    if (!Rate(node, demand, policy, volumes).refusal) {
      RC_ASSERT(!RoomBound(node).RulesOut(demand));
      RC_ASSERT(!RoomBound(node).RulesOut(RoomBound::Need(demand, policy)));
    }
    // Settling also overbooks the node.
    node.Charge(demand, Settle(node, demand, policy, volumes).placement);
  }
}

TEST(RoomBound, RulesOutEachKindOfShortfall) {
  Report report = WithNuma({4000, 3000});
  report.numa_nodes[0].resources[0].external = 500;
  report.disks = {ScratchDisk("a"), ScratchDisk("b")};
  const RoomBound bound(NodeOf(report));
  for (const Amounts& requests : {Amounts{{kCpu, 7001}},
                                  {{kMemory, 33 * kGi}},
                                  {{kCpu, 4001}, {kNuma, 1}},
                                  {{kMemory, 17 * kGi}, {kNuma, 1}},
                                  {{kNuma, 3}},
                                  {{kDisk, 2}, {kDiskBandwidth, 401 * kMega}},
                                  {{kDiskIops, 100}},
                                  {{kDiskSpace, 101 * kGi}}}) {
    EXPECT_TRUE(bound.RulesOut(Asking(requests))) << requests.begin()->resource.name();
  }
  const Demand but_for_load = Asking({{kCpu, 4000}, {kNuma, 1}});
  EXPECT_FALSE(bound.RulesOut(but_for_load));
  EXPECT_TRUE(bound.RulesOut(RoomBound::Need(but_for_load, {})));
}

RC_GTEST_PROP(Burst, NeverChangesAPlacement, ()) {
  Report report = AnyReport();
  const Policy policy = AnyPolicy();
  Node plain = NodeOf(report);
  for (Disk& disk : report.disks) disk.resources[1].burst = {Between(1, 10) * Factor::kOne};
  Node bursting = NodeOf(report);
  for (int pod = 0; pod < 8; ++pod) {
    const Demand demand = AnyDemand();
    const std::string expected = Take(plain, demand, policy);
    const std::string actual = Take(bursting, demand, policy);
    RC_ASSERT(actual == expected);
  }
}

RC_GTEST_PROP(Overcommit, NeverChangesADiskLimit, ()) {
  Report report = AnyReport();
  const Demand demand = AnyDemand();
  const Placement placement = Settle(NodeOf(report), demand, {}).placement;
  const std::vector<DiskLimit> before = DiskLimits(NodeOf(report), demand, placement);
  RC_PRE(!before.empty());
  for (Disk& disk : report.disks)
    disk.resources[1].overcommit = {Between(1, 40) * Factor::kOne / 10};
  RC_ASSERT(DiskLimits(NodeOf(report), demand, placement) == before);
}

RC_GTEST_PROP(Units, WritingAnAmountInAnotherChangesNothing, ()) {
  const Amount kibibytes = Between(0, Amount{1} << 40);
  const Amount bytes = kibibytes * 1024;
  const std::string thousandths = std::to_string(1000 + bytes % 1000).substr(1);
  for (const std::string& text :
       {std::to_string(bytes) + "B/s", std::to_string(kibibytes) + " KiB/s",
        std::to_string(bytes * 8) + " bit/s", std::to_string(kibibytes * 8) + "Kibit/s",
        std::to_string(bytes / 1000) + "." + thousandths + " kB/s",
        std::to_string(bytes) + "e-9 GB/s"}) {
    for (const Rounding rounding : {Rounding::kUp, Rounding::kDown}) {
      RC_ASSERT(ParseAmount(text, Unit::kBytesPerSecond, rounding).value_or(-1) == bytes);
      RC_ASSERT(ParseAmount(text, Unit::kBitsPerSecond, rounding).value_or(-1) == bytes * 8);
    }
  }
}

RC_GTEST_PROP(Quantities, SurviveBeingPrinted, ()) {
  const Amount amount = Between(0, 1 << 22) << Between(0, 40);
  for (const Resource resource : {kCpu, kMemory, kDiskIops}) {
    RC_ASSERT(
        ParseQuantity(FormatQuantity(amount, resource), resource, Rounding::kDown).value_or(-1) ==
        amount);
  }
}

}  // namespace
}  // namespace berth
