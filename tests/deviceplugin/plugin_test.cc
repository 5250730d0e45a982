// The whole plugin with all its threads, between a fake kubelet on real sockets and a fake API
// server. `make tsan` relies on these tests to find data races.
#include "deviceplugin/plugin.h"

#include <sys/stat.h>

#include "deviceplugin/host/sysfs.h"
#include "kube/objects/node_berth.h"
#include "support/periodic.h"
#include "tests/deviceplugin/hanging_file.h"
#include "tests/deviceplugin/plugin_fixture.h"

namespace berth::plugin {
namespace {

class RunningPluginTest : public testing::Test {
 protected:
  RunningPluginTest() {
    host_.Write("plugins/checkpoint", "");
    host_.Write(own_cgroup_ + "/cpu.weight", "1\n");
    host_.Write(own_cgroup_ + "/../cpu.weight", "1\n");
    PutNode("");
    api_.SetFault(
        [this](const kube::ApiRequest& request) -> std::optional<absl::StatusOr<kube::ApiReply>> {
          if (request.path.find("nodeberths") == std::string::npos) return std::nullopt;
          const std::lock_guard lock(mutex_);
          if (request.method == "PUT") report_ = request.body;
          return kube::ApiReply{200, R"({"metadata": {"resourceVersion": "1"}})"};
        });
  }

  void StartPlugin() {
    options_.host = host_.paths();
    plugin_ = std::make_unique<Plugin>(options_,
                                       Config{.sample_interval = std::chrono::milliseconds(50),
                                              .profiles = {{.disks = {{.path = "/mnt/disks/*"}}}}},
                                       api_, pod_resources_, metrics_);
    ASSERT_TRUE(Eventually([&] { return host_.Has("plugins/.berth/berth-disk.sock"); }));
  }

  void StartKubelet() {
    kubelet_.reset();
    kubelet_ = std::make_unique<FakeDeviceManager>(options_.plugin_folder);
    ASSERT_TRUE(Eventually([&] {
      return !kubelet_->Devices(Scope::kNuma).empty() && !kubelet_->Devices(Scope::kDisk).empty() &&
             plugin_->Ready().ok();
    }));
  }

  void PutNode(const std::string& labels) {
    api_.Put(kube::kNodesPath,
             {.name = "node", .uid = "node-uid", .metadata = R"("labels": {)" + labels + "}"});
  }

  SlotIds AllocateDirectly(Scope kind, const SlotIds& taken) {
    SlotRequest request{.size = 1};
    std::ranges::set_difference(kubelet_->Devices(kind), taken,
                                std::back_inserter(request.available));
    SlotIds ids = {plugin_->handler().PreferSlots(kind, request).at(0)};
    plugin_->handler().Allocate(kind, ids);
    return ids;
  }

  // Does what the kubelet does with a pod that is bound to it, and returns the pod's cgroup. It
  // calls the plugin directly, unless `over_grpc` is set.
  std::string RunPod(const TestPod& pod, bool over_grpc = false) {
    api_.Put(kube::kPodsPath, pod.Object("Pending"));
    std::unique_lock lock(pod_resources_.mutex);
    pod_resources_.pods.push_back({"default", pod.name, {{"app"}}});
    ByPoolKind<SlotIds> ids;
    for (const Scope kind : kPoolKinds) {
      SlotIds taken;
      for (const ListedPod& listed : pod_resources_.pods) taken.merge(listed.Slots(kind));
      lock.unlock();
      ids[kind] = over_grpc ? kubelet_->Allocate(kind, taken).first : AllocateDirectly(kind, taken);
      lock.lock();
      pod_resources_.pods.back().containers[0].slots = ids;
    }
    lock.unlock();
    std::string cgroup = host_.AddPodCgroup(pod.uid);
    for (const Scope kind : kPoolKinds) {
      EXPECT_EQ(Message(over_grpc ? kubelet_->PreStart(kind, ids[kind])
                                  : plugin_->handler().PreStart(kind, ids[kind])),
                "");
    }
    api_.Put(kube::kPodsPath, pod.Object("Running"));
    return cgroup;
  }

