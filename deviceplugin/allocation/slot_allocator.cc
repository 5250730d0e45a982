#include "deviceplugin/allocation/slot_allocator.h"

#include <fmt/core.h>

#include <thread>

#include "core/text.h"
#include "deviceplugin/allocation/adoption.h"
#include "deviceplugin/allocation/held_resources.h"

namespace berth::plugin {
namespace {

using std::chrono::milliseconds;

// Calls `attempt` until it succeeds or `timeout` has passed. The kubelet's rate limit frees one
// call every 10 ms, and another client may be after it too, so that error is retried briskly.
template <typename Attempt>
auto Retry(milliseconds timeout, Attempt attempt) {
  const Clock::time_point deadline = Clock::now() + timeout;
  for (milliseconds pause(5);; pause = std::min(pause * 2, milliseconds(200))) {
    auto result = attempt();
    if (result.ok() || Clock::now() >= deadline) return result;
    std::this_thread::sleep_for(absl::IsResourceExhausted(result.status()) ? milliseconds(2)
                                                                           : pause);
  }
}

// The pods that an unidentified one may be. A guess among them is good enough to choose slots and
// paths by, and never to choose a folder by.
std::vector<PodPtr> PodsAwaitingSlots(const Snapshot& snapshot, Scope kind) {
  std::vector<PodPtr> waiting = snapshot.LivePods();
  std::erase_if(waiting, [&](const PodPtr& pod) {
    return pod->admitted || pod->demand.requests[SlotResource(kind)] == 0;
  });
  return waiting;
}

Placement LikelyProposal(const Snapshot& snapshot, Scope kind) {
  const std::vector<PodPtr> waiting = PodsAwaitingSlots(snapshot, kind);
  return waiting.size() == 1 ? waiting[0]->proposal.value_or(Placement{}) : Placement{};
}

// Returns a pod whose paths are right for each of `pods`, or null if the usual paths are. Returns
// nothing if they want different paths.
std::optional<PodPtr> PodWithCommonLayout(const std::vector<PodPtr>& pods) {
  const auto chooses = [](const PodPtr& pod) { return pod->scratch.IsChosen(); };
  if (std::ranges::none_of(pods, chooses)) return PodPtr();
  const auto agrees = [&](const PodPtr& pod) { return pod->scratch == pods.front()->scratch; };
  return std::ranges::all_of(pods, agrees) ? std::optional(pods.front()) : std::nullopt;
}

// Returns the pools in `request` that take no new pods.
std::set<std::string> PoolsToAvoid(const Snapshot& snapshot, const SlotRequest& request) {
  const Node node = AccountFor(snapshot, {}).node;
  const Report& report = node.report();
  std::set<std::string> avoided;
  for (const std::string& slot : request.available) avoided.insert(PoolOf(slot));
  for (const NumaNode& numa : report.numa_nodes) avoided.erase(NumaPool(numa.id));
  for (int index = 0; index < std::ssize(report.disks); ++index) {
    if (node.OffersScratch(index)) avoided.erase(report.disks[index].id);
  }
  return avoided;
}

// A pod that runs unpinned is told of all NUMA nodes, since it may use them all. Where the kubelet
// or another plugin has yet to choose, no value is better than a wrong one.
ContainerGrant GrantNumaNodes(const Snapshot& snapshot, const PodPtr& pod,
                              const Placement& placement) {
  const Topology& topology = snapshot.survey->machine.topology;
  if (pod &&
      (pod->demand.FollowsDevices() || (snapshot.survey->report.single_numa_node &&
                                        AccountFor(snapshot, {}).node.KubeletPins(pod->demand)))) {
    return {};
  }
  IdSet nodes;
  IdSet cpus;
  for (const Topology::Numa& numa : topology.numa) {
    const std::vector<int>& chosen = placement.numa_nodes;
    if (!chosen.empty() && std::count(chosen.begin(), chosen.end(), numa.id) == 0) continue;
    nodes.insert(numa.id);
    cpus.insert(numa.cpus.begin(), numa.cpus.end());
  }
  const Assignment* assignment = pod ? snapshot.AssignmentOf(*pod) : nullptr;
  if (assignment != nullptr && !assignment->exclusive_cpus.empty())
    cpus = assignment->exclusive_cpus;
  std::vector<std::string> ids;
  for (const int id : nodes) ids.push_back(std::to_string(id));
  return {.variables = {{"BERTH_NUMA_NODES", Join(ids, ",")}, {"BERTH_CPUS", FormatIdList(cpus)}}};
}

// A container gets one folder on each disk, which goes with its first slot there.
std::map<std::string, std::string> FirstSlotByDisk(const SlotIds& ids) {
  std::map<std::string, std::string> slots;
  for (const std::string& id : ids) slots.try_emplace(PoolOf(id), id);
  return slots;
}

}  // namespace

PodPtr SlotAllocator::IdentifyAndPlace(Scope kind) {
  identifier_.BeginCall(state_.Get());
  const absl::StatusOr<PodPtr> pod =
      Retry(timeout_, [&] { return identifier_.Identify(state_.Get(), kind); });
  if (pod.ok()) {
    // If its devices are known already, the pod can get disks beside them.
    if (!state_.assignments().Has((*pod)->kubelet_uid))
      ListDevicesOf(kubelet_, **pod, /*admitted=*/false, state_).IgnoreError();
    placer_.Assign(*pod);
  } else {
    recorder_.admissions("unidentified");
    recorder_.record(
        NodeWarning(recorder_.node, "PodUnidentified",
                    fmt::format("gave {} to a pod without knowing which, so its proposal and size "
                                "may not have been followed: {}",
                                SlotResource(kind).name(), Message(pod.status()))));
  }
  return admitting_[kind].emplace(pod.value_or(nullptr));
}

std::vector<std::string> SlotAllocator::PreferSlots(Scope kind, const SlotRequest& request) {
  std::unique_lock lock(admission_mutex_);
  const PodPtr pod = IdentifyAndPlace(kind);
  lock.unlock();

  const Snapshot snapshot = state_.Get();
  const Assignment* assignment = pod ? snapshot.AssignmentOf(*pod) : nullptr;
  const Placement placement =
      assignment != nullptr ? assignment->placement : LikelyProposal(snapshot, kind);
  if (kind == Scope::kDisk) {
    // The kubelet offers a slot only once its last holder has ended, or to pass it on in one pod.
    const std::lock_guard folders_lock(folders_mutex_);
    for (const std::string& slot : request.available) {
      if (std::ranges::count(request.must_include, slot) == 0) folders_.erase(slot);
    }
  }
  return PickSlots(request, PoolsOf(placement, kind), PoolsToAvoid(snapshot, request));
}

ContainerGrant SlotAllocator::Allocate(Scope kind, const SlotIds& ids) {
  std::unique_lock lock(admission_mutex_);
  const PodPtr pod = admitting_[kind] ? *admitting_[kind] : IdentifyAndPlace(kind);
  lock.unlock();

  AssignmentStore& assignments = state_.assignments();
  Placement placement;
  if (pod) {
    placement = assignments.HoldSlots(pod, kind, ids);
    // The ids may have moved the pod away from its cores.
    if (pod->demand.exclusive) placer_.ReviewPins(state_.Get());
  } else {
    assignments.ReleaseSlots(kind, ids);
    SetPools(placement, kind, ActualPools({}, ids));
  }
  const std::shared_ptr<const MachineSurvey> survey = state_.survey();
  ContainerGrant grant = kind == Scope::kNuma ? GrantNumaNodes(state_.Get(), pod, placement)
                                              : GrantDisks(pod, placement, ids);
  assignments.RecordDiskPaths(survey->machine.disks.Paths());
  assignments.Save();
  return grant;
}

ScratchFolder SlotAllocator::FolderOf(const kube::Pod& pod, const std::string& disk) const {
  ScratchFolder folder = ScratchFolder::OfPod(pod.kubelet_uid);
  const std::shared_ptr<const MachineSurvey> survey = state_.survey();
  const HostDisk* known = survey->machine.disks.Find(disk);
  if (known == nullptr || !known->CapsFolders() || survey->report.mode != Mode::kEnforce)
    return folder;

  const std::shared_ptr<const Assignments> assignments = state_.Get().assignments;
  const auto own = assignments->find(pod.kubelet_uid);
  const Amount disks = own != assignments->end() ? std::ssize(own->second.placement.disks) : 1;
  // Rounded down, so that full folders together are not over the request.
  folder.cap = pod.demand.requests[kDiskSpace] / std::max<Amount>(disks, 1);
  if (folder.cap > 0) return folder;
  // A pod that requests no space gets one slot's share of it.
  for (const Disk& each : survey->report.disks) {
    const Supply* space = FindResource(each.resources, kDiskSpace);
    const Supply* slots = FindResource(each.resources, kDisk);
    if (each.id == disk && space != nullptr && slots != nullptr)
      folder.cap = space->physical / std::max<Amount>(slots->physical, 1);
  }
  return folder;
}

ScratchFolder SlotAllocator::FolderFor(const PodPtr& pod, const std::string& slot) {
  const std::lock_guard lock(folders_mutex_);
  ScratchFolder& folder = folders_[slot];
  if (pod) {
    folder = FolderOf(*pod, PoolOf(slot));
  } else if (folder.slot.empty()) {
    folder = ScratchFolder::Anonymous(slot);
  }
  return folder;
}

ContainerGrant SlotAllocator::GrantDisks(const PodPtr& pod, const Placement& placement,
                                         const SlotIds& ids) {
  const std::map<std::string, std::string> slots = FirstSlotByDisk(ids);
  std::vector<std::string> folders;
  for (const std::string& disk : placement.disks) {
    const auto slot = slots.find(disk);
    if (slot == slots.end()) continue;
    const absl::StatusOr<std::string> folder =
        preparer_.StartFolder(disk, FolderFor(pod, slot->second));
    if (!folder.ok()) {
      WarnOfScratch(pod, fmt::format("the pod got a slot on disk {} and can never start, so "
                                     "delete it: {}",
                                     disk, Message(folder.status())));
    }
    folders.push_back(folder.value_or(kube::kImpossibleFolder));
  }

  const std::optional<PodPtr> model =
      pod ? pod : PodWithCommonLayout(PodsAwaitingSlots(state_.Get(), Scope::kDisk));
  if (!model) {
    WarnOfScratch(pod,
                  "a pod was not identified, so it is not known where it wants its scratch "
                  "folders; it can never start, so delete it");
    folders.assign(folders.size(), kube::kImpossibleFolder);
  }
  const PodPtr likely = model.value_or(nullptr);
  ContainerGrant grant;
  std::vector<std::string> paths;
  for (const kube::ScratchMount& mount : NextMounts(likely, static_cast<int>(ids.size()))) {
    const bool has_disk = mount.disk < std::ssize(folders);
    // A pod that reads BERTH_DISKS can do with fewer. Any other would write into its container.
    if (!has_disk && !(likely && likely->scratch.IsChosen())) continue;
    if (!has_disk) {
      WarnOfScratch(pod, fmt::format("the node had no disk for {}, so the pod can never start; "
                                     "delete it",
                                     Quoted(mount.path)));
    }
    paths.push_back(mount.path);
    grant.mounts.push_back(
        {mount.path, has_disk ? folders[mount.disk] : kube::kImpossibleFolder, mount.read_only});
  }
  grant.variables["BERTH_DISKS"] = Join(paths, ",");
  return grant;
}

// No call names the container, but the kubelet makes one for each that asks for the resource, in
// the order of the pod's spec.
kube::ScratchMounts SlotAllocator::NextMounts(const PodPtr& pod, int disks) {
  if (!pod || pod->scratch.holders.empty()) return kube::ScratchLayout().MountsOf({"", disks});
  const std::lock_guard lock(folders_mutex_);
  if (std::exchange(granting_to_, pod->kubelet_uid) != pod->kubelet_uid) grants_ = 0;
  const std::vector<kube::ScratchLayout::Holder>& holders = pod->scratch.holders;
  // A static pod comes back with the same UID.
  return pod->scratch.MountsOf({holders[grants_++ % holders.size()].name, disks});
}

void SlotAllocator::WarnOfScratch(const PodPtr& pod, std::string message) const {
  recorder_.record(pod ? PodWarning(*pod, "ScratchUnavailable", std::move(message))
                       : NodeWarning(recorder_.node, "ScratchUnavailable", std::move(message)));
}

absl::StatusOr<std::vector<PodPtr>> SlotAllocator::FindHolders(Scope kind, const SlotIds& ids) {
  AssignmentStore& assignments = state_.assignments();
  return Retry(timeout_, [&]() -> absl::StatusOr<std::vector<PodPtr>> {
    std::vector<PodPtr> holders = assignments.Holders(kind, ids);
    if (holders.empty()) {
      BERTH_ASSIGN_OR_RETURN(const std::vector<ListedPod> listing, kubelet_.ListPods());
      assignments.Adopt(AssignmentsFromKubelet(listing, state_.Get()));
      holders = assignments.Holders(kind, ids);
    }
    if (holders.empty()) return absl::NotFoundError("no known pod holds it");
    return holders;
  });
}

absl::Status SlotAllocator::AwaitFolders(const std::vector<PodPtr>& holders, const SlotIds& ids) {
  const PodPtr pod = holders.size() == 1 ? holders[0] : nullptr;
  for (const auto& [disk, slot] : FirstSlotByDisk(ids)) {
    // If an earlier plugin process made the grant, the folder is named after the pod.
    ScratchFolder folder = pod ? FolderOf(*pod, disk) : ScratchFolder{};
    {
      const std::lock_guard lock(folders_mutex_);
      if (const auto granted = folders_.find(slot); granted != folders_.end()) {
        folder = granted->second;
      }
    }
    if (absl::Status status = preparer_.AwaitFolder(disk, folder); !status.ok()) {
      WarnOfScratch(pod, "the container waits: " + Message(status));
      return status;
    }
  }
  return absl::OkStatus();
}

absl::Status SlotAllocator::CompletePins(const std::vector<PodPtr>& holders) {
  for (const PodPtr& pod : holders) {
    if (!pod->demand.FollowsDevices() && !pod->demand.exclusive) continue;
    const auto list = [&]() -> absl::StatusOr<bool> {
      BERTH_RETURN_IF_ERROR(ListDevicesOf(kubelet_, *pod, /*admitted=*/true, state_));
      return true;
    };
    BERTH_RETURN_IF_ERROR(Retry(timeout_, list).status());
    placer_.ReviewPins(state_.Get());
  }
  return absl::OkStatus();
}

absl::Status SlotAllocator::PreStart(Scope kind, const SlotIds& ids) {
  absl::StatusOr<std::vector<PodPtr>> holders = FindHolders(kind, ids);
  const absl::Status completed = holders.ok() ? CompletePins(*holders) : absl::OkStatus();
  if (kind == Scope::kNuma && !completed.ok()) holders = completed;
  if (kind == Scope::kDisk) {
    BERTH_RETURN_IF_ERROR(AwaitFolders(holders.value_or(std::vector<PodPtr>()), ids));
    // A limit that cannot be written shows in the report, and does not keep the pod from running.
    if (holders.ok()) preparer_.ApplyCgroups(*holders).IgnoreError();
    return absl::OkStatus();
  }
  if (holders.ok()) return Within("Berth cannot pin the pod", preparer_.ApplyCgroups(*holders));
  if (!state_.survey()->Pins()) return absl::OkStatus();
  return Within("Berth cannot yet pin the pod with " + Join(ids, ","), holders.status());
}

}  // namespace berth::plugin
