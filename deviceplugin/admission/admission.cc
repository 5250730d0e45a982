#include "deviceplugin/admission/admission.h"

#include <fmt/core.h>

#include <thread>

#include "core/text.h"
#include "deviceplugin/admission/adoption.h"
#include "deviceplugin/scratch/folders.h"
#include "support/deadline.h"
#include "support/log.h"

namespace berth::plugin {
namespace {

using std::chrono::milliseconds;

// Calls `attempt` until it succeeds or `patience` runs out. The kubelet's rate limit frees one call
// every 10 ms, and another client may be after it too, so that error is retried briskly.
template <typename Attempt>
auto Retry(milliseconds patience, Attempt attempt) {
  const Clock::time_point deadline = Clock::now() + patience;
  for (milliseconds pause(5);; pause = std::min(pause * 2, milliseconds(200))) {
    auto result = attempt();
    if (result.ok() || Clock::now() >= deadline) return result;
    std::this_thread::sleep_for(absl::IsResourceExhausted(result.status()) ? milliseconds(2)
                                                                           : pause);
  }
}

Ledger LedgerWithout(const Snapshot& snapshot, const kube::Pod& pod, bool only_promised) {
  std::vector<PodPtr> others = snapshot.LivePods();
  std::erase_if(others, [&](const PodPtr& other) {
    return other->kubelet_uid == pod.kubelet_uid ||
           (only_promised && other->demand.NeedsPlacement() && !other->proposal &&
            !other->admitted && snapshot.AssignmentOf(*other) == nullptr);
  });
  return BuildLedger(snapshot, others);
}

// The pod's proposal, if requests still allow it. Pods that came with none wait their turn.
std::optional<Placement> Followed(const Snapshot& snapshot, const kube::Pod& pod) {
  if (!pod.proposal) return std::nullopt;
  const Ledger ledger = LedgerWithout(snapshot, pod, true);
  if (!Allows(ledger.node, pod.demand, *pod.proposal)) return std::nullopt;
  return pod.proposal;
}

// Where an unidentified pod probably belongs. Good enough to choose slots by, and for nothing else.
Placement LikelyProposal(const Snapshot& snapshot, Resource kind) {
  std::vector<PodPtr> waiting = snapshot.LivePods();
  std::erase_if(
      waiting, [&](const PodPtr& pod) { return pod->admitted || pod->demand.requests[kind] == 0; });
  return waiting.size() == 1 ? waiting[0]->proposal.value_or(Placement{}) : Placement{};
}

std::set<std::string> PoolsToAvoid(const Snapshot& snapshot, const Offer& offer) {
  const Node node = BuildLedger(snapshot, {}).node;
  std::set<std::string> avoided;
  for (const std::string& slot : offer.available) avoided.insert(PoolOf(slot));
  for (const NumaNode& numa : node.report().numa_nodes) avoided.erase(NumaPool(numa.id));
  for (int index = 0; index < node.disk_count(); ++index) {
    if (node.OffersScratch(index)) avoided.erase(node.report().disks[index].id);
  }
  return avoided;
}

// A pod that runs unpinned may use them all.
Grant GrantNumaNodes(const Topology& topology, const Placement& placement) {
  IdSet nodes;
  IdSet cpus;
  for (const Topology::Numa& numa : topology.numa) {
    const std::vector<int>& chosen = placement.numa_nodes;
    if (!chosen.empty() && std::count(chosen.begin(), chosen.end(), numa.id) == 0) continue;
    nodes.insert(numa.id);
    cpus.insert(numa.cpus.begin(), numa.cpus.end());
  }
  std::vector<std::string> ids;
  for (const int id : nodes) ids.push_back(std::to_string(id));
  return {.variables = {{"BERTH_NUMA_NODES", Join(ids, ",")}, {"BERTH_CPUS", FormatIdList(cpus)}}};
}

std::vector<PodPtr> Holders(const Snapshot& snapshot, Resource kind, const SlotIds& ids) {
  std::vector<PodPtr> holders;
  for (const auto& [uid, assignment] : snapshot.assignments) {
    const SlotIds& held = assignment.slots(kind);
    if (assignment.pod && !assignment.gone &&
        std::includes(held.begin(), held.end(), ids.begin(), ids.end())) {
      holders.push_back(assignment.pod);
    }
  }
  return holders;
}

// The runtime makes a mount's source if it is missing, on whatever file system is there now.
absl::Status CheckAttached(const Snapshot& snapshot, const SlotIds& ids) {
  const HostDisks& disks = snapshot.outlook->machine.disks;
  const auto gone = [](const std::string& path, std::string_view why) {
    return absl::FailedPreconditionError(
        fmt::format("the pod's scratch disk at {} is {}", path, why));
  };
  for (const std::string& id : ids) {
    if (const HostDisk* disk = disks.Find(PoolOf(id))) {
      if (disk->detached) return gone(disk->settings.path, disk->missing);
      continue;
    }
    // It may have been unmounted before this process started.
    for (const auto& [uid, assignment] : snapshot.assignments) {
      const auto known = assignment.disk_paths.find(PoolOf(id));
      if (known != assignment.disk_paths.end() && disks.unmounted.contains(known->second)) {
        return gone(known->second, kNotMounted);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

PodPtr Admission::Identify(Resource kind) {
  const absl::StatusOr<PodPtr> pod =
      Retry(patience_, [&] { return identifier_.Identify(state_.Get(), kind); });
  if (!pod.ok()) {
    observers_.admissions("unidentified");
    observers_.TellNode(
        "PodUnidentified",
        fmt::format("gave {} to a pod without knowing which, so its proposal and size "
                    "may not have been followed: {}",
                    kind.name(), Message(pod.status())));
    return admitting_[kind] = nullptr;
  }
  Assign(*pod);
  return admitting_[kind] = *pod;
}

void Admission::Assign(const PodPtr& pod) {
  Snapshot snapshot = state_.Get();
  if (snapshot.AssignmentOf(*pod) != nullptr) return;
  const Demand& demand = pod->demand;

  std::optional<Placement> placement = Followed(snapshot, *pod);
  if (!placement && pod->proposal) {
    // The extender may have seen a pod go that this watch still shows.
    if (const auto fresh = source_.List(std::chrono::seconds(1)); fresh.ok()) {
      snapshot.ReplacePods(*fresh);
      placement = Followed(snapshot, *pod);
    }
  }
  if (placement) {
    observers_.admissions("followed");
  } else {
    const Ledger ledger = LedgerWithout(snapshot, *pod, false);
    Settled settled = Settle(ledger.node, demand, snapshot.outlook->policy, ledger.volumes);
    placement = std::move(settled.placement);
    observers_.admissions(settled.overbooked ? "overbooked" : "placed");
    if (settled.overbooked) {
      observers_.Tell(
          *pod, "Overbooked",
          "no NUMA node or disk had room for the pod; it was put where least is lacking: " +
              kube::EncodePlacement(*placement));
    }
    if (!demand.slots[Scope::kNuma].empty() && placement->numa_nodes.empty()) {
      const std::string& refusal = ledger.node.report().numa_refusal;
      observers_.Tell(
          *pod, "RunsUnpinned",
          "the pod runs unpinned: " + (refusal.empty() ? "no NUMA node has room" : refusal));
    }
  }
  if (!demand.problem.empty()) observers_.Tell(*pod, "InvalidRequest", demand.problem);
  if (!pod->colliding_mount.empty()) {
    observers_.Tell(
        *pod, "ScratchMountCollision",
        fmt::format("the pod's own mount at {} collides with a scratch folder, so its "
                    "files may not reach the disk; remove that mount and pass BERTH_DISKS "
                    "on from the entry point",
                    Quoted(pod->colliding_mount)));
  }
  LogDebug("pod {} is assigned {}", pod->Key(), kube::EncodePlacement(*placement));
  state_.With([&](Snapshot& now) {
    now.assignments.try_emplace(pod->kubelet_uid, Assignment{.placement = *placement, .pod = pod});
  });
}

std::vector<std::string> Admission::Prefer(Resource kind, const Offer& offer) {
  const std::lock_guard lock(mutex_);
  if (kind == kDisk) {
    std::erase_if(anonymous_folders_, [&](const auto& folder) {
      return std::ranges::count(offer.must_include, folder.first) == 0;
    });
  }
  const PodPtr pod = Identify(kind);
  const Snapshot snapshot = state_.Get();
  const Assignment* assignment = pod ? snapshot.AssignmentOf(*pod) : nullptr;
  const Placement placement =
      assignment != nullptr ? assignment->placement : LikelyProposal(snapshot, kind);
  return PickSlots(offer, PoolsOf(placement, kind), PoolsToAvoid(snapshot, offer));
}

Grant Admission::Allocate(Resource kind, const SlotIds& ids) {
  const std::lock_guard lock(mutex_);
  const PodPtr pod = admitting_.contains(kind) ? admitting_[kind] : Identify(kind);
  Placement placement;
  std::shared_ptr<const Outlook> outlook;
  state_.Change([&](Snapshot& now) {
    outlook = now.outlook;
    if (pod) {
      Assignment& assignment = now.assignments[pod->kubelet_uid];
      if (!assignment.pod) assignment.pod = pod;
      assignment.Hold(kind, ids);
      placement = assignment.placement;
      return;
    }
    // So that PreStart() does not take this pod for an earlier holder of the ids.
    for (auto& [uid, assignment] : now.assignments) {
      for (const std::string& id : ids) assignment.slots(kind).erase(id);
    }
    SetPools(placement, kind, ActualPools({}, ids));
  });
  return kind == kNuma ? GrantNumaNodes(outlook->machine.topology, placement)
                       : GrantDisks(*outlook, pod, placement, ids);
}

absl::StatusOr<std::string> Admission::MakeFolder(const Outlook& outlook, const PodPtr& pod,
                                                  const std::string& slot) {
  const HostDisk* disk = outlook.machine.disks.Find(PoolOf(slot));
  if (disk == nullptr || !disk->missing.empty()) return absl::NotFoundError("the disk is gone");
  if (const auto made = anonymous_folders_.find(slot); made != anonymous_folders_.end())
    return made->second;
  absl::StatusOr<std::string> folder = WithDeadline(
      kFolderPatience, [area = ScratchArea(outlook.machine.host, disk->settings.path), pod, slot] {
        return pod ? area.Make(pod->kubelet_uid) : area.MakeAnonymous(slot);
      });
  if (!folder.ok()) {
    state_.Change([&](Snapshot& now) { now.write_errors[disk->id] = Message(folder.status()); });
  } else if (!pod) {
    anonymous_folders_[slot] = *folder;
  }
  return folder;
}

Grant Admission::GrantDisks(const Outlook& outlook, const PodPtr& pod, const Placement& placement,
                            const SlotIds& ids) {
  Grant grant;
  std::vector<std::string> paths;
  for (const std::string& id : placement.disks) {
    const auto slot = std::find_if(ids.begin(), ids.end(),
                                   [&](const std::string& each) { return PoolOf(each) == id; });
    if (slot == ids.end()) continue;
    const absl::StatusOr<std::string> folder = MakeFolder(outlook, pod, *slot);
    if (folder.ok()) {
      paths.push_back(fmt::format("{}{}", kube::kScratchMountPrefix, paths.size()));
      grant.mounts.emplace_back(paths.back(), *folder);
      continue;
    }
    const std::string message =
        fmt::format("no scratch folder on disk {}, which BERTH_DISKS leaves out: {}", id,
                    Message(folder.status()));
    pod ? observers_.Tell(*pod, "ScratchUnavailable", message)
        : observers_.TellNode("ScratchUnavailable", message);
  }
  grant.variables["BERTH_DISKS"] = Join(paths, ",");
  return grant;
}

absl::Status Admission::PreStart(Resource kind, const SlotIds& ids) {
  const auto outlook = state_.With([](const Snapshot& now) { return now.outlook; });
  if (kind == kDisk) {
    BERTH_RETURN_IF_ERROR(
        state_.With([&](const Snapshot& now) { return CheckAttached(now, ids); }));
  }
  const absl::StatusOr<Snapshot> snapshot = Retry(patience_, [&]() -> absl::StatusOr<Snapshot> {
    if (Snapshot now = state_.Get(); !Holders(now, kind, ids).empty()) return now;
    BERTH_ASSIGN_OR_RETURN(const std::vector<ListedPod> listing, kubelet_.ListPods());
    state_.Change([&](Snapshot& now) { Adopt(listing, now); });
    if (Snapshot now = state_.Get(); !Holders(now, kind, ids).empty()) return now;
    return absl::NotFoundError("no known pod holds it");
  });
  if (!snapshot.ok()) {
    const Report& report = outlook->report;
    const bool must_pin =
        kind == kNuma && report.mode == Mode::kEnforce && report.numa_refusal.empty();
    if (!must_pin) return absl::OkStatus();
    return Within("Berth cannot yet pin the pod with " + Join(ids, ","), snapshot.status());
  }

  // The kubelet can give an id out twice, so there may be two. One of them may have ended unseen.
  absl::Status outcome = absl::NotFoundError("the pod has no cgroup yet");
  const Ledger ledger = BuildLedger(*snapshot, Holders(*snapshot, kind, ids));
  for (const Ledger::Entry& entry : ledger.entries) {
    const absl::Status status = enforcer_.BeforeStart(*snapshot->outlook, ledger.node, entry);
    if (absl::IsNotFound(outcome) || (!status.ok() && !absl::IsNotFound(status))) outcome = status;
  }
  state_.Change([](Snapshot&) {});  // The loop now has a new container to look out for.
  return kind == kNuma ? Within("Berth cannot pin the pod", outcome) : absl::OkStatus();
}

}  // namespace berth::plugin