  bool ReportComesTo(const std::function<bool(const Report&)>& condition) {
    return Eventually([&] {
      const std::lock_guard lock(mutex_);
      if (report_.empty()) return false;
      const kube::NodeBerth berth =
          kube::DecodeNodeBerth(JsonDocument::Parse(report_)->root()).value();
      return berth.report && condition(*berth.report);
    });
  }

  FakeHost host_;
  const std::string own_cgroup_ = host_.AddPodCgroup("plugin");
  std::mutex mutex_;
  std::string report_;  // The last NodeBerth that was written.
  kube::FakeApi api_;
  FakePodResources pod_resources_;
  Metrics metrics_;
  Plugin::Options options_{.node_name = "node",
                           .plugin_folder = host_.path() + "/plugins",
                           .pod_uid = "plugin",
                           .binds_in_flight = {}};
  std::unique_ptr<Plugin> plugin_;
  std::unique_ptr<FakeDeviceManager> kubelet_;
};

TEST_F(RunningPluginTest, TakesNoPodsWithSlotsUntilItHasRegistered) {
  StartPlugin();
  EXPECT_TRUE(ReportComesTo([](const Report& report) { return report.plugin_stopping; }));
  EXPECT_FALSE(plugin_->Ready().ok());
  StartKubelet();
  EXPECT_TRUE(ReportComesTo([](const Report& report) { return !report.plugin_stopping; }));
}

TEST_F(RunningPluginTest, RegistersWithEachNewKubeletAndAfterItsFolderIsEmptied) {
  StartPlugin();
  for (int restart = 0; restart < 4; ++restart) {
    if (restart == 3) host_.Remove("plugins/.berth");
    StartKubelet();
    const std::string name = "pod" + std::to_string(restart);
    RunPod({name}, /*over_grpc=*/true);
    EXPECT_TRUE(host_.Has("mnt/disks/a/berth-scratch/pod-" + name + "/data"));
  }
  EXPECT_EQ(host_.Read(own_cgroup_ + "/cpu.weight"), "157");
  EXPECT_TRUE(Eventually([&] { return host_.Read(own_cgroup_ + "/../cpu.weight") == "1"; }));
}

TEST_F(RunningPluginTest, TheBurstableWeightIsRaisedAgainWhenTheKubeletLowersItLate) {
  const std::string file = own_cgroup_ + "/../cpu.weight";
  host_.Write(file, "200");
  CpuWeight weight(host_.paths(), options_.pod_uid);
  weight.HoldParentUp();
  for (const std::string lowered : {"1", "40"}) {
    host_.Write(file, lowered);
    ASSERT_TRUE(Eventually([&] { return host_.Read(file) == "157"; }));
  }
  weight.RestoreParent();
  EXPECT_EQ(host_.Read(file), "40");
}

TEST_F(RunningPluginTest, UsesANewSocketNameForEachRegistrationAndLeavesNoOldOne) {
  StartPlugin();
  std::set<std::string> used;
  for (int restart = 0; restart < 3; ++restart) {
    StartKubelet();
    for (const std::string& name : Subfolders(options_.plugin_folder))
      EXPECT_TRUE(name == "kubelet.sock" || used.insert(name).second) << name;
  }
  EXPECT_EQ(used.size(), 6);
  plugin_.reset();
  EXPECT_EQ(Subfolders(options_.plugin_folder), std::vector<std::string>{"kubelet.sock"});
}

TEST_F(RunningPluginTest, RemovesLeftoverSocketsOnceAndLeavesThoseOfALaterPlugin) {
  const auto make_socket = [this](const std::string& name) {
    return mknod((host_.path() + "/" + name).c_str(), S_IFSOCK | 0600, 0) == 0;
  };
  ASSERT_TRUE(make_socket("plugins/berth-disk-earlier.sock"));
  StartPlugin();
  EXPECT_TRUE(Eventually([&] { return !host_.Has("plugins/berth-disk-earlier.sock"); }));
  StartKubelet();
  const auto names = Subfolders(options_.plugin_folder);
  const auto own =
      std::ranges::find_if(names, [](const auto& name) { return name.starts_with("berth-disk"); });
  ASSERT_NE(own, names.end());
  ASSERT_TRUE(make_socket("plugins/berth-disk-later.sock"));
  host_.Remove("plugins/" + *own);
  EXPECT_TRUE(Eventually([&] { return host_.Has("plugins/" + *own); }));
  plugin_.reset();
  EXPECT_TRUE(host_.Has("plugins/berth-disk-later.sock"));
}

TEST_F(RunningPluginTest, RestoresAClearedPinWhileItsLoopIsHeldUp) {
  StartPlugin();
  StartKubelet();
  const std::string cgroup =
      RunPod({.name = "a", .proposal = R"({"numaNodes":[1],"disks":["wwid-eui.01"]})"});
  HangingFile counters(host_.path() + "/proc/diskstats");
  ASSERT_TRUE(counters.AwaitReader());
  for (const auto& change : {std::pair("/cpuset.cpus", "2-3"), std::pair("/cpuset.mems", "1")}) {
    host_.Write(cgroup + change.first, "");
    EXPECT_TRUE(Eventually([&] { return host_.Read(cgroup + change.first) == change.second; }));
  }
  counters.Release();
}

TEST_F(RunningPluginTest, LeavesItsSocketsAloneOnceItHasRegistered) {
  StartPlugin();
  StartKubelet();
  FolderWatch watch;
  watch.Add("sockets", options_.plugin_folder);
  // The registrar looks at its sockets after any change in the folder.
  host_.Remove("plugins/checkpoint");
  RunPod({"a"});
  EXPECT_TRUE(ReportComesTo([](const Report& report) { return report.placements.contains("a"); }));
  watch.Poll();
  EXPECT_TRUE(watch.IsQuiet("sockets"));
}

TEST_F(RunningPluginTest, AdmitsPodsWhileOthersLeaveAndMetricsAreRead) {
  StartPlugin();
  StartKubelet();
  const std::jthread scraper = Periodically(std::chrono::milliseconds(5), [&] {
    metrics_.Render();
    plugin_->Ready().IgnoreError();
  });
  for (int index = 0; index < 24; ++index) {
    const TestPod pod{.name = "pod" + std::to_string(index),
                      .proposal = R"({"numaNodes":[1],"disks":["wwid-eui.01"]})"};
    const std::string cgroup = RunPod(pod);
    EXPECT_EQ(host_.Read(cgroup + "/cpuset.cpus"), "2-3");
    if (index == 0) continue;
    api_.Delete(kube::kPodsPath, pod.Object("Running"));
    host_.Remove(cgroup);
    const std::lock_guard lock(pod_resources_.mutex);
    pod_resources_.pods.pop_back();
  }
  EXPECT_TRUE(Eventually([&] {
    const auto saved = DecodeAssignments(host_.Read("var/lib/berth/assignments.json"));
    return saved.ok() && saved->size() == 1 && saved->contains("pod0");
  }));
  EXPECT_EQ(Subfolders(host_.path() + "/mnt/disks/a/berth-scratch"),
            std::vector<std::string>{"pod-pod0"});
}

TEST_F(RunningPluginTest, DrainStopsBindsAndWaitsUntilBoundPodsAreAdmitted) {
  options_.admission_timeout = std::chrono::minutes(1);
  StartPlugin();
  StartKubelet();
  api_.Put(kube::kPodsPath, TestPod{"bound"}.Object("Pending"));
  api_.Put(kube::kPodsPath, TestPod{"no-slots", R"("cpu": 1)"}.Object("Pending"));
  const auto lists = [&] { return api_.Requests("GET /api/v1/pods?fieldSelector").size(); };
  const std::size_t lists_before = lists();

  auto drained = std::async(std::launch::async, [&] { return plugin_->Drain(); });
  EXPECT_TRUE(ReportComesTo([](const Report& report) { return report.plugin_stopping; }));
  EXPECT_TRUE(Eventually([&] { return lists() >= lists_before + 2; }));
  EXPECT_FALSE(IsReady(drained));
  RunPod({"bound"});
  EXPECT_EQ(Message(drained.get()), "");
}

TEST_F(RunningPluginTest, DrainNamesThePodsThatItGivesUpOn) {
  options_.admission_timeout = {};
  StartPlugin();
  StartKubelet();
  api_.Put(kube::kPodsPath, TestPod{"bound"}.Object("Pending"));
  EXPECT_EQ(Message(plugin_->Drain()), "the kubelet has not admitted default/bound");
}

TEST_F(RunningPluginTest, DrainLooksForBoundPodsEvenIfItsReportCannotBeWritten) {
  options_.publish_timeout = options_.admission_timeout = {};
  StartPlugin();
  StartKubelet();
  ASSERT_TRUE(ReportComesTo([](const Report& report) { return !report.plugin_stopping; }));
  api_.SetFault(
      [](const kube::ApiRequest& request) -> std::optional<absl::StatusOr<kube::ApiReply>> {
        if (request.method == "PUT") return kube::ApiReply{403};
        return std::nullopt;
      });
  api_.Put(kube::kPodsPath, TestPod{"bound"}.Object("Pending"));
  EXPECT_EQ(Message(plugin_->Drain()), "the kubelet has not admitted default/bound");
}

TEST_F(RunningPluginTest, IsNotAliveWhileItsLoopHangs) {
  options_.stall_limit = std::chrono::milliseconds(200);
  StartPlugin();
  HangingFile counters(host_.path() + "/proc/diskstats");
  ASSERT_TRUE(counters.AwaitReader());
  EXPECT_TRUE(Eventually([&] { return !plugin_->Alive().ok(); }));
  counters.Release();
  EXPECT_TRUE(Eventually([&] { return plugin_->Alive().ok(); }));
}

TEST_F(RunningPluginTest, AVolumeFollowsTheNodesLabels) {
  const auto put_volume = [&](const std::string& name, const std::string& op) {
    api_.Put(
        "/api/v1/persistentvolumes",
        {.name = name,
         .spec = R"("local": {"path": "/mnt/disks/a"}, "nodeAffinity": {"required": )"
                 R"({"nodeSelectorTerms": [{"matchExpressions": [{"key": "rack", "operator": ")" +
                 op + R"("}]}]}})"});
  };
  const auto has_only = [&](const std::string& name) {
    return ReportComesTo([&](const Report& report) {
      return report.volumes.size() == 1 && report.volumes.contains(name);
    });
  };
  put_volume("later", "Exists");
  put_volume("earlier", "DoesNotExist");
  StartPlugin();
  EXPECT_TRUE(has_only("earlier"));
  PutNode(R"("rack": "7")");
  EXPECT_TRUE(has_only("later"));
}

