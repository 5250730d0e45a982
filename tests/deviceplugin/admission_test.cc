#include "tests/deviceplugin/plugin_fixture.h"

namespace berth::plugin {
namespace {

using AdmissionTest = PluginTest;

constexpr const char* kWholeNumaNode = R"("cpu": 2, "berth.dev/numa": 1)";
constexpr const char* kOnZero = R"({"numaNodes":[0]})";
constexpr const char* kOnOne = R"({"numaNodes":[1]})";

TEST_F(AdmissionTest, FollowsTheProposalAndPinsAndLimitsBeforeTheStart) {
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

TEST_F(AdmissionTest, APodWithNoProposalLeavesRoomForOneThatIsBound) {
  Put({"bound", kWholeNumaNode, kOnZero});
  EXPECT_EQ(Start({"direct", kWholeNumaNode}).variables["BERTH_NUMA_NODES"], "1");
  EXPECT_EQ(Turn().placements, (std::map<std::string, Placement>{{"direct", {{1}}}}));
}

TEST_F(AdmissionTest, AProposalIsOnlyAProposal) {
  Start({"first", kWholeNumaNode, kOnZero});
  EXPECT_EQ(Start({"forged", kWholeNumaNode, kOnZero}).variables["BERTH_NUMA_NODES"], "1");
  EXPECT_FALSE(Told("Overbooked"));
  Start({"nonsense", kWholeNumaNode, R"({"numaNodes":[7]})"});
  EXPECT_TRUE(Told("Overbooked"));
}

TEST_F(AdmissionTest, AWatchThatIsBehindDoesNotOverruleTheExtender) {
  Start({"old", kWholeNumaNode, kOnOne});
  api_.Delete(kube::kPodsPath, {.name = "old", .ns = "default", .uid = "old", .node = "node"});
  kubelet_.pods.clear();
  const TestPod next{"new", kWholeNumaNode, kOnOne};
  Put(next, "Pending", false);
  EXPECT_EQ(Admit(next).variables["BERTH_NUMA_NODES"], "1");
}

TEST_F(AdmissionTest, ANamesakeNeverGetsItsPredecessorsFolder) {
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

TEST_F(AdmissionTest, APodIsConfirmedOnceForBothOfItsResources) {
  Put({"a"});
  EXPECT_EQ(Admit({"a"}).scratch, "mnt/disks/a/berth-scratch/pod-a/data");
  EXPECT_EQ(api_.Requests("GET /api/v1/namespaces/default/pods/a").size(), 1);
}

TEST_F(AdmissionTest, TheNamesakeOfAHalfAdmittedPodGetsAFolderOfItsOwn) {
  Put({.name = "db-0", .uid = "one"});
  Admit({.name = "db-0", .limits = R"("berth.dev/numa": 1)", .uid = "one"});
  kubelet_.pods.clear();
  const TestPod next{.name = "db-0", .uid = "two"};
  Put(next, "Pending", false);
  EXPECT_EQ(Admit(next).scratch, "mnt/disks/a/berth-scratch/pod-two/data");
}

TEST_F(AdmissionTest, RidesOutTheRateLimitAndAnAbsentApiServer) {
  const TestPod pod{"a", kWholeNumaNode, kOnOne};
  Put(pod);
  kubelet_.refusals = 2;
  api_.SetFault([](const kube::ApiRequest&) { return absl::UnavailableError("away"); });
  EXPECT_EQ(Admit(pod).variables["BERTH_NUMA_NODES"], "1");
  EXPECT_EQ(counts_["followed"], 1);
}

TEST_F(AdmissionTest, PassesOverRejectedPodsThatAnOlderKubeletStillLists) {
  Put({"failed"}, "Failed");
  kubelet_.pods.push_back({"default", "failed", {{"app"}}});
  EXPECT_EQ(Start({"a"}).scratch, "mnt/disks/a/berth-scratch/pod-a/data");

  // Two that came together cannot be told apart until one is marked as failed.
  Put({"rejected"});
  kubelet_.pods.push_back({"default", "rejected", {{"app"}}});
  EXPECT_NE(Start({"b"}).scratch.find("/anon-"), std::string::npos);
  EXPECT_EQ(Start({"c"}).scratch, "mnt/disks/a/berth-scratch/pod-c/data");
}

TEST_F(AdmissionTest, WithoutPodResourcesThePodIsAdmittedButNeverStartsUnpinned) {
  const TestPod pod{.name = "a", .proposal = R"({"numaNodes":[1],"disks":["wwid-eui.01"]})"};
  Put(pod);
  kubelet_.refusals = -1;
  const Admitted admitted = Admit(pod);
  EXPECT_TRUE(Told("PodUnidentified"));
  EXPECT_TRUE(host_.Has(admitted.scratch));
  Put(pod, "Running");
  const SlotIds ids = kubelet_.pods[0].Slots(kNuma);
  EXPECT_FALSE(admission_->PreStart(kNuma, ids).ok());

  kubelet_.refusals = 0;
  EXPECT_TRUE(admission_->PreStart(kNuma, ids).ok());
  EXPECT_EQ(host_.Read(admitted.cgroup + "/cpuset.cpus"), "2-3");
  janitor_->Sweep(now_);
  Delete(pod);
  host_.Remove(admitted.cgroup);
  janitor_->Sweep(now_);
  EXPECT_FALSE(host_.Has(admitted.scratch));
}

TEST_F(AdmissionTest, AnUnidentifiedPodsContainersShareAFolderAndItsSuccessorDoesNot) {
  const std::string slot = "wwid-eui.01/0";
  const auto folder = [&] { return admission_->Allocate(kDisk, {slot}).mounts.at(0).second; };
  admission_->Prefer(kDisk, {{slot}, {}, 1});
  const std::string of_init_container = folder();
  EXPECT_EQ(folder(), of_init_container);
  admission_->Prefer(kDisk, {{slot}, {}, 1});
  EXPECT_NE(folder(), of_init_container);
}

TEST_F(AdmissionTest, ADiskThatRefusesAFolderIsUnhealthyUntilItTakesOne) {
  host_.Write("mnt/disks/a/berth-scratch", "a file in the way");
  EXPECT_EQ(Start({"a"}).scratch, "");
  EXPECT_TRUE(Told("ScratchUnavailable"));
  janitor_->Sweep(now_);
  EXPECT_TRUE(Turn().disks[0].reason.starts_with("not writable"));
  host_.Remove("mnt/disks/a/berth-scratch");
  janitor_->Sweep(now_);
  EXPECT_TRUE(Turn().disks[0].healthy);
}

TEST_F(AdmissionTest, AContainerDoesNotRestartWhileItsDiskIsUnmounted) {
  Start({"a"});
  const auto restart = [&] {
    Turn();
    return Message(admission_->PreStart(kDisk, kubelet_.pods[0].Slots(kDisk)));
  };
  host_.SetMounts({});
  EXPECT_EQ(restart(), "the pod's scratch disk at /mnt/disks/a is gone: not mounted");
  const std::string saved = EncodeAssignments(state_->Get().assignments);
  Restart();
  state_->With([&](Snapshot& now) { now.assignments = DecodeAssignments(saved).value(); });
  EXPECT_EQ(restart(), "the pod's scratch disk at /mnt/disks/a is gone: not mounted");
  host_.SetMounts({"259:0 / /mnt/disks/a"});
  EXPECT_EQ(restart(), "");
  config_.profiles[0].disks = {};
  EXPECT_EQ(restart(), "");
}

TEST_F(AdmissionTest, TheIdsInAllocateAreTheTruth) {
  Put({"a", kWholeNumaNode, kOnZero});
  kubelet_.pods.push_back({"default", "a", {{"app"}}});
  EXPECT_EQ(admission_->Allocate(kNuma, {"numa-1/4"}).variables["BERTH_CPUS"], "2-3");
  EXPECT_EQ(Turn().placements.at("a").numa_nodes, std::vector{1});
}

TEST_F(AdmissionTest, ARestartLosesNothingEvenWithoutItsStateFile) {
  Start({"a", kWholeNumaNode});
  const Admitted pod = Start({"b", kWholeNumaNode});
  const auto placements = Turn().placements;
  const std::string cpus = host_.Read(pod.cgroup + "/cpuset.cpus");
  host_.Write(pod.cgroup + "/cpuset.cpus", "0-3\n");
  Restart();
  EXPECT_EQ(Turn().placements, placements);
  EXPECT_EQ(host_.Read(pod.cgroup + "/cpuset.cpus"), cpus);
}

TEST_F(AdmissionTest, AnnotationsLoosenThePin) {
  const Admitted loose = Start({.name = "a", .annotations = {{"berth.dev/numa-memory", "none"}}});
  EXPECT_NE(host_.Read(loose.cgroup + "/cpuset.cpus"), "");
  EXPECT_EQ(host_.Read(loose.cgroup + "/cpuset.mems"), "");
  Admitted large = Start({.name = "b",
                          .limits = R"("cpu": 3, "berth.dev/numa": 1)",
                          .annotations = {{"berth.dev/numa-policy", "preferred"}}});
  EXPECT_EQ(large.variables["BERTH_CPUS"], "0-3");
  EXPECT_EQ(host_.Read(large.cgroup + "/cpuset.cpus"), "");
  EXPECT_TRUE(Told("RunsUnpinned"));
}

TEST_F(AdmissionTest, APinThatTheKernelRefusesKeepsTheContainerFromStarting) {
  Put({"a"});
  host_.Remove(Admit({"a"}).cgroup + "/cpuset.mems");
  EXPECT_FALSE(admission_->PreStart(kNuma, kubelet_.pods[0].Slots(kNuma)).ok());
  EXPECT_TRUE(Told("PinFailed"));
  Put({"a"}, "Running");
  EXPECT_TRUE(Turn().unenforced.contains("a"));
}

TEST(Slots, EachIdIsInAnotherPoolAndInheritedOnesStay) {
  const Offer offer{{"a/10", "a/2", "b/0", "c/0", "c/1", "d/0", "d/1", "d/2"}, {"b/0"}, 3};
  EXPECT_EQ(PickSlots(offer, {"b", "a"}, {"d"}), (std::vector<std::string>{"b/0", "a/2", "c/0"}));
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
