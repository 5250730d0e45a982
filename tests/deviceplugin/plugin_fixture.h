// The plugin's parts on a FakeHost, with the test in the place of the kubelet and the watch.
#pragma once

#include <gtest/gtest.h>

#include "deviceplugin/admission/admission.h"
#include "deviceplugin/reconciler.h"
#include "deviceplugin/scratch/janitor.h"
#include "tests/deviceplugin/fake_host.h"
#include "tests/kube/api/fake_api.h"

namespace berth::plugin {

class FakeKubelet : public Kubelet {
 public:
  absl::StatusOr<std::vector<ListedPod>> ListPods() override {
    if (refusals == 0) return pods;
    --refusals;
    return absl::ResourceExhaustedError("rate limit");
  }
  absl::StatusOr<StaticManagers> Managers() override { return managers; }

  std::vector<ListedPod> pods;
  int refusals = 0;
  StaticManagers managers;
};

class PluginTest : public testing::Test {
 protected:
  static constexpr const char* kDiskId = "wwid-eui.01";

  struct TestPod {
    std::string name;
    std::string limits = R"("berth.dev/numa": 1, "berth.dev/disk": 1)";
    std::string proposal;
    std::string uid = name;
    std::map<std::string, std::string> annotations;
  };
  struct Admitted {
    std::map<std::string, std::string> variables;
    std::string scratch;  // Below the host's root.
    std::string cgroup;
  };

  PluginTest();

  // Makes the pod known to the API server and, unless `watched` is false, to the plugin's watch.
  void Put(const TestPod& pod, const std::string& phase = "Pending", bool watched = true);
  // Makes the kubelet's calls for a pod that has been Put().
  Admitted Admit(const TestPod& pod);
  // Put(), Admit(), and on to Running.
  Admitted Start(const TestPod& pod);
  // From the API server and the kubelet; its cgroup stays.
  void Delete(const TestPod& pod);
  Report Turn();
  // A new process, which has lost its state file too.
  void Restart();
  bool Told(const std::string& reason) const;

  FakeHost host_;
  kube::FakeApi api_;
  FakeKubelet kubelet_;
  Config config_{.profiles = {{.disks = {{.path = "/mnt/disks/*"}}}}};
  std::vector<kube::Event> events_;
  std::map<std::string, int> counts_;
  Observers observers_;
  const PodSource source_{api_, "node"};
  Clock::time_point now_ = Clock::now();
  std::map<Resource, SlotIds> advertised_;
  std::optional<NodeState> state_;
  std::optional<Enforcer> enforcer_;
  std::optional<Admission> admission_;
  std::optional<Reconciler> reconciler_;
  std::optional<Janitor> janitor_;
};

}  // namespace berth::plugin
