#include "tests/deviceplugin/plugin_fixture.h"

namespace berth::plugin {

PluginTest::PluginTest() {
  const auto count = [this](const std::string& label) { ++counts_[label]; };
  observers_ = {"node", [this](kube::Event event) { events_.push_back(std::move(event)); }, count,
                count, count};
  Restart();
}

void PluginTest::Restart() {
  state_.emplace();
  enforcer_.emplace(observers_);
  admission_.emplace(*state_, kubelet_, source_, *enforcer_, observers_,
                     std::chrono::milliseconds(200));
  reconciler_.emplace(host_.paths(), *state_, kubelet_, *enforcer_, observers_);
  janitor_.emplace(*state_, kubelet_, source_);
  state_->With([&](Snapshot& now) {
    now.node = kube::NodeObject{.name = "node", .uid = "node-uid"};
    now.ReplacePods(source_.List(std::chrono::seconds(1)).value());
  });
  Turn();
}

Report PluginTest::Turn() {
  Reconciler::Result result =
      reconciler_->Turn(config_, true, now_ += config_.sample_interval).value();
  advertised_ = std::move(result.slots);
  return std::move(result.report);
}

void PluginTest::Put(const TestPod& pod, const std::string& phase, bool watched) {
  kube::FakeObject object{
      .name = pod.name,
      .ns = "default",
      .uid = pod.uid,
      .node = "node",
      .annotations = pod.annotations,
      .spec = R"("containers": [{"name": "app", "resources": {"limits": {)" + pod.limits + "}}}]",
      .status = R"("phase": ")" + phase + "\""};
  if (!pod.proposal.empty())
    object.annotations[std::string(kube::kPlacementAnnotation)] = pod.proposal;
  api_.Put(kube::kPodsPath, object);
  const auto decoded = std::make_shared<const kube::Pod>(
      kube::DecodePod(JsonDocument::Parse(object.ToJson())->root()));
  if (watched) state_->With([&](Snapshot& now) { now.PutPod(decoded); });
}

PluginTest::Admitted PluginTest::Admit(const TestPod& pod) {
  kubelet_.pods.push_back({"default", pod.name, {{"app"}}});
  Admitted admitted;
  for (const Resource kind : {kNuma, kDisk}) {
    if (pod.limits.find(std::string(kind.name()) + "\"") == std::string::npos) continue;
    SlotIds free = advertised_[kind];
    for (const ListedPod& listed : kubelet_.pods) {
      for (const std::string& id : listed.Slots(kind)) free.erase(id);
    }
    const std::vector<std::string> picked =
        admission_->Prefer(kind, {{free.begin(), free.end()}, {}, 1});
    const SlotIds ids(picked.begin(), picked.end());
    Grant grant = admission_->Allocate(kind, ids);
    admitted.variables.merge(grant.variables);
    if (!grant.mounts.empty()) admitted.scratch = grant.mounts[0].second.substr(1);
    ListedPod::Container& container = kubelet_.pods.back().containers[0];
    (kind == kNuma ? container.numa_slots : container.disk_slots) = ids;
  }
  admitted.cgroup = host_.AddPodCgroup(pod.uid);
  return admitted;
}

PluginTest::Admitted PluginTest::Start(const TestPod& pod) {
  Put(pod);
  Admitted admitted = Admit(pod);
  Put(pod, "Running");
  for (const Resource kind : {kNuma, kDisk}) {
    const SlotIds ids = kubelet_.pods.back().Slots(kind);
    EXPECT_EQ(ids.empty() ? "" : Message(admission_->PreStart(kind, ids)), "");
  }
  return admitted;
}

void PluginTest::Delete(const TestPod& pod) {
  api_.Delete(kube::kPodsPath, {.name = pod.name, .ns = "default", .uid = pod.uid, .node = "node"});
  state_->With([&](Snapshot& now) { now.RemovePod(pod.uid); });
  std::erase_if(kubelet_.pods, [&](const ListedPod& listed) { return listed.name == pod.name; });
}

bool PluginTest::Told(const std::string& reason) const {
  return std::any_of(events_.begin(), events_.end(),
                     [&](const kube::Event& event) { return event.reason == reason; });
}

}  // namespace berth::plugin
