#include <gtest/gtest.h>

#include "core/placement/disk_limits.h"
#include "tests/core/builders.h"

namespace berth {
namespace {

Report WithDisks(const std::vector<Disk>& disks) {
  Report report = WithNuma({8000, 8000});
  report.disks = disks;
  return report;
}

Demand Streaming(Amount megabytes, Amount disks = 1) {
  return Asking({{kDisk, disks}, {kDiskBandwidth, megabytes * kMega}});
}

TEST(Disks, ADiskOf200TakesTwoPodsOf80) {
  Node node = NodeOf(WithDisks({ScratchDisk("a")}));
  EXPECT_EQ(Take(node, Streaming(80)), "disks a");
  EXPECT_EQ(Take(node, Streaming(80)), "disks a");
  EXPECT_EQ(Take(node, Streaming(80)), "disk_full");
}

TEST(Disks, BandwidthLeftOnTwoDisksDoesNotAddUp) {
  const Report report = WithDisks({ScratchDisk("a", 60 * kMega), ScratchDisk("b", 60 * kMega)});
  EXPECT_EQ(Try(report, Streaming(100)), "disk_full");
  EXPECT_EQ(Try(report, Streaming(100, 2)), "disks a,b");
  EXPECT_EQ(Try(report, Streaming(1, 3)), "too_few_disks");
}

TEST(Disks, WithNoDiskBandwidthGoesToTheDefaultOne) {
  Report report = WithDisks({ScratchDisk("a"), ScratchDisk("boot", 50 * kMega)});
  report.disks[1].is_default = true;
  Node node = NodeOf(report);
  const Demand demand = Asking({{kDiskBandwidth, 30 * kMega}});
  EXPECT_EQ(Take(node, demand), "fits");
  EXPECT_EQ(Take(node, demand), "default_disk_full");
  EXPECT_EQ(DiskLimits(node, demand, {}), (std::vector<DiskLimit>{{"boot", 30 * kMega}}));
}

TEST(Disks, APodThatTheDefaultDiskCannotServeIsToldToAskForAnother) {
  Report report = WithDisks({ScratchDisk("a"), ScratchDisk("boot")});
  report.disks[1].is_default = true;
  report.disks[1].resources.pop_back();
  const auto reason = [&](const Demand& demand) {
    return Describe(std::get<Refusal>(Place(NodeOf(report), demand, {})), demand);
  };
  Demand demand = Asking({{kDiskSpace, kGi}});
  EXPECT_EQ(
      reason(demand),
      "node(s) did not offer berth.dev/disk-space on the default disk (ask for berth.dev/disk)");
  demand.disk_class = "nvme";
  EXPECT_EQ(reason(demand),
            "node(s) had a default disk that is not of class \"nvme\" (ask for berth.dev/disk)");
}

TEST(Disks, TheContainersThatShareADiskGetOneWithSlotsForAll) {
  Report report = WithDisks({ScratchDisk("a"), ScratchDisk("b")});
  report.disks[0].resources[0].physical = 1;
  const Demand demand = DemandOf({{{.requests = {{kDisk, 2}}}, {.requests = {{kDisk, 1}}}}});
  EXPECT_EQ(Try(report, demand), "disks b,a");
  report.disks[1].resources[0].physical = 1;
  EXPECT_EQ(Try(report, demand), "disk_full");
}

TEST(Disks, TheContainersThatShareADiskGetOneThatBearsTheirDefaultCharges) {
  Report report = WithDisks({ScratchDisk("a", 150 * kMega), ScratchDisk("b", 1000 * kMega)});
  for (Disk& disk : report.disks) disk.resources[1].per_slot = 100 * kMega;
  const Demand demand = DemandOf({{{.requests = {{kDisk, 2}}}, {.requests = {{kDisk, 1}}}}});
  EXPECT_EQ(Try(report, demand), "disks b,a");
  report.disks[1].resources[1].physical = 150 * kMega;
  EXPECT_EQ(std::get<Refusal>(Place(NodeOf(report), demand, {})).resource, kDiskBandwidth);
}

TEST(Disks, APodGetsALocalDiskWhereOneFits) {
  Report report = WithDisks({ScratchDisk("near", 100 * kMega), ScratchDisk("far", 900 * kMega)});
  report.disks[0].numa_nodes = {1};
  report.disks[1].numa_nodes = {0};
  report.numa_nodes[0].resources[0].physical = 1000;
  Node node = NodeOf(report);
  const Demand demand =
      Asking({{kCpu, 2000}, {kNuma, 1}, {kDisk, 1}, {kDiskBandwidth, 100 * kMega}});
  EXPECT_EQ(Take(node, demand), "numa 1 disks near");
  EXPECT_EQ(Take(node, demand), "numa 1 disks far");
  // The disk decides the NUMA node too.
  EXPECT_EQ(Take(node, Asking({{kCpu, 1000}, {kNuma, 1}, {kDisk, 1}, {kDiskBandwidth, kMega}})),
            "numa 0 disks far");
}

TEST(Disks, OnlyDisksInServiceAndOfTheClassAreUsed) {
  Report report = WithDisks({ScratchDisk("a"), ScratchDisk("b"), ScratchDisk("c")});
  report.disks[0].scratch = false;
  report.disks[2].disk_class = "nvme";
  Demand demand = Asking({{kDisk, 1}});
  EXPECT_EQ(Try(report, demand, {.cordoned_disks = {"/mnt/b"}}), "disks c");
  EXPECT_EQ(Try(report, demand, {.cordoned_disks = {"b", "c"}}), "disks_out_of_service");
  demand.disk_class = "nvme";
  EXPECT_EQ(Try(report, demand), "disks c");
  report.disks[2].healthy = false;
  EXPECT_EQ(Try(report, demand), "disks_out_of_service");
  demand.disk_class = "tape";
  EXPECT_EQ(Try(report, demand), "no_such_disk_class");
}

TEST(Disks, ASlotsDefaultIsChargedAndEnforcedUnlessThePodAsks) {
  Report report = WithDisks({ScratchDisk("a")});
  report.disks[0].resources[1].per_slot = 150 * kMega;
  report.disks[0].resources[1].burst = {1'500'000};
  Node node = NodeOf(report);
  const Demand silent = Asking({{kDisk, 1}});
  EXPECT_EQ(Take(node, silent), "disks a");
  EXPECT_EQ(Take(node, silent), "disk_full");
  EXPECT_EQ(Take(node, Streaming(50)), "disks a");
  EXPECT_EQ(DiskLimits(node, silent, {.disks = {"a"}}),
            (std::vector<DiskLimit>{{"a", 225 * kMega}}));
}

TEST(Disks, SpaceIsHeldOnceUntilTheFolderIsGone) {
  auto report = std::make_shared<Report>(WithDisks({ScratchDisk("a")}));
  report->disks[0].holds = {{"pod", 60 * kGi}};
  const Demand demand = Asking({{kDisk, 1}, {kDiskSpace, 60 * kGi}});
  const Placement placement{.disks = {"a"}};
  const BoundPod running[] = {{"pod", &demand, &placement}};
  for (const Node& node : {BuildNode({}, report, running, {}), BuildNode({}, report, {}, {})}) {
    EXPECT_EQ(FindResource(node.pool({Scope::kDisk, 0}), kDiskSpace)->Room(), 40 * kGi);
  }
}

TEST(Disks, EvenACriticalPodIsNotPromisedSpaceThatIsFilled) {
  Report report = WithDisks({ScratchDisk("a")});
  report.disks[0].resources[2].external = 90 * kGi;
  Demand demand = Asking({{kDisk, 1}, {kDiskSpace, 20 * kGi}});
  demand.priority = Policy().critical_priority;
  EXPECT_EQ(Try(report, demand), "disk_full");
}

class VolumesTest : public testing::Test {
 protected:
  VolumesTest() {
    report_.disks[1].numa_nodes = {1};
    report_.volumes = {{"small", "b"}, {"large", "a"}};
    volumes_.volumes = {{"small", {"small", "local", 10}}, {"large", {"large", "local", 20}}};
    demand_.claims = {"db/data"};
  }
  std::string TakeWith(const Claim& claim) {
    volumes_.claims["db/data"] = claim;
    if (!node_) node_ = NodeOf(report_);
    return Take(*node_, demand_, {}, volumes_);
  }

