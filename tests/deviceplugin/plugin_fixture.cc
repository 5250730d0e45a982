#include "tests/deviceplugin/plugin_fixture.h"

namespace berth::plugin {

kube::FakeObject TestPod::Object(const std::string& phase) const {
  kube::FakeObject object{
      .name = name,
      .ns = "default",
      .uid = uid,
      .node = "node",
      .annotations = annotations,
      .spec = R"("containers": [{"name": "app", "resources": {"limits": {)" + limits + "}}}]",
      .status = R"("phase": ")" + phase + "\""};
  if (!proposal.empty()) object.annotations[std::string(kube::kPlacementAnnotation)] = proposal;
  return object;
}

PluginTest::PluginTest() {
  const auto count = [this](const std::string& label) { ++counts_[label]; };
  recorder_ = {"node", [this](kube::Event event) { events_.push_back(std::move(event)); }, count,
               count, count};
  Restart();
}

void PluginTest::Restart(StateFileIs file) {
  const std::string path = "var/lib/berth/assignments.json";
  if (file == StateFileIs::kLost) host_.Remove(path);
  scratch_.reset();
  state_ = std::make_unique<NodeState>(host_.path() + "/" + path);
  enforcer_ = std::make_unique<Enforcer>(recorder_, host_.path() + "/var/lib/berth/exclusive-cpus");
  placer_ = std::make_unique<PodPlacer>(*state_, source_, recorder_);
  preparer_ = std::make_unique<PodPreparer>(*state_, *enforcer_, folder_timeout_);
  allocator_ = std::make_unique<SlotAllocator>(*state_, kubelet_, source_, *placer_, *preparer_,
                                               recorder_, std::chrono::milliseconds(200));
  reconciler_ = std::make_unique<Reconciler>(host_.paths(), *state_, kubelet_, *placer_, *enforcer_,
                                             recorder_);
  scratch_ = std::make_unique<ScratchManager>(*state_, kubelet_, source_);
  SetCapacity({});
  state_->ReplacePods(source_.List(std::chrono::seconds(1)).value());
  state_->MarkRegistered();
  Turn();
}

void PluginTest::SetCapacity(const Amounts& capacity) {
  state_->SetNode({.name = "node", .uid = "node-uid", .capacity = capacity});
}

void PluginTest::AddSecondDisk() {
  host_.AddDevice("nvme1n1", "259:1", "pci1/nvme/nvme1");
  host_.Write("sys/block/nvme1n1/wwid", "eui.02\n");
  host_.Write("mnt/disks/b/mounted", "");
  host_.SetMounts({"259:0 / /mnt/disks/a", "259:1 / /mnt/disks/b"});
  Turn();
}

Report PluginTest::Turn() {
  Reconciler::Result result =
      reconciler_->Turn(config_, true, now_ += config_.sample_interval).value();
  for (const Scope kind : kPoolKinds) {
    advertised_[kind] = result.slots[kind] ? *result.slots[kind] : SlotIds();
  }
  return std::move(result.report);
}

absl::Status PluginTest::PreStart(Scope kind, std::size_t pod) {
  return allocator_->PreStart(kind, kubelet_.pods.at(pod).Slots(kind));
}

void PluginTest::Put(const TestPod& pod, const std::string& phase, bool watched) {
  const kube::FakeObject object = pod.Object(phase);
  api_.Put(kube::kPodsPath, object);
  if (watched) state_->PutPod(DecodeKubeletPod(JsonDocument::Parse(object.ToJson())->root()));
}

PluginTest::Admitted PluginTest::Admit(const TestPod& pod) {
  kubelet_.pods.push_back({"default", pod.name, {{"app"}}});
  Admitted admitted;
  for (const Scope kind : kPoolKinds) {
    if (pod.limits.find(std::string(SlotResource(kind).name()) + "\"") == std::string::npos)
      continue;
    SlotIds free = advertised_[kind];
    for (const ListedPod& listed : kubelet_.pods) {
      for (const std::string& id : listed.Slots(kind)) free.erase(id);
    }
    const std::vector<std::string> picked =
        allocator_->PreferSlots(kind, {{free.begin(), free.end()}, {}, 1});
    const SlotIds ids(picked.begin(), picked.end());
    ContainerGrant grant = allocator_->Allocate(kind, ids);
    admitted.variables.merge(grant.variables);
    if (!grant.mounts.empty()) admitted.scratch = grant.mounts[0].host_path.substr(1);
    kubelet_.pods.back().containers[0].slots[kind] = ids;
  }
  admitted.cgroup = host_.AddPodCgroup(pod.uid, pod.qos);
  return admitted;
}

PluginTest::Admitted PluginTest::Start(const TestPod& pod) {
  Put(pod);
  Admitted admitted = Admit(pod);
  Put(pod, "Running");
  for (const Scope kind : kPoolKinds) {
    const SlotIds ids = kubelet_.pods.back().Slots(kind);
    EXPECT_EQ(ids.empty() ? "" : Message(allocator_->PreStart(kind, ids)), "");
  }
  return admitted;
}

void PluginTest::Delete(const TestPod& pod) {
  api_.Delete(kube::kPodsPath, {.name = pod.name, .ns = "default", .uid = pod.uid, .node = "node"});
  state_->RemovePod(pod.uid);
  std::erase_if(kubelet_.pods, [&](const ListedPod& listed) { return listed.name == pod.name; });
}

bool PluginTest::HasEvent(const std::string& reason) const {
  return std::any_of(events_.begin(), events_.end(),
                     [&](const kube::Event& event) { return event.reason == reason; });
}

}  // namespace berth::plugin
