// Pins that need no slot, and reservations that load has broken.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "kube/objects/node_berth.h"
#include "tests/deviceplugin/plugin_fixture.h"

namespace berth::plugin {
namespace {

using testing::HasSubstr;

TestPod Slotless(const std::string& name, const std::string& proposal,
                 const std::string& more = "") {
  return {.name = name,
          .limits = R"("cpu": 2)" + more,
          .proposal = proposal,
          .annotations = {{"berth.dev/numa-count", "1"}}};
}

TEST_F(PluginTest, APodWithNumaCountIsPinnedWithoutACallFromTheKubelet) {
  const Admitted pod = Start(Slotless("a", R"({"numaNodes":[1]})"));
  EXPECT_TRUE(pod.variables.empty());
  EXPECT_EQ(Turn().placements.at("a"), Placement{{1}});
  const std::string cpus = host_.Read(pod.cgroup + "/cpuset.cpus");
  EXPECT_EQ(cpus, state_->survey()->report.numa_nodes[1].cpus);

  // As after a reboot.
  host_.Write(pod.cgroup + "/cpuset.cpus", "\n");
  Restart(StateFileIs::kLost);
  EXPECT_EQ(host_.Read(pod.cgroup + "/cpuset.cpus"), cpus);
}

TEST_F(PluginTest, APodWithNumaCountTakesRoomAsOneWithASlotDoes) {
  const TestPod first = Slotless("a", R"({"numaNodes":[1]})");
  Start(first);
  Turn();
  Start({"b", R"("cpu": 2, "berth.dev/numa": 1)", R"({"numaNodes":[1]})"});
  EXPECT_EQ(Turn().placements.at("b"), Placement{{0}});

  Delete(first);
  Start(Slotless("c", ""));
  EXPECT_EQ(Turn().placements.at("c"), Placement{{1}});
  EXPECT_FALSE(HasEvent("Overbooked"));
}

TEST_F(PluginTest, APodWithNumaCountAndAScratchDiskIsPinnedBeforeItStarts) {
  const Admitted pod = Start(Slotless("a", "", R"(, "berth.dev/disk": 1)"));
  EXPECT_EQ(host_.Read(pod.cgroup + "/cpuset.cpus"), state_->survey()->report.numa_nodes[1].cpus);
}

TEST_F(PluginTest, APinFollowsItsAnnotation) {
  TestPod pod = Slotless("a", R"({"numaNodes":[1]})");
  const std::string file = Start(pod).cgroup + "/cpuset.cpus";
  Turn();
  const std::string one = host_.Read(file);
  for (const auto& [count, cpus] :
       {std::pair<std::string, std::string>("2", "0-3"), {"1", one}, {"", "0-3"}}) {
    pod.annotations = {{"berth.dev/numa-count", count}};
    if (count.empty()) pod.annotations.clear();
    Put(pod, "Running");
    Turn();
    EXPECT_EQ(host_.Read(file), cpus) << count;
  }

  // The machine has only two, and the pod is not placed again and again for that.
  pod.annotations = {{"berth.dev/numa-count", "3"}};
  Put(pod, "Running");
  Turn();
  const std::map<std::string, int> counts = counts_;
  Turn();
  EXPECT_EQ(counts_, counts);
}

// The default disk gives 20 MB/s, of which one pod has reserved 12.
class ShortfallTest : public PluginTest {
 protected:
  ShortfallTest() {
    config_.sample_interval = std::chrono::seconds(1);
    config_.damping.fall_samples = 4;
    config_.profiles[0].resources[kDiskBandwidth].capacity = 20'000'000;
    Turn();
    Start({"db", R"("berth.dev/disk-bandwidth": "12M")"});
    hog_ = Start({"hog", R"("cpu": "10m")"}).cgroup;
    Load(0, 2);
  }
  // Takes samples in which these many MB/s come from outside, and from the pod that reserved none.
  Report Load(Amount outside, int samples, Amount unreserved = 0) {
    Report report;
    for (; samples > 0; --samples) {
      in_pods_ += unreserved * 1'000'000;
      on_disk_ += (outside + unreserved) * 1'000'000;
      host_.Write("proc/diskstats",
                  fmt::format("8 0 sda 0 0 0 0 1 0 {} 0 0 0 0\n", on_disk_ / 512));
      for (const std::string& cgroup : {std::string(FakeHost::kPodsCgroup), hog_}) {
        host_.Write(cgroup + "/io.stat", fmt::format("8:0 rbytes={} rios=1\n", in_pods_));
      }
      report = Turn();
    }
    return report;
  }
  std::vector<std::string> Told(const std::string& reason) const {
    std::vector<std::string> messages;
    for (const kube::Event& event : events_) {
      if (event.reason == reason) messages.push_back(event.message);
    }
    return messages;
  }

  std::string hog_;
  Amount on_disk_ = 0;
  Amount in_pods_ = 0;
};

TEST_F(ShortfallTest, IsToldOnceAfterSeveralSamplesAndEndsWithTheLoad) {
  EXPECT_TRUE(Load(8, 5).shortfalls.empty()) << "there is still enough";
  EXPECT_TRUE(Load(15, 2).shortfalls.empty()) << "a spike";
  Load(0, 4);
  const Report report = Load(15, 6);
  ASSERT_EQ(report.shortfalls.size(), 1);
  EXPECT_EQ(report.shortfalls[0].available, 5'000'000);
  EXPECT_FALSE(report.shortfalls[0].evict);
  EXPECT_THAT(kube::Problems(report), testing::Contains("Reservations"));
  EXPECT_THAT(Told("ReservationBroken"),
              testing::ElementsAre(
                  HasSubstr("reserved 12 MB/s, because processes outside Kubernetes use 15 MB/s")));

  EXPECT_EQ(Load(0, 3).shortfalls.size(), 1);
  EXPECT_TRUE(Load(0, 1).shortfalls.empty());
  EXPECT_EQ(Told("ReservationRestored").size(), 1);
}

TEST_F(ShortfallTest, NobodyIsEvictedForAPodThatOverbooksTheDisk) {
  config_.profiles[0].load_evicts = true;
  Start({"intruder", R"("berth.dev/disk-bandwidth": "12M")"});
  EXPECT_FALSE(Load(2, 8).shortfalls.at(0).evict);
}

TEST_F(ShortfallTest, IsNotRaisedForUseThatMayBeThePodsOwn) {
  host_.Remove(std::string(FakeHost::kPodsCgroup) + "/io.stat");
  for (Amount sample = 1; sample <= 8; ++sample) {
    host_.Write("proc/diskstats",
                fmt::format("8 0 sda 0 0 0 0 1 0 {} 0 0 0 0\n", sample * 11'000'000 / 512));
    EXPECT_TRUE(Turn().shortfalls.empty());
  }
}

TEST_F(ShortfallTest, AsksForEvictionsOnlyWhileTheLoadLastsAndNamesThePodThatCausesIt) {
  config_.profiles[0].load_evicts = true;
  EXPECT_FALSE(Load(0, 4, 15).shortfalls.at(0).evict);
  const Shortfall lasting = Load(0, 1, 15).shortfalls.at(0);
  EXPECT_TRUE(lasting.evict);
  EXPECT_EQ(lasting.excess, (std::map<std::string, Amount>{{"hog", 15'000'000}}));
  EXPECT_FALSE(Load(0, 1).shortfalls.at(0).evict);
}

}  // namespace
}  // namespace berth::plugin
