#include <fmt/core.h>
#include <gtest/gtest.h>

#include "deviceplugin/report/describe.h"
#include "deviceplugin/report/load_meter.h"
#include "tests/core/builders.h"
#include "tests/deviceplugin/fake_host.h"

namespace berth::plugin {
namespace {

class LoadTest : public testing::Test {
 protected:
  // A second passes, and every sample is published.
  void Sample() {
    Machine machine = host_.Survey(profile_);
    report_ = DescribeMachine(machine, profile_, {}, {});
    meter_.Sample(machine, report_, pods_, damping_, now_ += std::chrono::seconds(1));
    meter_.Apply(report_);
  }
  // In hundredths of a second. CPUs 1 and 3 do nothing.
  void SetCpu(int elapsed, int idle0, int idle2, int in_pods) {
    host_.Write("proc/stat",
                fmt::format("cpu  0 0 0 0 0\ncpu0 0 0 0 {} 0 0 0 0\ncpu1 0 0 0 0 {} 0 0 0\n"
                            "cpu2 0 0 0 {} 0 0 0 0\ncpu3 0 0 0 {} 0 0 0 0\n",
                            idle0, elapsed, idle2, elapsed));
    host_.Write(all_pods_ + "/cpu.stat", fmt::format("usage_usec {}\n", in_pods * 10'000));
  }
  // In megabytes, each one operation.
  void SetIo(int on_disk, int by_pods) {
    host_.Write("proc/diskstats",
                fmt::format("8 0 sda 0 0 0 0 {} 0 {} 0 0 0 0\n8 1 sda1 9 9 9 9 9 9 9 9 9 9 9\n",
                            on_disk, on_disk * kMega / 512));
    SetCgroupIo(all_pods_, by_pods);
  }
  void SetCgroupIo(const std::string& cgroup, int megabytes) {
    host_.Write(cgroup + "/io.stat",
                fmt::format("8:0 rbytes={} rios={}\n", megabytes * kMega, megabytes));
  }
  std::string AddPod(PodCharges charges, const std::string& uid = "p") {
    std::string cgroup = host_.AddPodCgroup(uid);
    charges.uid = uid;
    charges.cgroup = cgroup.substr(std::string_view("sys/fs/cgroup").size());
    pods_.charges.push_back(std::move(charges));
    return cgroup;
  }
  const Supply& Whole(Resource resource) { return *FindResource(report_.resources, resource); }
  const Supply& OnNuma(int id, Resource resource) {
    return *FindResource(report_.numa_nodes[id].resources, resource);
  }
  const Supply& OnDisk(Resource resource) {
    return *FindResource(report_.disks[0].resources, resource);
  }

  FakeHost host_;
  const std::string all_pods_ = FakeHost::kPodsCgroup;
  Profile profile_;
  LoadMeter meter_;
  PodUse pods_;
  Damping damping_{{0}, 1, 1};
  LoadMeter::Time now_;
  Report report_;
};

TEST_F(LoadTest, OutsideCpuIsAllThatIsNeitherIdleNorPods) {
  SetCpu(0, 0, 0, 0);
  Sample();
  SetCpu(100, 10, 70, 40);
  Sample();
  EXPECT_EQ(Whole(kCpu).external, 800);
  EXPECT_EQ(OnNuma(0, kCpu).external, 600);
  EXPECT_EQ(OnNuma(1, kCpu).external, 200);
  EXPECT_TRUE(report_.conditions.empty()) << report_.conditions[0].message;
}

TEST_F(LoadTest, MemoryIsSplitIntoOutsideReservedAndUnreserved) {
  host_.SetHeldMemory(1000, 5000);
  host_.SetCgroupMemory(all_pods_, 200, 3000);
  // It is charged 2000 on NUMA node 1 and uses 2500. The other 500 there are unpinned pods'.
  host_.SetCgroupMemory(AddPod({.by_numa_node = {{1, {{kMemory, 2000 * kMi}}}}}), 0, 2500);
  Sample();
  EXPECT_EQ(Whole(kMemory).external, 2800 * kMi);
  EXPECT_EQ(OnNuma(0, kMemory).external, 800 * kMi);
  EXPECT_EQ(OnNuma(0, kMemory).unreserved, 200 * kMi);
  EXPECT_EQ(OnNuma(1, kMemory).external, 2000 * kMi);
  EXPECT_EQ(OnNuma(1, kMemory).unreserved, 1000 * kMi);
}

TEST_F(LoadTest, StatedNumaNodesShareTheUseOfTheKernelsOne) {
  profile_.numa_nodes = {{0, {0}, 6 * kGi}, {5, {1}, 2 * kGi}};
  host_.SetHeldMemory(5000, 0);
  host_.SetCgroupMemory(all_pods_, 1000, 0);
  host_.SetCgroupMemory(AddPod({.by_numa_node = {{5, {{kMemory, 1000 * kMi}}}}}), 1000, 0);
  Sample();
  EXPECT_EQ(OnNuma(0, kMemory).external, 3000 * kMi);
  EXPECT_EQ(OnNuma(1, kMemory).external, 1000 * kMi);
  EXPECT_EQ(OnNuma(0, kMemory).unreserved, 0);
}

TEST_F(LoadTest, APodsMemoryIsReadAgainWhenTheTotalMovesOrAfterHalfAMinute) {
  damping_.dead_zone = Damping().dead_zone;
  const std::string pod = AddPod({.by_numa_node = {{1, {{kMemory, 2000 * kMi}}}}});
  const auto unreserved = [&](int all_pods, int own) {
    host_.SetCgroupMemory(all_pods_, 0, all_pods);
    host_.SetCgroupMemory(pod, 0, own);
    Sample();
    return OnNuma(1, kMemory).unreserved / kMi;
  };
  EXPECT_EQ(unreserved(1000, 1000), 0);
  EXPECT_EQ(unreserved(2000, 2000), 0);
  // An unpinned pod takes what this one gives up.
  now_ += std::chrono::seconds(30);
  EXPECT_EQ(unreserved(2000, 500), 1500);
}

TEST_F(LoadTest, DiskUseIsSplitLikewise) {
  const std::string pod =
      AddPod({.by_disk = {{"wwn-0x5000c500a1b2c3d4", {{kDiskBandwidth, 16 * kMega}}}}});
  SetIo(0, 0);
  SetCgroupIo(pod, 0);
  Sample();
  SetIo(96, 64);
  SetCgroupIo(pod, 24);
  Sample();
  EXPECT_EQ(OnDisk(kDiskBandwidth).external, 32 * kMega);
  EXPECT_EQ(OnDisk(kDiskBandwidth).unreserved, 48 * kMega);
  EXPECT_EQ(OnDisk(kDiskIops).external, 32);

  // A pod's count has left with it; that is no burst of outside load.
  SetIo(192, 8);
  Sample();
  EXPECT_EQ(OnDisk(kDiskBandwidth).external, 32 * kMega);
}

// The disk's dead zone is 16 MB/s and 160 IOPS, so its slack in a sample is 2 MB and 20 operations.
class SparingLoadTest : public LoadTest {
 protected:
  static constexpr const char* kDiskId = "wwn-0x5000c500a1b2c3d4";

  SparingLoadTest() {
    profile_.resources[kDiskBandwidth].capacity = 800 * kMega;
    profile_.resources[kDiskIops].capacity = 8000;
    damping_.dead_zone = {20'000};
    pods_.by_pod = true;
    busy_ = AddPod({.by_disk = {{kDiskId, {{kDiskBandwidth, 16 * kMega}}}}}, "busy");
    idle_ = AddPod({}, "idle");
    Count(0, 0, 0, 0);
  }
  // Sets the counters, in megabytes, and returns each pod's excess in the next sample.
  std::map<std::string, Amount> Count(int on_disk, int all_pods, int busy, int idle) {
    SetIo(on_disk, all_pods);
    SetCgroupIo(busy_, busy);
    SetCgroupIo(idle_, idle);
    Sample();
    const auto reading = meter_.latest().find({Scope::kDisk, kDiskId, kDiskBandwidth});
    if (reading == meter_.latest().end()) return {};
    std::map<std::string, Amount> excess = reading->second.excess;
    for (auto& [uid, amount] : excess) amount /= kMega;
    return excess;
  }

  std::string busy_;
  std::string idle_;
};

TEST_F(SparingLoadTest, AnIdlePodIsReadInTheSampleInWhichOthersDoNotExplainTheTotal) {
  using ByUid = std::map<std::string, Amount>;
  EXPECT_EQ(Count(48, 48, 48, 0), (ByUid{{"busy", 32}}));
  // Its counter is not looked at, as the impossible figure shows.
  EXPECT_EQ(Count(96, 96, 96, 500), (ByUid{{"busy", 32}}));
  EXPECT_EQ(Count(184, 184, 144, 40), (ByUid{{"busy", 32}, {"idle", 40}}));
  EXPECT_EQ(OnDisk(kDiskBandwidth).unreserved, 72 * kMega);
}

TEST_F(SparingLoadTest, ATrickleIsReadOnceItAddsUpToTheSlack) {
  EXPECT_TRUE(Count(1, 1, 0, 1).empty());
  EXPECT_TRUE(Count(2, 2, 0, 2).empty());
  EXPECT_EQ(Count(3, 3, 0, 3).at("idle"), 3);
}

TEST_F(SparingLoadTest, OnIdleDisksThePodsTotalIsReadEveryHalfMinute) {
  host_.Remove(all_pods_ + "/io.stat");
  const auto unreadable = [&] {
    Sample();
    return std::ranges::any_of(report_.conditions, [](const Condition& condition) {
      return condition.message.find("io.stat") != std::string::npos;
    });
  };
  EXPECT_FALSE(unreadable());
  now_ += std::chrono::seconds(30);
  EXPECT_TRUE(unreadable());
  EXPECT_TRUE(unreadable());
}

TEST_F(LoadTest, AnUnreadableSourceIsAConditionAndKeepsItsLastFigure) {
  SetCpu(0, 0, 0, 0);
  Sample();
  SetCpu(100, 50, 100, 0);
  Sample();
  host_.Remove("proc/stat");
  Sample();
  EXPECT_EQ(Whole(kCpu).external, 500);
  ASSERT_EQ(report_.conditions.size(), 1);
  EXPECT_EQ(report_.conditions[0].type, "CpuLoad");
}

}  // namespace
}  // namespace berth::plugin