TEST_F(RunningPluginTest, AForgedMirrorPodLeavesItsVictimAlone) {
  StartPlugin();
  StartKubelet();
  const std::string cgroup =
      RunPod({"victim", R"("berth.dev/numa": 1, "berth.dev/disk": 1, "berth.dev/disk-iops": 100)"});
  const std::string limit = "259:0 rbps=max wbps=max riops=100 wiops=100";
  const TestPod forged{.name = "forged",
                       .limits = "",
                       .annotations = {{"kubernetes.io/config.mirror", "victim"},
                                       {"kubernetes.io/config.hash", "victim"}}};
  for (const bool deleted : {false, true}) {
    deleted ? api_.Delete(kube::kPodsPath, forged.Object("Pending"))
            : api_.Put(kube::kPodsPath, forged.Object("Pending"));
    // Once this later pod is limited, the watch has passed the forged one.
    const TestPod later{deleted ? "later2" : "later1", R"("berth.dev/disk-iops": 100)"};
    const std::string later_limit = host_.AddPodCgroup(later.uid) + "/io.max";
    api_.Put(kube::kPodsPath, later.Object("Running"));
    ASSERT_TRUE(Eventually([&] { return !host_.Read(later_limit).empty(); }));
    host_.Write(cgroup + "/io.max", "\n");
    EXPECT_TRUE(Eventually([&] { return host_.Read(cgroup + "/io.max") == limit; }));
  }
}

}  // namespace
}  // namespace berth::plugin
