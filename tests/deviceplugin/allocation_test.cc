#include "tests/deviceplugin/hanging_file.h"
#include "tests/deviceplugin/plugin_fixture.h"

namespace berth::plugin {
namespace {

using AllocationTest = PluginTest;

constexpr const char* kWholeNumaNode = R"("cpu": 2, "berth.dev/numa": 1)";
constexpr const char* kOnZero = R"({"numaNodes":[0]})";
constexpr const char* kOnOne = R"({"numaNodes":[1]})";

TEST_F(AllocationTest, FollowsTheProposalAndPinsAndLimitsBeforeTheStart) {
  const Admitted pod =
      Start({"a", R"("berth.dev/numa": 1, "berth.dev/disk": 1, "berth.dev/disk-bandwidth": "5M")",
             R"({"numaNodes":[0],"disks":["wwid-eui.01"]})"});
  EXPECT_EQ(pod.variables, (std::map<std::string, std::string>{{"BERTH_NUMA_NODES", "0"},
                                                               {"BERTH_CPUS", "0-1"},
                                                               {"BERTH_DISKS", "/berth/disk0"}}));
  EXPECT_EQ(pod.scratch, "mnt/disks/a/berth-scratch/pod-a/data");
  EXPECT_EQ(host_.Read(pod.cgroup + "/cpuset.cpus"), "0-1");
  EXPECT_EQ(host_.Read(pod.cgroup + "/cpuset.mems"), "0");
  EXPECT_EQ(host_.Read(pod.cgroup + "/io.max"),
            "259:0 rbps=5000000 wbps=5000000 riops=max wiops=max");
  EXPECT_TRUE(Turn().placements.empty());
}

TEST_F(AllocationTest, APodWithNoProposalLeavesRoomForOneThatIsBound) {
  Put({"bound", kWholeNumaNode, kOnZero});
  EXPECT_EQ(Start({"direct", kWholeNumaNode}).variables["BERTH_NUMA_NODES"], "1");
  EXPECT_EQ(Turn().placements, (std::map<std::string, Placement>{{"direct", {{1}}}}));
}

TEST_F(AllocationTest, AProposalIsOnlyAProposal) {
  Start({"first", kWholeNumaNode, kOnZero});
  EXPECT_EQ(Start({"forged", kWholeNumaNode, kOnZero}).variables["BERTH_NUMA_NODES"], "1");
  EXPECT_FALSE(HasEvent("Overbooked"));
  Start({"nonsense", kWholeNumaNode, R"({"numaNodes":[7]})"});
  EXPECT_TRUE(HasEvent("Overbooked"));
}

TEST_F(AllocationTest, AWatchThatIsBehindDoesNotOverruleTheExtender) {
  Start({"old", kWholeNumaNode, kOnOne});
  api_.Delete(kube::kPodsPath, {.name = "old", .ns = "default", .uid = "old", .node = "node"});
  kubelet_.pods.clear();
  const TestPod next{"new", kWholeNumaNode, kOnOne};
  Put(next, "Pending", false);
  EXPECT_EQ(Admit(next).variables["BERTH_NUMA_NODES"], "1");
}

TEST_F(AllocationTest, ANamesakeNeverGetsItsPredecessorsFolder) {
  const std::string old_folder = Start({.name = "db-0", .uid = "one"}).scratch;
  kubelet_.pods.clear();
  const TestPod next{.name = "db-0", .uid = "two"};
  Put(next, "Pending", false);
  api_.SetFault([](const kube::ApiRequest&) { return absl::UnavailableError("away"); });
  EXPECT_NE(Admit(next).scratch, old_folder);
  api_.SetFault(nullptr);
  kubelet_.pods.clear();
  EXPECT_EQ(Admit(next).scratch, "mnt/disks/a/berth-scratch/pod-two/data");
}

TEST_F(AllocationTest, APodIsConfirmedOnceForBothOfItsResources) {
  Put({"a"});
  EXPECT_EQ(Admit({"a"}).scratch, "mnt/disks/a/berth-scratch/pod-a/data");
  EXPECT_EQ(api_.Requests("GET /api/v1/namespaces/default/pods/a").size(), 1);
}

TEST_F(AllocationTest, TheApiServerIsAskedWhileTheKubeletMakesItsList) {
  Put({"a"});
  const auto asked = [&] {
    return !api_.Requests("GET /api/v1/namespaces/default/pods/a").empty();
  };
  kubelet_.on_list = [&] { EXPECT_TRUE(Eventually(asked)); };
  EXPECT_EQ(Admit({"a"}).scratch, "mnt/disks/a/berth-scratch/pod-a/data");
}

TEST_F(AllocationTest, AnAnswerFromAnEarlierCallConfirmsNoPod) {
  const std::string limits = R"("berth.dev/disk": 1)";
  // The watch suggests db-0, and the kubelet admits another pod.
  Put({.name = "db-0", .limits = limits, .uid = "one"});
  Put({"other", limits}, "Pending", false);
  kubelet_.on_list = [&] {
    EXPECT_TRUE(Eventually([&] { return !api_.Requests("pods/db-0").empty(); }));
  };
  EXPECT_EQ(Admit({"other", limits}).scratch, "mnt/disks/a/berth-scratch/pod-other/data");

  const TestPod next{.name = "db-0", .limits = limits, .uid = "two"};
  Put(next, "Pending", false);
  EXPECT_EQ(Admit(next).scratch, "mnt/disks/a/berth-scratch/pod-two/data");
}

TEST_F(AllocationTest, APodThatWaitsItsTurnIsNotAskedAboutDuringAnothersAdmission) {
  Put({"a"});
  Put({"b"});
  Admit({"a"});
  EXPECT_EQ(Admit({"b"}).scratch, "mnt/disks/a/berth-scratch/pod-b/data");
  EXPECT_EQ(api_.Requests("GET /api/v1/namespaces/default/pods/").size(), 2);
}

TEST_F(AllocationTest, OnlyChangesThatArePartOfAnAdmissionWaitToWakeTheLoop) {
  const auto decode = [](const TestPod& pod, const std::string& phase) {
    return DecodeKubeletPod(JsonDocument::Parse(pod.Object(phase).ToJson())->root());
  };
  NodeState state(host_.path() + "/patient.json", std::chrono::hours(1));
  state.PutPod(decode({"a"}, "Pending"));
  state.assignments().HoldSlots(decode({"a"}, "Pending"), Scope::kNuma, {"numa-0/0"});
  EXPECT_FALSE(state.WaitForChange(Clock::now(), {}));
  state.PutPod(decode({"no-slots", R"("berth.dev/disk-iops": 100)"}, "Pending"));
  EXPECT_TRUE(state.WaitForChange(Clock::now(), {}));
  EXPECT_FALSE(state.WaitForChange(Clock::now(), {}));

  NodeState usual(host_.path() + "/usual.json");
  usual.PutPod(decode({"a"}, "Pending"));
  EXPECT_TRUE(usual.WaitForChange(Clock::now() + std::chrono::minutes(1), {}));
}

TEST_F(AllocationTest, TheNamesakeOfAHalfAdmittedPodGetsAFolderOfItsOwn) {
  Put({.name = "db-0", .uid = "one"});
  Admit({.name = "db-0", .limits = R"("berth.dev/numa": 1)", .uid = "one"});
  kubelet_.pods.clear();
  const TestPod next{.name = "db-0", .uid = "two"};
  Put(next, "Pending", false);
  EXPECT_EQ(Admit(next).scratch, "mnt/disks/a/berth-scratch/pod-two/data");
}

TEST_F(AllocationTest, RidesOutTheRateLimitAndAnAbsentApiServer) {
  const TestPod pod{"a", kWholeNumaNode, kOnOne};
  Put(pod);
  kubelet_.refusals = 2;
  api_.SetFault([](const kube::ApiRequest&) { return absl::UnavailableError("away"); });
  EXPECT_EQ(Admit(pod).variables["BERTH_NUMA_NODES"], "1");
  EXPECT_EQ(counts_["followed"], 1);
}

TEST_F(AllocationTest, PassesOverRejectedPodsThatAnOlderKubeletStillLists) {
  Put({"failed"}, "Failed");
  kubelet_.pods.push_back({"default", "failed", {{"app"}}});
  EXPECT_EQ(Start({"a"}).scratch, "mnt/disks/a/berth-scratch/pod-a/data");

  // Two that came together cannot be told apart until one is marked as failed.
  Put({"rejected"});
  kubelet_.pods.push_back({"default", "rejected", {{"app"}}});
  EXPECT_NE(Start({"b"}).scratch.find("/anon-"), std::string::npos);
  EXPECT_EQ(Start({"c"}).scratch, "mnt/disks/a/berth-scratch/pod-c/data");
}

TEST_F(AllocationTest, WithoutPodResourcesThePodIsAdmittedButNeverStartsUnpinned) {
  const TestPod pod{.name = "a", .proposal = R"({"numaNodes":[1],"disks":["wwid-eui.01"]})"};
  Put(pod);
  kubelet_.refusals = -1;
  const Admitted admitted = Admit(pod);
  EXPECT_TRUE(HasEvent("PodUnidentified"));
  EXPECT_TRUE(PreStart(Scope::kDisk).ok());
  EXPECT_TRUE(host_.Has(admitted.scratch));
  Put(pod, "Running");
  const SlotIds ids = kubelet_.pods[0].Slots(Scope::kNuma);
  EXPECT_FALSE(allocator_->PreStart(Scope::kNuma, ids).ok());

  kubelet_.refusals = 0;
  EXPECT_TRUE(allocator_->PreStart(Scope::kNuma, ids).ok());
  EXPECT_EQ(host_.Read(admitted.cgroup + "/cpuset.cpus"), "2-3");
  Sweep();
  Delete(pod);
  host_.Remove(admitted.cgroup);
  Sweep();
  EXPECT_FALSE(host_.Has(admitted.scratch));
}

TEST_F(AllocationTest, AnUnidentifiedPodsContainersShareAFolderAndItsSuccessorDoesNot) {
  const std::string slot = "wwid-eui.01/0";
  const auto folder = [&] {
    return allocator_->Allocate(Scope::kDisk, {slot}).mounts.at(0).host_path;
  };
  allocator_->PreferSlots(Scope::kDisk, {{slot}, {}, 1});
  const std::string of_init_container = folder();
  EXPECT_EQ(folder(), of_init_container);
  allocator_->PreferSlots(Scope::kDisk, {{slot}, {}, 1});
  EXPECT_NE(folder(), of_init_container);
}

TEST_F(AllocationTest, AnUnidentifiedPodGetsItsChosenPathOrDoesNotStart) {
  const auto mount = [&] {
    allocator_->PreferSlots(Scope::kDisk, {{"wwid-eui.01/0"}, {}, 1});
    return allocator_->Allocate(Scope::kDisk, {"wwid-eui.01/0"}).mounts.at(0);
  };
  for (const char* name : {"a", "b"})
    Put({.name = name, .annotations = {{"berth.dev/scratch-paths", "/spill"}}});
  EXPECT_EQ(mount().container_path, "/spill");
  Put({"c"});
  EXPECT_EQ(mount().host_path, kube::kImpossibleFolder);
}

TEST_F(AllocationTest, ADiskThatRefusesAFolderIsUnhealthyUntilItTakesOne) {
  host_.Write("mnt/disks/a/berth-scratch", "a file in the way");
  Put({"a"});
  const Admitted pod = Admit({"a"});
  EXPECT_EQ(pod.variables.at("BERTH_DISKS"), "/berth/disk0");
  EXPECT_FALSE(PreStart(Scope::kDisk).ok());
  EXPECT_TRUE(HasEvent("ScratchUnavailable"));
  Sweep();
  EXPECT_TRUE(Turn().disks[0].reason.starts_with("not writable"));
  host_.Remove("mnt/disks/a/berth-scratch");
  Sweep();
  EXPECT_TRUE(Turn().disks[0].healthy);
  EXPECT_TRUE(PreStart(Scope::kDisk).ok());
  EXPECT_TRUE(host_.Has(pod.scratch));
}

TEST_F(AllocationTest, AFrozenDiskHoldsUpOnlyTheStartOfItsOwnPods) {
  folder_timeout_ = std::chrono::milliseconds(50);
  Restart();
  AddSecondDisk();
  HangingFile frozen(host_.path() + "/mnt/disks/a/berth-scratch/anon-0/slot.new");
  ASSERT_TRUE(preparer_->StartFolder(kDiskId, {"anon-0", "", "wwid-eui.01/9"}).ok());

  Put({"both", R"("berth.dev/disk": 2)", R"({"disks":["wwid-eui.01","wwid-eui.02"]})"});
  kubelet_.pods.push_back({"default", "both", {{"app"}}});
  const SlotIds ids = {"wwid-eui.01/0", "wwid-eui.02/0"};
  const ContainerGrant grant = allocator_->Allocate(Scope::kDisk, ids);
  kubelet_.pods[0].containers[0].slots[Scope::kDisk] = ids;
  EXPECT_EQ(grant.variables.at("BERTH_DISKS"), "/berth/disk0,/berth/disk1");
  EXPECT_EQ(grant.mounts.at(0).host_path, "/mnt/disks/a/berth-scratch/pod-both/data");
  EXPECT_EQ(grant.mounts.at(1).host_path, "/mnt/disks/b/berth-scratch/pod-both/data");
  EXPECT_EQ(Message(PreStart(Scope::kDisk)),
            "cannot make the pod's scratch folder on the disk at /mnt/disks/a: it hangs");
  EXPECT_EQ(Turn().disks[0].reason, "not writable: it hangs");

  const TestPod other{"other", R"("berth.dev/disk": 1)", R"({"disks":["wwid-eui.02"]})"};
  Put(other);
  Admit(other);
  EXPECT_TRUE(Eventually([&] { return PreStart(Scope::kDisk, 1).ok(); }));

  frozen.Release();
  EXPECT_TRUE(Eventually([&] { return PreStart(Scope::kDisk).ok(); }));
  EXPECT_TRUE(host_.Has(grant.mounts[0].host_path));
}

TEST_F(AllocationTest, AFolderThatAnEarlierProcessDidNotMakeIsMadeBeforeTheStart) {
  const Admitted pod = Start({"a"});
  host_.Remove("mnt/disks/a/berth-scratch/pod-a");
  Restart(StateFileIs::kKept);
  EXPECT_TRUE(PreStart(Scope::kDisk).ok());
  EXPECT_TRUE(host_.Has(pod.scratch));
}

TEST_F(AllocationTest, AContainerRestartsWhenItsDiskIsKnownByAnotherPath) {
  Start({"a"});
  host_.Write("mnt/disks/a/other/berth-scratch", "a file in the way");
  config_.profiles[0].disks = {{.path = "/mnt/disks/a/other", .folder = true}};
  Restart(StateFileIs::kKept);
  EXPECT_EQ(Message(PreStart(Scope::kDisk)), "");
}

TEST_F(AllocationTest, ASlotOnAnUnknownDiskGetsAMountThatCannotStart) {
  Put({"a", R"("berth.dev/disk": 1)"});
  kubelet_.pods.push_back({"default", "a", {{"app"}}});
  const ContainerGrant grant = allocator_->Allocate(Scope::kDisk, {"removed/0"});
  EXPECT_TRUE(grant.mounts.at(0).host_path.starts_with("/dev/null/"));
  EXPECT_TRUE(HasEvent("ScratchUnavailable"));
}

TEST_F(AllocationTest, TheAssignmentIsSavedBeforeAllocateReturns) {
  Put({.name = "a", .proposal = R"({"numaNodes":[1],"disks":["wwid-eui.01"]})"});
  Admit({"a"});
  EXPECT_EQ(host_.Read("var/lib/berth/assignments.json"),
            R"({"format":1,"pods":{"a":{"placement":{"numaNodes":[1],"disks":["wwid-eui.01"]},)"
            R"("numaSlots":["numa-1/0"],"diskSlots":["wwid-eui.01/0"],)"
            R"("diskPaths":{"wwid-eui.01":"/mnt/disks/a"}}}})");
}

TEST_F(AllocationTest, AFrozenStateFolderKeepsNoPodOutAndIsWrittenAfterTheThaw) {
  const std::string file = "var/lib/berth/assignments.json";
  HangingFile frozen(host_.path() + "/" + file + ".new");
  Start({"a"});
  Start({"b"});
  EXPECT_FALSE(host_.Has(file));
  frozen.Release();
  EXPECT_TRUE(Eventually([&] {
    state_->assignments().Save();
    return DecodeAssignments(host_.Read(file)).value_or(Assignments()).size() == 2;
  }));
}

TEST_F(AllocationTest, ACgroupThatHangsHoldsUpNoOtherPod) {
  const TestPod stuck{"stuck", R"("berth.dev/numa": 1)", kOnZero};
  Put(stuck);
  HangingFile cpus(host_.path() + "/" + Admit(stuck).cgroup + "/cpuset.cpus");
  const SlotIds ids = kubelet_.pods[0].Slots(Scope::kNuma);
  auto start =
      std::async(std::launch::async, [&] { return allocator_->PreStart(Scope::kNuma, ids); });
  EXPECT_TRUE(cpus.AwaitReader());

  const Admitted other = Start({"other", R"("berth.dev/numa": 1)", kOnOne});
  host_.Write(other.cgroup + "/cpuset.cpus", "0-3\n");
  Turn();
  EXPECT_EQ(host_.Read(other.cgroup + "/cpuset.cpus"), "2-3");
  cpus.Release("0-1\n");
  EXPECT_TRUE(start.get().ok());
}

TEST_F(AllocationTest, NothingIsPinnedUntilTheKubeletHasSaidWhoOwnsTheCpusets) {
  kubelet_.allocatable = absl::UnavailableError("away");
  Restart();
  const TestPod pod{"a", kWholeNumaNode, kOnOne};
  Put(pod);
  const Admitted admitted = Admit(pod);
  EXPECT_FALSE(PreStart(Scope::kNuma).ok());
  const Report report = Turn();
  EXPECT_NE(report.numa_refusal.find("not known whether"), std::string::npos);
  EXPECT_EQ(report.conditions.back().reason, "KubeletUnreachable");
  EXPECT_EQ(host_.Read(admitted.cgroup + "/cpuset.cpus"), "");

  kubelet_.allocatable = KubeletResources{};
  Turn();
  kubelet_.allocatable = absl::UnavailableError("away again");
  EXPECT_EQ(Turn().numa_refusal, "");
  EXPECT_TRUE(PreStart(Scope::kNuma).ok());
  EXPECT_EQ(host_.Read(admitted.cgroup + "/cpuset.cpus"), "2-3");
}

TEST_F(AllocationTest, AContainerDoesNotRestartWhileItsDiskIsUnmounted) {
  Start({"a"});
  const auto restart = [&] {
    Turn();
    return Message(allocator_->PreStart(Scope::kDisk, kubelet_.pods[0].Slots(Scope::kDisk)));
  };
  host_.SetMounts({});
  EXPECT_EQ(restart(), "the pod's scratch disk at /mnt/disks/a is gone: not mounted");
  Restart(StateFileIs::kKept);
  EXPECT_EQ(restart(), "the pod's scratch disk at /mnt/disks/a is gone: not mounted");
  host_.SetMounts({"259:0 / /mnt/disks/a"});
  EXPECT_EQ(restart(), "");
  config_.profiles[0].disks = {};
  EXPECT_EQ(restart(), "");
}

TEST_F(AllocationTest, TheIdsInAllocateAreTheTruth) {
  Put({"a", kWholeNumaNode, kOnZero});
  kubelet_.pods.push_back({"default", "a", {{"app"}}});
  EXPECT_EQ(allocator_->Allocate(Scope::kNuma, {"numa-1/4"}).variables["BERTH_CPUS"], "2-3");
  EXPECT_EQ(Turn().placements.at("a").numa_nodes, std::vector{1});
}

TEST_F(AllocationTest, ARestartLosesNothingEvenWithoutItsStateFile) {
  Start({"a", kWholeNumaNode});
  const Admitted pod = Start({"b", kWholeNumaNode});
  const auto placements = Turn().placements;
  const std::string cpus = host_.Read(pod.cgroup + "/cpuset.cpus");
  host_.Write(pod.cgroup + "/cpuset.cpus", "0-3\n");
  Restart();
  EXPECT_EQ(Turn().placements, placements);
  EXPECT_EQ(host_.Read(pod.cgroup + "/cpuset.cpus"), cpus);
}

TEST_F(AllocationTest, AnnotationsLoosenThePin) {
  const Admitted loose = Start({.name = "a", .annotations = {{"berth.dev/numa-memory", "none"}}});
  EXPECT_NE(host_.Read(loose.cgroup + "/cpuset.cpus"), "");
  EXPECT_EQ(host_.Read(loose.cgroup + "/cpuset.mems"), "");
  Admitted large = Start({.name = "b",
                          .limits = R"("cpu": 3, "berth.dev/numa": 1)",
                          .annotations = {{"berth.dev/numa-policy", "preferred"}}});
  EXPECT_EQ(large.variables["BERTH_CPUS"], "0-3");
  EXPECT_EQ(host_.Read(large.cgroup + "/cpuset.cpus"), "");
  EXPECT_TRUE(HasEvent("RunsUnpinned"));
}

TEST_F(AllocationTest, APinThatTheKernelRefusesKeepsTheContainerFromStarting) {
  Put({"a"});
  host_.Remove(Admit({"a"}).cgroup + "/cpuset.mems");
  EXPECT_FALSE(allocator_->PreStart(Scope::kNuma, kubelet_.pods[0].Slots(Scope::kNuma)).ok());
  EXPECT_TRUE(HasEvent("PinFailed"));
  Put({"a"}, "Running");
  EXPECT_TRUE(Turn().unenforced.contains("a"));
}

TEST(Slots, EachIdIsInAnotherPoolAndInheritedOnesStay) {
  const SlotRequest request{{"a/10", "a/2", "b/0", "c/0", "c/1", "d/0", "d/1", "d/2"}, {"b/0"}, 3};
  EXPECT_EQ(PickSlots(request, {"b", "a"}, {"d"}), (std::vector<std::string>{"b/0", "a/2", "c/0"}));
}

TEST(Assignments, TheStoredFormatOpensWhole) {
  const std::string stored =
      R"({"format":1,"pods":{"u":{"placement":{"numaNodes":[1],"disks":["d"]},)"
      R"("numaSlots":["numa-1/0"],"diskSlots":["d/3"],"diskPaths":{"d":"/mnt/a"}}}})";
  EXPECT_EQ(EncodeAssignments(DecodeAssignments(stored).value()), stored);
  EXPECT_FALSE(DecodeAssignments(R"({"format":2})").ok());
}

}  // namespace
}  // namespace berth::plugin
