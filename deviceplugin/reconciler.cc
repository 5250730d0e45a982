#include "deviceplugin/reconciler.h"

#include <fmt/core.h>

#include "core/units/quantity.h"
#include "deviceplugin/admission/adoption.h"
#include "deviceplugin/report/capacity.h"

namespace berth::plugin {
namespace {

// For changes that leave the mount table as it was, such as a folder that now matches a glob.
constexpr std::chrono::seconds kRescanEvery(30);

PodCharges ChargesOf(const Node& node, const Ledger::Entry& entry) {
  const Report& report = node.report();
  PodCharges charges;
  node.ForEachCharge(
      entry.pod->demand, entry.placement, [&](PoolRef ref, Resource resource, Amount amount) {
        if (ref.scope == Scope::kNuma && resource.IsNative() && resource != kCpu) {
          charges.by_numa_node[report.numa_nodes[ref.index].id].Add(resource, amount);
        } else if (ref.scope == Scope::kDisk && resource.IsDiskRate()) {
          charges.by_disk[report.disks[ref.index].id].Add(resource, amount);
        }
      });
  return charges;
}

// For a later process, which would not know a disk that is unmounted by then.
void RecordDiskPaths(Snapshot& snapshot) {
  for (auto& [uid, assignment] : snapshot.assignments) {
    for (const std::string& id : assignment.placement.disks) {
      const HostDisk* disk = snapshot.outlook->machine.disks.Find(id);
      if (disk != nullptr) assignment.disk_paths.try_emplace(id, disk->settings.path);
    }
  }
}

}  // namespace

absl::StatusOr<Outlook> Reconciler::Survey(const Config& config, const Snapshot& snapshot,
                                           bool sample, Clock::time_point now) {
  std::map<std::string, std::string> volume_paths;
  for (const auto& [name, local] : snapshot.volumes) volume_paths[name] = local.path;
  std::set<std::string> held_disks = volume_disks_;
  for (const auto& [uid, assignment] : snapshot.assignments) {
    held_disks.insert(assignment.placement.disks.begin(), assignment.placement.disks.end());
  }
  const bool rescan = now >= next_rescan_;
  if (rescan) {
    next_rescan_ = now + kRescanEvery;
    pod_cgroups_.clear();
  }
  // While the kubelet is away, its last answer stands.
  if (sample) managers_ = kubelet_.Managers().value_or(managers_);

  Outlook outlook{config.policy, config.ProfileFor(snapshot.node->labels)};
  BERTH_ASSIGN_OR_RETURN(outlook.machine,
                         surveyor_.Survey(outlook.profile, volume_paths, held_disks, rescan));
  for (HostDisk& disk : outlook.machine.disks.disks) {
    const auto error = snapshot.write_errors.find(disk.id);
    if (error != snapshot.write_errors.end()) disk.write_error = error->second;
  }
  outlook.report =
      DescribeMachine(outlook.machine, outlook.profile, config.policy.types, managers_);
  return outlook;
}

std::vector<PodCharges> Reconciler::RunningCharges(const Ledger& ledger, const Cgroups& cgroups) {
  std::vector<PodCharges> all;
  for (const Ledger::Entry& entry : ledger.entries) {
    PodCharges charges = ChargesOf(ledger.node, entry);
    if (charges.by_numa_node.empty() && charges.by_disk.empty()) continue;
    std::optional<std::string>& cgroup = pod_cgroups_[entry.pod->kubelet_uid];
    if (!cgroup) cgroup = cgroups.OfPod(entry.pod->kubelet_uid);
    if (!cgroup) continue;
    charges.cgroup = *cgroup;
    all.push_back(std::move(charges));
  }
  return all;
}

void Reconciler::SampleLoad(const Config& config, const Outlook& outlook, const Ledger& ledger,
                            const SpaceAccount& space, Clock::time_point now) {
  PodUse use{.space = space.use};
  if (outlook.machine.cgroups.ok()) use.charges = RunningCharges(ledger, *outlook.machine.cgroups);
  meter_.Sample(outlook.machine, outlook.report, use, config.damping, now);
  ++samples_;
  if (outlook.report.mode != Mode::kEnforce) return;
  for (const std::string& device : meter_.uncounted_devices()) {
    // If it fails, the condition stays on the report.
    StartCountingIo(*outlook.machine.cgroups, device).IgnoreError();
  }
}

void Reconciler::TellOfDisks(const Report& report) {
  const std::set<std::string> before = std::exchange(unhealthy_disks_, {});
  for (const Disk& disk : report.disks) {
    if (!disk.healthy) unhealthy_disks_.insert(disk.id);
    if (disk.healthy != before.contains(disk.id)) continue;
    const std::string subject = fmt::format("disk {} at {}", disk.id, disk.path);
    if (disk.healthy) {
      observers_.TellNode("DiskRecovered", subject + " takes pods again",
                          kube::Event::Type::kNormal);
    } else {
      observers_.TellNode("DiskUnhealthy", subject + " takes no new pods: it is " + disk.reason);
    }
  }
}

void Reconciler::TellOfResizes(const Ledger& ledger) {
  const std::map<std::string, PodPtr> before = std::exchange(pinned_pods_, {});
  for (const Ledger::Entry& entry : ledger.entries) {
    if (!entry.settled || entry.placement.numa_nodes.empty()) continue;
    const kube::Pod& pod = *entry.pod;
    pinned_pods_[pod.uid] = entry.pod;
    const auto earlier = before.find(pod.uid);
    if (earlier == before.end() || earlier->second == entry.pod) continue;
    ledger.node.ForEachCharge(
        pod.demand, entry.placement, [&](PoolRef ref, Resource resource, Amount) {
          const Account* account = FindResource(ledger.node.pool(ref), resource);
          if (ref.scope != Scope::kNuma || account == nullptr ||
              pod.demand.requests[resource] <= earlier->second->demand.requests[resource]) {
            return;
          }
          const Amount room =
              account->Room({.load = false, .bound_memory = pod.demand.bind_memory});
          if (room >= 0) return;
          observers_.Tell(
              pod, "OutgrewNumaNode",
              fmt::format("after its resize the pod overbooks NUMA node {} by {} {}; it stays "
                          "pinned there until it is made again",
                          ledger.node.report().numa_nodes[ref.index].id,
                          FormatQuantity(-room, resource), resource.name()));
        });
  }
}

std::map<Resource, SlotIds> Reconciler::Slots(const Snapshot& snapshot) {
  const Report& report = snapshot.outlook->report;
  const std::vector<PodPtr> live = snapshot.LivePods();
  std::map<Resource, SlotIds> slots;
  for (const Resource kind : {kNuma, kDisk}) {
    SlotIds held;
    for (const auto& [uid, assignment] : snapshot.assignments) {
      held.insert(assignment.slots(kind).begin(), assignment.slots(kind).end());
    }
    // Observing leaves the Node as it is, but for what pods hold from before.
    if (report.mode != Mode::kObserve || !held.empty()) advertised_.insert(kind);
    if (!advertised_.contains(kind)) continue;
    // A pod that came while the resource was unknown may have asked for any number.
    const Amount floor = std::min(CapacityFloor(snapshot, live, kind), 16 * kMaxSlots);
    slots[kind] = AdvertisedSlots(report, kind, held, floor);
  }
  return slots;
}

absl::StatusOr<Reconciler::Result> Reconciler::Turn(const Config& config, bool sample,
                                                    Clock::time_point now) {
  Snapshot snapshot = state_.Get();
  BERTH_ASSIGN_OR_RETURN(Outlook outlook, Survey(config, snapshot, sample, now));
  // The ledger knows no load, on which no ceiling and no settled placement depends.
  snapshot.outlook = std::make_shared<const Outlook>(outlook);
  Ledger ledger = BuildLedger(snapshot, snapshot.LivePods());
  SpaceAccount space = AccountForSpace(snapshot);
  if (sample) SampleLoad(config, outlook, ledger, space, now);
  meter_.Apply(outlook.report);
  snapshot.outlook = std::make_shared<const Outlook>(std::move(outlook));
  state_.With([&](Snapshot& shared) {
    shared.outlook = snapshot.outlook;
    RecordDiskPaths(shared);
  });

  if ((sample && !adopted_) || HasUnassignedPods(snapshot)) {
    if (const auto listing = kubelet_.ListPods(); listing.ok()) {
      adopted_ = true;
      snapshot = state_.With([&](Snapshot& shared) {
        Adopt(*listing, shared);
        return shared;
      });
      ledger = BuildLedger(snapshot, snapshot.LivePods());
      space = AccountForSpace(snapshot);
    }
  }

  Result result{snapshot.outlook->report, samples_ > 1, Slots(snapshot)};
  Report& report = result.report;
  report.unenforced = enforcer_.Reconcile(*snapshot.outlook, ledger, sample);
  volume_disks_.clear();
  for (const Ledger::Entry& entry : ledger.entries) {
    volume_disks_.insert(entry.placement.volume_disks.begin(), entry.placement.volume_disks.end());
    result.complete &= snapshot.volumes_listed || entry.pod->demand.claims.empty();
    if (entry.settled && entry.pod->demand.NeedsPlacement() &&
        entry.placement != entry.pod->proposal) {
      report.placements[entry.pod->uid] = entry.placement;
    }
  }
  for (Disk& disk : report.disks) disk.holds = std::move(space.holds[disk.id]);
  if (report.mode == Mode::kEnforce) report.overruns = std::move(space.overruns);
  TellOfDisks(report);
  TellOfResizes(ledger);
  result.snapshot = std::move(snapshot);
  return result;
}

}  // namespace berth::plugin
