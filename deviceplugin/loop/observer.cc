#include "deviceplugin/loop/observer.h"

#include "deviceplugin/allocation/adoption.h"
#include "deviceplugin/allocation/held_resources.h"
#include "deviceplugin/report/describe.h"
#include "deviceplugin/scratch/volume_space.h"

namespace berth::plugin {
namespace {

// Some changes leave the mount table as it was, such as a new folder that matches a glob.
constexpr std::chrono::seconds kRescanEvery(30);

PodCharges ChargesOf(const Node& node, const PlacedPod& placed) {
  const Report& report = node.report();
  PodCharges charges{.uid = placed.pod->uid, .spare = placed.pod->demand.spare};
  node.ForEachCharge(
      placed.pod->demand, placed.placement, [&](PoolRef ref, Resource resource, Amount amount) {
        if (ref.scope == Scope::kNuma && resource.IsNative() && resource != kCpu) {
          charges.by_numa_node[report.numa_nodes[ref.index].id].Add(resource, amount);
        } else if (ref.scope == Scope::kDisk && resource.IsDiskRate()) {
          charges.by_disk[report.disks[ref.index].id].Add(resource, amount);
        } else if (ref.scope == Scope::kDisk && resource == kDiskSpace &&
                   placed.placement.disks.empty()) {
          charges.unmeasured_space[report.disks[ref.index].id] = amount;
        }
      });
  return charges;
}

// Compares what is not in the Basis. Space that is used shows in the report's load.
bool PlansAlike(const Observation& a, const Observation& b) {
  return a.accounting == b.accounting && a.load_known == b.load_known &&
         a.uncounted_devices == b.uncounted_devices &&
         a.snapshot.survey->report == b.snapshot.survey->report &&
         (a.space == b.space ||
          (a.space->holds == b.space->holds && a.space->overruns == b.space->overruns));
}

}  // namespace

Observer::Basis::Basis(const Snapshot& snapshot)
    : node(snapshot.node),
      pods(snapshot.pods),
      volumes(snapshot.volumes),
      volumes_listed(snapshot.volumes_listed),
      assignments(snapshot.assignments),
      held(snapshot.held),
      serving(snapshot.serving),
      uninstalled(snapshot.uninstalled),
      policy(snapshot.survey->policy),
      profile(snapshot.survey->profile),
      topology(snapshot.survey->machine.topology),
      disks(snapshot.survey->machine.disks),
      report(snapshot.survey->report),
      managers_unknown(snapshot.survey->managers_unknown) {
  for (HostDisk& disk : disks.disks) {
    if (disk.space) disk.space = Space{.size = disk.space->size};
  }
}

void Observer::AskKubelet(Snapshot& snapshot, bool sample, bool rescan) {
  // Another plugin's devices show on the Node when they come, go or turn unhealthy.
  const Amounts& on_node = snapshot.node->facts.allocatable;
  const bool node_changed = std::exchange(node_allocatable_, on_node) != on_node;
  bool changed = false;
  if (sample || node_changed) {
    absl::StatusOr<KubeletResources> answer = kubelet_.Allocatable(node_changed);
    changed = answer.ok() && answer != allocatable_;
    if (answer.ok() || !allocatable_.ok()) allocatable_ = std::move(answer);
  }
  if (!allocatable_.ok()) return;
  const absl::Status listed =
      ListHeldResources(kubelet_, *allocatable_, snapshot, changed || rescan, state_);
  // A pod may be about to start, and cannot be pinned without the answer.
  if (absl::IsResourceExhausted(listed)) state_.Wake({});
  snapshot.held = state_.Get().held;
}

absl::StatusOr<MachineSurvey> Observer::Survey(const Config& config, Snapshot& snapshot,
                                               bool sample, Clock::time_point now) {
  VolumeSources volumes;
  for (const auto& [name, local] : snapshot.volumes) {
    const bool bound = !local.volume.claim.empty() && !local.volume.released;
    volumes[name] = {local.path, local.volume.storage_class, local.made_on_use,
                     bound ? local.volume.size : 0};
  }
  if (std::exchange(assigned_disks_of_, snapshot.assignments) != snapshot.assignments) {
    assigned_disks_.clear();
    for (const auto& [uid, assignment] : *snapshot.assignments) {
      assigned_disks_.insert(assignment.placement.disks.begin(), assignment.placement.disks.end());
      const std::vector<std::string>& of_volumes = assignment.placement.volume_disks;
      assigned_disks_.insert(of_volumes.begin(), of_volumes.end());
    }
  }
  std::set<std::string> held_disks = volume_disks_;
  held_disks.insert(assigned_disks_.begin(), assigned_disks_.end());
  const bool rescan = now >= next_rescan_;
  if (rescan) {
    next_rescan_ = now + kRescanEvery;
    pod_cgroups_.clear();
    charges_complete_ = false;
  }
  AskKubelet(snapshot, sample, rescan);
  MachineSurvey survey{config.policy, config.ProfileFor(snapshot.node->labels)};
  BERTH_ASSIGN_OR_RETURN(survey.machine,
                         surveyor_.Survey(survey.profile, volumes, held_disks, rescan));
  if (rescan) disk_ids_.Save([this] { return surveyor_.DiskIdsToSave(); });
  for (HostDisk& disk : survey.machine.disks.disks) {
    const auto error = snapshot.write_errors.find(disk.id);
    if (error != snapshot.write_errors.end()) disk.write_error = error->second;
  }
  survey.report = DescribeMachine(survey.machine, survey.profile, config.policy.types,
                                  allocatable_.ok() ? allocatable_->managers() : StaticManagers{});
  if (allocatable_.ok())
    DescribeKubeletSupplies(*allocatable_, *snapshot.held, survey.machine.topology, survey.report);
  OfferSpare(snapshot.node->facts, survey);
  HoldSpaceForVolumes(survey.machine.disks, snapshot, survey.report);
  survey.managers_unknown =
      Message(Within("it is not known whether the kubelet's static CPU or memory manager is on",
                     allocatable_.status()));
  return survey;
}

bool Observer::AdoptPods(const Snapshot& snapshot, bool sample) {
  // The first list also checks the assignments that were loaded from the file.
  if ((adopted_ || !sample) && !HasUnassignedPods(snapshot)) return false;
  const absl::StatusOr<std::vector<ListedPod>> listing = kubelet_.ListPods();
  if (!listing.ok()) return false;
  state_.assignments().Adopt(AssignmentsFromKubelet(*listing, snapshot));
  return adopted_ = true;
}

void Observer::Account(Snapshot& snapshot, bool sample) {
  const auto refresh = [&] {
    const std::shared_ptr<const MachineSurvey> survey = snapshot.survey;
    snapshot = state_.Get();
    snapshot.survey = survey;
  };
  if (AdoptPods(snapshot, sample)) refresh();
  bool assigned = placer_.AssignPodsWithoutSlots(snapshot);
  if (assigned) refresh();
  if (placer_.ReviewPins(snapshot)) {
    assigned = true;
    refresh();
  }
  basis_.reset();
  if (adopted_ && !assigned && !HasUnassignedPods(snapshot)) basis_.emplace(snapshot);

  // Measuring load needs the pods' charges, so these are worked out without load. No limit and no
  // decided placement depends on it.
  accounting_ = std::make_shared<const Accounting>(AccountFor(snapshot, snapshot.LivePods()));
  charges_complete_ = false;
  volume_disks_.clear();
  for (const PlacedPod& placed : accounting_->pods) {
    const std::vector<std::string>& disks = placed.placement.volume_disks;
    volume_disks_.insert(disks.begin(), disks.end());
  }
}

void Observer::ChargeRunningPods(const absl::StatusOr<Cgroups>& cgroups) {
  if (charges_complete_ && cgroups.ok()) return;
  use_.charges.clear();
  charges_complete_ = cgroups.ok();
  if (!cgroups.ok()) return;
  for (const PlacedPod& placed : accounting_->pods) {
    PodCharges charges = ChargesOf(accounting_->node, placed);
    const auto exclusive = accounting_->exclusive.find(placed.pod->kubelet_uid);
    if (exclusive != accounting_->exclusive.end()) charges.exclusive_cpus = exclusive->second;
    const bool charged = charges.spare || !charges.exclusive_cpus.empty() ||
                         !charges.by_numa_node.empty() || !charges.by_disk.empty() ||
                         !charges.unmeasured_space.empty();
    if (!use_.by_pod && !charged) continue;
    std::optional<std::string>& cgroup = pod_cgroups_[placed.pod->kubelet_uid];
    if (!cgroup) cgroup = cgroups->OfPod(placed.pod->kubelet_uid);
    if (!cgroup) {
      charges_complete_ = false;
      continue;
    }
    charges.cgroup = *cgroup;
    use_.charges.push_back(std::move(charges));
  }
}

absl::StatusOr<Observation> Observer::Observe(const Config& config, bool sample,
                                              Clock::time_point now) {
  Snapshot snapshot = state_.Get();
  BERTH_ASSIGN_OR_RETURN(MachineSurvey fresh, Survey(config, snapshot, sample, now));
  const auto survey = std::make_shared<MachineSurvey>(std::move(fresh));
  snapshot.survey = survey;
  if (basis_ != Basis(snapshot)) Account(snapshot, sample);
  const bool same_space =
      last_ && last_->accounting == accounting_ && last_->snapshot.scratch == snapshot.scratch;
  std::shared_ptr<const SpaceAccount> space =
      same_space ? last_->space : std::make_shared<const SpaceAccount>(AccountForSpace(snapshot));

  if (sample) {
    use_.space = space->use;
    use_.by_pod = survey->profile.load_evicts;
    ChargeRunningPods(survey->machine.cgroups);
    meter_.Sample(survey->machine, survey->report, use_, config.damping, now);
    shortfalls_.Sample(meter_, accounting_->node, config.damping);
    ++samples_;
  }
  for (const PlacedPod& placed : accounting_->pods) {
    const auto own = accounting_->exclusive.find(placed.pod->kubelet_uid);
    if (own != accounting_->exclusive.end() && survey->Pins())
      survey->report.exclusive[placed.pod->uid] = {FormatIdList(own->second)};
  }
  meter_.Apply(survey->report);
  shortfalls_.Apply(accounting_->node, survey->profile, config.damping, survey->report);
  spare_.Update({*survey, *accounting_, snapshot.node->facts, config.damping, now},
                sample ? &meter_ : nullptr, survey->report);
  state_.SetSurvey(survey);

  Observation observed{std::move(snapshot), accounting_, std::move(space), samples_ > 1,
                       sample ? meter_.uncounted_devices() : std::vector<std::string>()};
  observed.unchanged = last_ && PlansAlike(*last_, observed);
  last_ = observed;
  return observed;
}

}  // namespace berth::plugin
