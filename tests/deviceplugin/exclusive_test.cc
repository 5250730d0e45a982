// Exclusive cores and other plugins' devices, on a FakeHost. Its NUMA nodes have two cores each.
#include "tests/deviceplugin/plugin_fixture.h"
#include "tests/support/eventually.h"

namespace berth::plugin {
namespace {

class ExclusiveTest : public PluginTest {
 protected:
  // No CPU of the machine is ever busy.
  ExclusiveTest() { host_.Write("proc/stat", "cpu9 0 0 0 0 0 0 0 0\n"); }

  static TestPod Owner(const std::string& name, const std::string& cpu = "1") {
    return {.name = name,
            .limits = R"("berth.dev/numa": 1, "cpu": ")" + cpu + "\"",
            .proposal = R"({"numaNodes":[1]})",
            .annotations = {{"berth.dev/cpu-policy", "exclusive"}}};
  }
  static TestPod Unpinned(const std::string& name) { return {name, R"("cpu": "10m")"}; }
  std::string CpusOf(const Admitted& pod) const { return host_.Read(pod.cgroup + "/cpuset.cpus"); }
};

TEST_F(ExclusiveTest, OthersMoveOffBeforeItStartsAndComeBackWhenItEnds) {
  const Admitted unpinned = Start(Unpinned("unpinned"));
  const Admitted pinned = Start({"pinned", R"("berth.dev/numa": 1)", R"({"numaNodes":[1]})"});
  Turn();
  EXPECT_EQ(CpusOf(unpinned), "");
  const Admitted owner = Start(Owner("owner"));
  EXPECT_EQ(owner.variables.at("BERTH_CPUS"), "3");
  EXPECT_EQ(CpusOf(owner), "3");
  EXPECT_EQ(CpusOf(pinned), "2");
  EXPECT_EQ(CpusOf(unpinned), "0-2");
  EXPECT_EQ(Turn().exclusive.at("owner").cpus, "3");
  EXPECT_EQ(CpusOf(pinned), "2");
  Delete(Owner("owner"));
  EXPECT_TRUE(Turn().exclusive.empty());
  EXPECT_EQ(CpusOf(pinned), "2-3");
  EXPECT_EQ(CpusOf(unpinned), "0-3");
  EXPECT_FALSE(HasEvent("DriftRepaired"));

  host_.Write(unpinned.cgroup + "/cpuset.cpus", "1");
  Put(Unpinned("another"));
  Turn();
  EXPECT_EQ(CpusOf(unpinned), "1");
}

TEST_F(ExclusiveTest, ACgroupThatNoWatchHasShownIsMovedOffToo) {
  Start(Owner("owner"));
  const std::jthread guard([this](const std::stop_token& stop) { enforcer_->fence().Guard(stop); });
  // The kernel makes a cgroup with all its files at once.
  host_.Write("new/cpuset.cpus", "\n");
  const std::string cgroup = std::string(FakeHost::kPodsCgroup) + "/kubepods-podnew_1.slice";
  std::filesystem::create_directory_symlink(host_.path() + "/new", host_.path() + "/" + cgroup);
  EXPECT_TRUE(Eventually([&] { return host_.Read("new/cpuset.cpus") == "0-2"; }));
  // Written in place, since a cgroup's file is never seen half written.
  std::fstream(host_.path() + "/new/cpuset.cpus") << "2-3";
  EXPECT_TRUE(Eventually([&] { return host_.Read("new/cpuset.cpus") == "2"; }));
}

TEST_F(ExclusiveTest, TheParentOfAClassWithNoOwnerIsNarrowed) {
  const std::string parent =
      std::string(FakeHost::kPodsCgroup) + "/kubepods-besteffort.slice/cpuset.cpus";
  host_.Write(parent, "\n");
  Start(Owner("owner"));
  EXPECT_EQ(host_.Read(parent), "0-2");
  state_->MarkUninstalled();
  Turn();
  EXPECT_EQ(host_.Read(parent), "0-3");
  EXPECT_FALSE(enforcer_->fence().raised());
}

TEST_F(ExclusiveTest, CoresSurviveARestartAndTheLossOfTheFile) {
  const Admitted other = Start(Unpinned("other"));
  const Admitted owner = Start(Owner("owner"));
  Restart(StateFileIs::kKept);
  EXPECT_EQ(Turn().exclusive.at("owner").cpus, "3");
  // Not the core that would be chosen afresh.
  host_.Write(owner.cgroup + "/cpuset.cpus", "2");
  Restart(StateFileIs::kLost);
  EXPECT_EQ(Turn().exclusive.at("owner").cpus, "2");
  EXPECT_EQ(CpusOf(other), "0-1,3");
}

TEST_F(ExclusiveTest, ANewProcessGivesBackTheCoresOfAPodThatEndedMeanwhile) {
  const Admitted other = Start(Unpinned("other"));
  Start(Owner("owner"));
  Delete(Owner("owner"));
  Restart();
  EXPECT_EQ(CpusOf(other), "0-3");
}

TEST_F(ExclusiveTest, APodThatBypassedTheSchedulerSharesUntilThereIsRoom) {
  config_.profiles[0].numa_nodes = {{1, {2, 3}, 8 << 20}};
  Turn();
  Start(Owner("first"));
  const Admitted second = Start(Owner("second"));
  EXPECT_EQ(CpusOf(second), "2");
  EXPECT_TRUE(Turn().unenforced.at("second").starts_with("the pod has 0 CPU(s) to itself"));
  EXPECT_TRUE(HasEvent("TooFewExclusiveCpus"));
  Delete(Owner("first"));
  EXPECT_TRUE(Turn().unenforced.empty());
  EXPECT_EQ(Turn().exclusive.size(), 1);
}

TEST_F(ExclusiveTest, AResizeIsFollowedOnlyAsFarAsTheOtherPodsAllow) {
  config_.profiles[0].numa_nodes = {{1, {0, 1, 2, 3}, 8 << 20}};
  Turn();
  Start({"pinned", R"("berth.dev/numa": 1, "cpu": "1500m")"});
  const Admitted owner = Start(Owner("owner"));
  const auto resize = [&](const char* cpu) {
    Put(Owner("owner", cpu), "Running");
    Turn();
    return CpusOf(owner);
  };
  EXPECT_EQ(resize("1100m"), "2-3");
  EXPECT_FALSE(HasEvent("TooFewExclusiveCpus"));
  EXPECT_EQ(resize("2100m"), "2-3");
  EXPECT_TRUE(HasEvent("TooFewExclusiveCpus"));
  EXPECT_EQ(resize("500m"), "3");
}

TEST_F(ExclusiveTest, APodWithNoCoresDoesNotTakeTheSharedOnesForItsOwn) {
  config_.profiles[0].numa_nodes = {{1, {0, 1, 2, 3}, 8 << 20}};
  Turn();
  Start({"pinned", R"("berth.dev/numa": 1, "cpu": "1500m")"});
  Start(Owner("first", "2"));
  const Admitted second = Start(Owner("second", "2"));
  ASSERT_EQ(CpusOf(second), "0-1");
  EXPECT_FALSE(Turn().exclusive.contains("second"));
  Restart(StateFileIs::kLost);
  EXPECT_FALSE(Turn().exclusive.contains("second"));
}

TEST_F(ExclusiveTest, AResizeLeavesRoomForUnpinnedPodsToo) {
  config_.profiles[0].numa_nodes = {{1, {0, 1, 2, 3}, 8 << 20}};
  Turn();
  const TestPod unpinned{"unpinned", R"("cpu": "2500m")"};
  Start(unpinned);
  const Admitted owner = Start(Owner("owner"));
  Put(Owner("owner", "2"), "Running");
  Turn();
  EXPECT_EQ(CpusOf(owner), "3");
  Delete(unpinned);
  Turn();
  EXPECT_EQ(CpusOf(owner), "2-3");
}

TEST_F(ExclusiveTest, AResizeLeavesRoomForOutsideLoad) {
  config_.profiles[0].numa_nodes = {{1, {0, 1, 2, 3}, 8 << 20}};
  Turn();
  const Admitted owner = Start(Owner("owner"));
  host_.Write(std::string(FakeHost::kPodsCgroup) + "/cpu.stat", "usage_usec 0\n");
  host_.Write(owner.cgroup + "/cpu.stat", "usage_usec 0\n");
  for (int sample = 0; sample < 8; ++sample) {
    // Three CPUs are never idle.
    host_.Write("proc/stat", fmt::format("cpu0 0 0 0 0 0 0 0 0\ncpu1 0 0 0 0 0 0 0 0\n"
                                         "cpu2 0 0 0 0 0 0 0 0\ncpu3 0 0 0 {} 0 0 0 0\n",
                                         300 * sample));
    if (sample == 6) Put(Owner("owner", "2"), "Running");
    Turn();
  }
  EXPECT_EQ(CpusOf(owner), "3");
  EXPECT_TRUE(HasEvent("TooFewExclusiveCpus"));
}

TEST_F(ExclusiveTest, APodGetsTheCoresOfOneWhoseEndTheWatchHasYetToShow) {
  Start(Owner("first"));
  Put(Owner("first"), "Succeeded", /*watched=*/false);
  EXPECT_EQ(Start(Owner("second")).variables.at("BERTH_CPUS"), "3");
}

TEST_F(ExclusiveTest, APodThatWasNotIdentifiedHasItsCoresBeforeItStarts) {
  Put(Owner("owner"));
  kubelet_.refusals = -1;
  const Admitted owner = Admit(Owner("owner"));
  ASSERT_TRUE(HasEvent("PodUnidentified"));
  kubelet_.refusals = 0;
  Put(Owner("owner"), "Running");
  EXPECT_EQ(Message(PreStart(Scope::kNuma)), "");
  EXPECT_EQ(CpusOf(owner).size(), 1) << CpusOf(owner);
}

TEST_F(ExclusiveTest, WhatTheOwnerHasNotUsedOfItsCoresIsOutsideLoad) {
  const Admitted owner = Start(Owner("owner"));
  Report report;
  for (int sample = 0; sample < 6; ++sample) {
    // In each 3 s, its CPU is idle for 0.6 s and the owner uses 1.5 s.
    host_.Write("proc/stat", fmt::format("cpu3 0 0 0 {} 0 0 0 0\n", 60 * sample));
    host_.Write(owner.cgroup + "/cpu.stat", fmt::format("usage_usec {}\n", 1'500'000 * sample));
    report = Turn();
  }
  EXPECT_EQ(report.exclusive.at("owner").external, 300);
  EXPECT_TRUE(HasEvent("OutsideLoadOnExclusiveCpus"));
}

class DevicesTest : public ExclusiveTest {
 protected:
  DevicesTest() {
    kubelet_.allocatable = KubeletResources{.devices = {{gpu_, {{"a", {0}}, {"b", {1, 250}}}}}};
  }

