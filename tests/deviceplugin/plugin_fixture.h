// The plugin's parts on a FakeHost, without its loops. The test takes the place of the kubelet and
// of the watches, and makes each call itself.
#pragma once

#include <gtest/gtest.h>

#include "deviceplugin/allocation/slot_allocator.h"
#include "deviceplugin/loop/reconciler.h"
#include "deviceplugin/scratch/scratch_manager.h"
#include "tests/deviceplugin/fake_host.h"
#include "tests/deviceplugin/fake_kubelet.h"
#include "tests/kube/api/fake_api.h"

namespace berth::plugin {

struct TestPod {
  std::string name;
  std::string limits = R"("berth.dev/numa": 1, "berth.dev/disk": 1)";
  std::string proposal;
  std::string uid = name;
  std::map<std::string, std::string> annotations;
  std::string qos = "burstable";  // As in the name of its cgroup.

  kube::FakeObject Object(const std::string& phase) const;
};

class PluginTest : public testing::Test {
 protected:
  static constexpr const char* kDiskId = "wwid-eui.01";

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
  // Waits until every disk has been swept.
  void Sweep() { scratch_->Sweep(now_, std::chrono::minutes(1)); }
  // Calls PreStartContainer for the pod at this position in the kubelet's list.
  absl::Status PreStart(Scope kind, std::size_t pod = 0);
  // Starts again as a new process would.
  enum class StateFileIs { kKept, kLost };
  void Restart(StateFileIs file = StateFileIs::kLost);
  // Mounts a second scratch disk at /mnt/disks/b, with the id "wwid-eui.02".
  void AddSecondDisk();
  void SetCapacity(const Amounts& capacity);
  bool HasEvent(const std::string& reason) const;

  FakeHost host_;
  kube::FakeApi api_;
  FakePodResources kubelet_;
  Config config_{.profiles = {{.disks = {{.path = "/mnt/disks/*"}}}}};
  std::chrono::milliseconds folder_timeout_ = std::chrono::minutes(1);
  std::vector<kube::Event> events_;
  std::map<std::string, int> counts_;
  Recorder recorder_;
  const PodSource source_{api_, "node"};
  Clock::time_point now_ = Clock::now();
  ByPoolKind<SlotIds> advertised_;
  std::unique_ptr<NodeState> state_;
  std::unique_ptr<Enforcer> enforcer_;
  std::unique_ptr<PodPlacer> placer_;
  std::unique_ptr<PodPreparer> preparer_;
  std::unique_ptr<SlotAllocator> allocator_;
  std::unique_ptr<Reconciler> reconciler_;
  std::unique_ptr<ScratchManager> scratch_;
};

}  // namespace berth::plugin
