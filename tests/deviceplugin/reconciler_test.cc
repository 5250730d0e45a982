#include "deviceplugin/report/capacity.h"
#include "deviceplugin/report/publisher.h"
#include "tests/deviceplugin/plugin_fixture.h"
#include "tests/support/eventually.h"

namespace berth::plugin {
namespace {

using ReconcilerTest = PluginTest;

constexpr const char* kLimited = R"("berth.dev/disk-iops": 100)";

TEST_F(ReconcilerTest, RepairsDrift) {
  const Admitted pod = Start({"a"});
  const std::string cpus = host_.Read(pod.cgroup + "/cpuset.cpus");
  host_.Write(pod.cgroup + "/cpuset.cpus", "\n");
  Turn();
  EXPECT_EQ(host_.Read(pod.cgroup + "/cpuset.cpus"), cpus);
}

TEST_F(ReconcilerTest, RepairsAQuietPodInTheTurnAfterEachOverwrite) {
  const Admitted pod = Start({"a", R"("berth.dev/numa": 1, "berth.dev/disk-iops": 100)"});
  for (const std::string file : {"/cpuset.cpus", "/cpuset.mems", "/io.max"}) {
    for (int turn = 0; turn < 3; ++turn) Turn();
    const std::string wanted = host_.Read(pod.cgroup + file);
    host_.Write(pod.cgroup + file, "\n");
    Turn();
    EXPECT_EQ(host_.Read(pod.cgroup + file), wanted);
  }
}

TEST_F(ReconcilerTest, AQuietPodsCgroupIsReadAgainOnlyWhenItOrItsParentChanges) {
  const Admitted pod = Start({"a"});
  const std::string cpus = host_.Read(pod.cgroup + "/cpuset.cpus");
  // As the kernel does, this changes the file with no write in the pod's folder.
  std::filesystem::create_hard_link(host_.path() + "/" + pod.cgroup + "/cpuset.cpus",
                                    host_.path() + "/link");
  Turn();
  host_.Write("link", "\n");
  Turn();
  EXPECT_EQ(host_.Read(pod.cgroup + "/cpuset.cpus"), "");
  host_.Write(pod.cgroup + "/../cgroup.subtree_control", "+cpuset");
  Turn();
  EXPECT_EQ(host_.Read(pod.cgroup + "/cpuset.cpus"), cpus);
}

TEST_F(ReconcilerTest, APlanIsKeptUntilSomethingThatItIsMadeFromChanges) {
  Start({"a"});
  SharedSlots slots;
  const auto replans = [&] {
    const SharedSlots before = slots;
    slots = reconciler_->Turn(config_, true, now_ += config_.sample_interval)
                .value()
                .slots[Scope::kNuma];
    return slots != before;
  };
  const std::pair<const char*, std::function<void()>> changes[] = {
      {"a pod",
       [&] {
         Put({"b", kLimited}, "Running");
       }},
      {"the Node",
       [&] {
         SetCapacity({{kDiskIops, 150}});
       }},
      {"the profile", [&] { config_.profiles[0].disk_limits = false; }},
      {"load", [&] { host_.SetHeldMemory(7000, 0); }},
      {"a disk", [&] { host_.SetMounts({"259:0 / /mnt/disks/a ro"}); }},
      {"the kubelet",
       [&] {
         kubelet_.allocatable = KubeletResources{.cpus = {1, 2, 3}};
       }},
      {"stopping", [&] { state_->MarkStopping(); }}};
  config_.damping.rise_samples = 1;
  for (const auto& [name, change] : changes) {
    for (int turn = 0; turn < 3; ++turn) replans();
    EXPECT_FALSE(replans()) << name;
    change();
    EXPECT_TRUE(replans()) << name;
  }
}

TEST_F(ReconcilerTest, APodIsMeasuredOnceItsCgroupAppearsThoughNothingElseChanges) {
  config_.damping = {{0}, 1, 1};
  Put({.name = "a",
       .limits = R"("memory": "2Gi")",
       .proposal = R"({"numaNodes":[1]})",
       .annotations = {{"berth.dev/numa-count", "1"}}},
      "Running");
  host_.SetCgroupMemory(FakeHost::kPodsCgroup, 0, 1000);
  const auto unreserved = [&] {
    return FindResource(Turn().numa_nodes[1].resources, kMemory)->unreserved >> 20;
  };
  for (int turn = 0; turn < 3; ++turn) EXPECT_EQ(unreserved(), 1000);
  host_.SetCgroupMemory(host_.AddPodCgroup("a"), 0, 1000);
  EXPECT_EQ(unreserved(), 0);
}

TEST_F(ReconcilerTest, LimitsAPodThatGetsNoPluginCallUntilTheSwitchIsOff) {
  config_.profiles[0].resources[kDiskIops].burst = {1'500'000};
  const Admitted pod = Start({"a", kLimited});
  Turn();
  EXPECT_EQ(host_.Read(pod.cgroup + "/io.max"), "8:0 rbps=max wbps=max riops=150 wiops=150");
  config_.profiles[0].disk_limits = false;
  Turn();
  EXPECT_EQ(host_.Read(pod.cgroup + "/io.max"), "8:0 rbps=max wbps=max riops=max wiops=max");
}

TEST_F(ReconcilerTest, WritesNoCpusetInScheduleModeOrBesideAStaticManager) {
  config_.profiles[0].mode = Mode::kSchedule;
  Turn();
  const Admitted pod = Start({"a"});
  Turn();
  config_.profiles[0].mode = Mode::kEnforce;
  kubelet_.allocatable = KubeletResources{.memory = {{kMemory, 1 << 30, {0}}}};
  EXPECT_EQ(Turn().numa_refusal, "the kubelet's static memory manager owns the pods' cpusets");
  EXPECT_EQ(host_.Read(pod.cgroup + "/cpuset.cpus"), "");
}

TEST_F(ReconcilerTest, SaysWhereTheKernelCannotLimit) {
  host_.Remove(std::string(FakeHost::kPodsCgroup) + "/io.max");
  EXPECT_EQ(Turn().conditions.at(0).type, "DiskLimits");
}

TEST_F(ReconcilerTest, AResizeThatOutgrowsItsNumaNodeIsTold) {
  Start({"a", R"("cpu": 1, "berth.dev/numa": 1)"});
  Turn();
  Put({"a", R"("cpu": 2, "berth.dev/numa": 1)"}, "Running");
  Turn();
  EXPECT_FALSE(HasEvent("OutgrewNumaNode"));
  Put({"a", R"("cpu": 3, "berth.dev/numa": 1)"}, "Running");
  Turn();
  EXPECT_TRUE(HasEvent("OutgrewNumaNode"));
}

TEST_F(ReconcilerTest, HeldSlotsOutliveTheirConfiguration) {
  EXPECT_EQ(advertised_[Scope::kDisk].size(), 16);
  Start({"a"});
  config_.profiles[0] = {.mode = Mode::kObserve, .disks = {}};
  Turn();
  EXPECT_EQ(advertised_[Scope::kDisk], SlotIds{"wwid-eui.01/0"});
  EXPECT_EQ(advertised_[Scope::kNuma].size(), 1);
}

TEST_F(ReconcilerTest, ADiskThatLeavesTheConfigurationIsStillLimitedAndCleaned) {
  const Admitted pod = Start({"a", R"("berth.dev/disk": 1, "berth.dev/disk-iops": 100)"});
  config_.profiles[0].disks = {};
  Turn();
  EXPECT_EQ(host_.Read(pod.cgroup + "/io.max"), "259:0 rbps=max wbps=max riops=100 wiops=100");
  Delete({"a"});
  host_.Remove(pod.cgroup);
  Sweep();
  EXPECT_FALSE(host_.Has(pod.scratch));
}

TEST_F(ReconcilerTest, AVolumesPodIsReportedOnlyWithItsDiskAndStaysLimitedWhenThatLeaves) {
  Put({"a", kLimited}, "Running");
  const std::string io_max = host_.AddPodCgroup("a") + "/io.max";
  kube::Pod pod = *state_->Get().pods->at("a");
  pod.demand.claims = {"default/data"};
  state_->PutPod(std::make_shared<const kube::Pod>(pod));
  const auto complete = [&] {
    return reconciler_->Turn(config_, true, now_ += config_.sample_interval)
        .value()
        .report_complete;
  };
  EXPECT_FALSE(complete());
  state_->ReplaceVolumes({{"pv", {{.name = "pv", .claim = "default/data"}, "/mnt/disks/a"}}});
  EXPECT_TRUE(complete());

  config_.profiles[0].disks = {};
  EXPECT_EQ(Turn().placements.at("a").volume_disks, std::vector<std::string>{kDiskId});
  EXPECT_EQ(host_.Read(io_max), "259:0 rbps=max wbps=max riops=100 wiops=100");
}

TEST_F(ReconcilerTest, ObservingLeavesTheNodeAsItIs) {
  config_.profiles[0].mode = Mode::kObserve;
  Restart();
  const auto slots = reconciler_->Turn(config_, false, now_).value().slots;
  EXPECT_FALSE(slots[Scope::kNuma] || slots[Scope::kDisk]);
  EXPECT_TRUE(WantedCapacities(state_->Get(), {kDiskBandwidth}).empty());
}

TEST_F(ReconcilerTest, ACapacityNeverFallsBelowWhatBoundPodsHoldAndTheyCannotRaiseIt) {
  config_.profiles[0].resources[kDiskIops].capacity = 10;
  SetCapacity({{kDiskIops, 150}});
  Put({"a", kLimited});
  Turn();
  EXPECT_EQ(WantedCapacities(state_->Get(), {})[kDiskIops], 100);
  Put({"b", kLimited});
  EXPECT_EQ(WantedCapacities(state_->Get(), {})[kDiskIops], 150);
}

TEST_F(ReconcilerTest, AnAmountInTheProfileThatHasLostItsUnitIsReportedWithTheLikelyFix) {
  config_.profiles[0].resources[kDiskBandwidth].capacity = 200;
  config_.profiles[0].disks[0].resources[kDiskIops].per_slot = 1;
  config_.profiles[0].disks[0].resources[kDiskSpace].capacity = 0;
  EXPECT_EQ(Turn().conditions.at(0),
            (Condition{
                "Configuration", "AmountTooSmall",
                "the capacity of berth.dev/disk-bandwidth is only 200; write at least 64k (did you "
                "mean 200M?); perSlot of berth.dev/disk-iops is only 1; write at least 10 (did you "
                "mean 1k?)"}));
}

TEST_F(ReconcilerTest, AStoppingPluginOffersNoSlotsAndKeepsItsDevices) {
  const ByPoolKind<SlotIds> devices = advertised_;
  EXPECT_FALSE(Turn().plugin_stopping);
  state_->MarkStopping();
  const Report report = Turn();
  EXPECT_TRUE(report.plugin_stopping);
  EXPECT_EQ(FindResource(report.numa_nodes[0].resources, kNuma)->Capacity(), 0);
  EXPECT_EQ(FindResource(report.disks[0].resources, kDisk)->Capacity(), 0);
  EXPECT_EQ(advertised_, devices);
}

TEST_F(ReconcilerTest, APodThatBypassedTheSchedulerIsWarnedOnceAndNotThrottledToAHalt) {
  const Admitted pod = Start({.name = "a",
                              .limits = R"("berth.dev/disk-bandwidth": 200)",
                              .annotations = {{"berth.dev/numa-polcy", "preferred"}}});
  Turn();
  EXPECT_TRUE(HasEvent("InvalidRequest"));
  EXPECT_TRUE(HasEvent("UnknownAnnotation"));
  EXPECT_EQ(host_.Read(pod.cgroup + "/io.max").find("bps=200 "), std::string::npos);
  events_.clear();
  Turn();
  EXPECT_TRUE(events_.empty());
}

class PublisherTest : public PluginTest {
 protected:
  PublisherTest() {
    api_.SetFault(
        [this](const kube::ApiRequest& request) -> std::optional<absl::StatusOr<kube::ApiReply>> {
          if (request.path.find("nodeberths") == std::string::npos) return std::nullopt;
          if (request.method == "PUT" && conflicts_-- > 0) return kube::ApiReply{409};
          return kube::ApiReply{200, R"({"metadata": {"resourceVersion": "1"}})"};
        });
  }
  void Publish() {
    const Report report = Turn();
    EXPECT_EQ(Message(publisher_->Publish(state_->Get(), report, config_.heartbeat, now_)), "");
  }
  void RestartPublisher() { publisher_.emplace(api_, host_.path() + "/capacities", recorder_); }