  static TestPod Near(const std::string& more_limits = "") {
    return {.name = "near",
            .limits = R"("a.com/gpu": 1)" + more_limits,
            .annotations = {{"berth.dev/near", "a.com/gpu"}}};
  }
  // Admits the pod, and gives it the device "b" only after Berth has been asked for its slots.
  Admitted AdmitWithDevice(const TestPod& pod, const IdSet& numa_nodes = {1, 250}) {
    Put(pod);
    Turn();
    Admitted admitted = Admit(pod);
    kubelet_.pods.back().held.devices[gpu_]["b"] = numa_nodes;
    return admitted;
  }

  const Resource gpu_ = Resource::Named("a.com/gpu");
};

TEST_F(DevicesTest, APodIsPinnedOnceItsDeviceIsKnown) {
  const Admitted pod = AdmitWithDevice(Near());
  EXPECT_TRUE(Turn().placements.empty());
  EXPECT_EQ(CpusOf(pod), "");
  Put(Near(), "Running");
  const Report report = Turn();
  EXPECT_EQ(CpusOf(pod), "2-3");
  EXPECT_EQ(report.placements.at("near"), (Placement{.numa_nodes = {1}, .grants = {{1, gpu_, 1}}}));
  EXPECT_EQ(report.numa_nodes[0].kubelet, (std::vector<KubeletSupply>{{gpu_, 1, 1}}));
  EXPECT_EQ(report.numa_nodes[1].kubelet, (std::vector<KubeletSupply>{{gpu_, 1, 0}}));
  Delete(Near());
  EXPECT_EQ(Turn().numa_nodes[1].kubelet.at(0).free, 1);
}

TEST_F(DevicesTest, WithASlotItIsPinnedBeforeItStartsWhereverThatSlotIs) {
  const Admitted pod = AdmitWithDevice(Near(R"(, "berth.dev/numa": 1)"));
  EXPECT_EQ(kubelet_.pods[0].Slots(Scope::kNuma), SlotIds{"numa-0/0"});
  EXPECT_TRUE(pod.variables.empty());
  kubelet_.refusals = -1;
  EXPECT_FALSE(PreStart(Scope::kNuma).ok());
  kubelet_.refusals = 0;
  EXPECT_EQ(Message(PreStart(Scope::kNuma)), "");
  EXPECT_EQ(CpusOf(pod), "2-3");
  Put(Near(R"(, "berth.dev/numa": 1)"), "Running");
  Restart();
  EXPECT_EQ(Turn().placements.at("near").numa_nodes, std::vector{1});
}

TEST_F(DevicesTest, APinOutlastsAListingWithoutTheDevices) {
  const Admitted pod = AdmitWithDevice(Near());
  Put(Near(), "Running");
  Turn();
  state_->AddHeldResources({{"near", {}}});
  EXPECT_FALSE(placer_->ReviewPins(state_->Get()));
  EXPECT_EQ(Turn().placements.at("near").numa_nodes, std::vector{1});
  EXPECT_EQ(CpusOf(pod), "2-3");
}

TEST_F(DevicesTest, ADeviceWithNoTopologyLeavesThePodUnpinnedAndSaysSo) {
  AdmitWithDevice(Near(), {});
  Put(Near(), "Running");
  EXPECT_TRUE(Turn().placements.at("near").numa_nodes.empty());
  EXPECT_TRUE(HasEvent("RunsUnpinned"));
}

TEST_F(DevicesTest, AnUnhealthyDeviceThatIsHeldHidesNoFreeOne) {
  Report report{.numa_nodes = {{0}}};
  DescribeKubeletSupplies({.devices = {{gpu_, {{"a", {0}}}}}},
                          {{"pod", {.devices = {{gpu_, {{"sick", {0}}}}}}}},
                          state_->survey()->machine.topology, report);
  EXPECT_EQ(report.numa_nodes[0].kubelet, (std::vector<KubeletSupply>{{gpu_, 2, 1}}));
}

TEST_F(DevicesTest, TheStaticManagersFreeCpusAreReportedAndNoCpusetIsWritten) {
  kubelet_.allocatable = KubeletResources{.cpus = {1, 2, 3}};
  Turn();
  const Admitted pod = Start({"a", R"("cpu": 1, "memory": "1Gi", "berth.dev/numa": 1)"});
  kubelet_.pods[0].held.cpus = {2};
  const Report report = Turn();
  EXPECT_TRUE(report.single_numa_node);
  EXPECT_EQ(report.numa_nodes[1].kubelet, (std::vector<KubeletSupply>{{kCpu, 2000, 1000}}));
  EXPECT_EQ(report.placements.at("a").grants, (std::vector<Grant>{{1, kCpu, 1000}}));
  EXPECT_EQ(CpusOf(pod), "");
  EXPECT_TRUE(pod.variables.empty());
  EXPECT_FALSE(HasEvent("RunsUnpinned"));
}

}  // namespace
}  // namespace berth::plugin