  Report report_ = WithDisks({ScratchDisk("a"), ScratchDisk("b")});
  Volumes volumes_;
  Demand demand_ = Asking({{kNuma, 1}, {kDiskBandwidth, 150 * kMega}});
  std::optional<Node> node_;
};

TEST_F(VolumesTest, RatesAndTheNumaNodeFollowABoundVolume) {
  EXPECT_EQ(TakeWith({.volume = "small"}), "numa 1 volumes b");
  EXPECT_EQ(TakeWith({.volume = "small"}), "volume_disk_full");
}

TEST_F(VolumesTest, AnUnboundClaimIsExpectedOnTheSmallestVolumeThatDoes) {
  EXPECT_EQ(TakeWith({.storage_class = "local", .size = 5}), "numa 1 volumes b");
  EXPECT_EQ(TakeWith({.storage_class = "local", .size = 15}), "numa 0 volumes a");
}

TEST_F(VolumesTest, TwoUnboundClaimsAreExpectedOnTwoVolumes) {
  demand_ = Asking({{kDiskBandwidth, 300 * kMega}});
  demand_.claims = {"db/data", "db/wal"};
  volumes_.claims["db/wal"] = {.storage_class = "local", .size = 5};
  EXPECT_EQ(TakeWith({.storage_class = "local", .size = 5}), "volumes b,a");
}

TEST_F(VolumesTest, AVolumeOnNoKnownDiskIsRefusedAndNeverChargedElsewhere) {
  report_.disks[0].is_default = true;
  EXPECT_EQ(TakeWith({.volume = "elsewhere"}), "unknown_volume");
  EXPECT_TRUE(DiskLimits(*node_, demand_, Settle(*node_, demand_, {}, volumes_).placement).empty());
}

TEST_F(VolumesTest, APodCannotChargeADiskThatItHasNoClaimOn) {
  const Placement forged{.numa_nodes = {0}, .volume_disks = {"a"}};
  const auto charged = [&](const std::string& volume) {
    volumes_.claims["db/data"] = {.storage_class = "local", .volume = volume};
    const BoundPod pods[] = {{"pod", &demand_, &forged}};
    std::vector<Placement> placements;
    BuildNode({}, std::make_shared<Report>(report_), pods, {}, volumes_, &placements);
    EXPECT_EQ(Allows(NodeOf(report_), demand_, forged, volumes_), placements[0] == forged);
    return Outcome(Fit{placements[0]});
  };
  EXPECT_EQ(charged("large"), "numa 0 volumes a");
  EXPECT_EQ(charged("small"), "numa 0 volumes b");
  EXPECT_EQ(charged("on-the-network"), "numa 0");
  EXPECT_EQ(charged(""), "numa 0 volumes a");  // While it is being bound, the proposal stands.
}

TEST(Disks, AnAbsurdAmountIsRefusedWithTheLikelyFix) {
  const std::pair<Amounts, const char*> rows[] = {
      {{{kDiskBandwidth, 200}},
       "berth.dev/disk-bandwidth: 200 is only 200 B/s; ask for at least 64k (did you mean 200M?)"},
      {{{kDiskIops, 2}},
       "berth.dev/disk-iops: 2 is only 2; ask for at least 10 (did you mean 2k?)"},
      {{{kDiskSpace, 100}},
       "berth.dev/disk-space: 100 is only 100 B; ask for at least 64Ki (did you mean 100Gi?)"},
      {{{kDisk, 2}, {kDiskIops, 12}},
       "berth.dev/disk-iops: 12 is only 6 on each of 2 disks; ask for at least 20"}};
  for (const auto& [requests, why] : rows) {
    const Demand demand = Asking(requests);
    EXPECT_EQ(Describe(CheckDemand(demand, {}).value(), demand),
              std::string("node(s) refused an invalid request: ") + why);
  }
  EXPECT_FALSE(CheckDemand(
      Asking({{kDiskBandwidth, 64'000}, {kDiskIops, 10}, {kDiskSpace, 65'536}, {kMemory, 1}}), {}));
}

TEST(Disks, ABoundPodWithAnAbsurdAmountIsPlacedButNotChoked) {
  Report report = WithDisks({ScratchDisk("a")});
  report.disks[0].resources.push_back({kDiskIops, 1000});
  const Node node = NodeOf(report);
  const Demand demand = Asking({{kDisk, 1}, {kDiskBandwidth, 200}, {kDiskIops, 2}});
  EXPECT_EQ(Try(report, demand), "amount_too_small");
  const Settled settled = Settle(node, demand, {});
  EXPECT_FALSE(settled.overbooked);
  EXPECT_EQ(DiskLimits(node, demand, settled.placement),
            (std::vector<DiskLimit>{{"a", 64'000, 10}}));
}

}  // namespace
}  // namespace berth