  int conflicts_ = 0;
  std::optional<Publisher> publisher_{std::in_place, api_, host_.path() + "/capacities", recorder_};
};

TEST_F(PublisherTest, ASpikeAndAnHourOfNoiseCauseNoWriteButTheHeartbeat) {
  host_.SetHeldMemory(1000, 1000);
  Restart();
  SetCapacity(WantedCapacities(state_->Get(), {}));
  for (int sample = 0; sample < 1200; ++sample) {
    host_.SetHeldMemory(sample == 500 ? 7000 : 900 + sample * 7919 % 200, 1000);
    Publish();
  }
  EXPECT_EQ(counts_["written"], 30);
  EXPECT_TRUE(api_.Requests("PATCH").empty());

  host_.SetHeldMemory(7000, 1000);
  for (int sample = 0; sample < 4; ++sample) Publish();
  EXPECT_EQ(counts_["written"], 32);
}

TEST_F(PublisherTest, AConflictIsRetriedAtOnce) {
  conflicts_ = 1;
  Publish();
  EXPECT_EQ(counts_["written"], 1);
}

TEST_F(PublisherTest, AFailedWriteOfTheCapacitiesFileIsTriedAgain) {
  host_.Write("capacities.new/a folder in the way", "");
  Publish();
  EXPECT_FALSE(host_.Has("capacities"));
  host_.Remove("capacities.new");
  EXPECT_TRUE(Eventually([&] {
    Publish();
    return host_.Read("capacities").starts_with("berth.dev/disk-bandwidth\n");
  }));
}

TEST_F(PublisherTest, RestoresItsCapacitiesAndRemovesOnlyItsOwn) {
  const Resource network = Resource::Named("example.com/network");
  config_.policy.types = {{network}};
  config_.profiles[0].resources[network].capacity = 25;
  SetCapacity({{network, 0}, {Resource::Named("example.com/gpu"), 1}});
  Publish();
  EXPECT_NE(api_.Requests("PATCH").back().find(R"("example.com/network":"25")"), std::string::npos);

  ASSERT_TRUE(Eventually([&] { return host_.Has("capacities"); }));
  config_.policy.types.clear();
  RestartPublisher();
  Publish();
  const std::string patch = api_.Requests("PATCH").back();
  EXPECT_NE(patch.find(R"("example.com/network":null)"), std::string::npos) << patch;
  EXPECT_EQ(patch.find("gpu"), std::string::npos) << patch;
}

}  // namespace
}  // namespace berth::plugin
