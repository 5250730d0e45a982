#include "deviceplugin/loop/observer.h"

#include "deviceplugin/allocation/adoption.h"
#include "deviceplugin/report/describe.h"

namespace berth::plugin {
namespace {

// Some changes leave the mount table as it was, such as a new folder that matches a glob.
constexpr std::chrono::seconds kRescanEvery(30);

PodCharges ChargesOf(const Node& node, const PlacedPod& placed) {
  const Report& report = node.report();
  PodCharges charges{.uid = placed.pod->uid};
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

}  // namespace

absl::StatusOr<MachineSurvey> Observer::Survey(const Config& config, const Snapshot& snapshot,
                                               bool sample, Clock::time_point now) {
  std::map<std::string, std::string> volume_paths;
  for (const auto& [name, local] : snapshot.volumes) volume_paths[name] = local.path;
  std::set<std::string> held_disks = volume_disks_;
  for (const auto& [uid, assignment] : *snapshot.assignments) {
    held_disks.insert(assignment.placement.disks.begin(), assignment.placement.disks.end());
  }
  const bool rescan = now >= next_rescan_;
  if (rescan) {
    next_rescan_ = now + kRescanEvery;
    pod_cgroups_.clear();
  }
  if (sample) {
    absl::StatusOr<StaticManagers> managers = kubelet_.Managers();
    if (managers.ok() || !managers_.ok()) managers_ = std::move(managers);
  }

  MachineSurvey survey{config.policy, config.ProfileFor(snapshot.node->labels)};
  BERTH_ASSIGN_OR_RETURN(survey.machine,
                         surveyor_.Survey(survey.profile, volume_paths, held_disks, rescan));
  for (HostDisk& disk : survey.machine.disks.disks) {
    const auto error = snapshot.write_errors.find(disk.id);
    if (error != snapshot.write_errors.end()) disk.write_error = error->second;
  }
  survey.report = DescribeMachine(survey.machine, survey.profile, config.policy.types,
                                  managers_.value_or(StaticManagers{}));
  survey.managers_unknown =
      Message(Within("it is not known whether the kubelet's static CPU or memory manager is on",
                     managers_.status()));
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

std::vector<PodCharges> Observer::RunningCharges(const Accounting& accounting,
                                                 const Cgroups& cgroups, bool all_pods) {
  std::vector<PodCharges> all;
  for (const PlacedPod& placed : accounting.pods) {
    PodCharges charges = ChargesOf(accounting.node, placed);
    const bool charged = !charges.by_numa_node.empty() || !charges.by_disk.empty() ||
                         !charges.unmeasured_space.empty();
    if (!all_pods && !charged) continue;
    std::optional<std::string>& cgroup = pod_cgroups_[placed.pod->kubelet_uid];
    if (!cgroup) cgroup = cgroups.OfPod(placed.pod->kubelet_uid);
    if (!cgroup) continue;
    charges.cgroup = *cgroup;
    all.push_back(std::move(charges));
  }
  return all;
}

absl::StatusOr<Observation> Observer::Observe(const Config& config, bool sample,
                                              Clock::time_point now) {
  Snapshot snapshot = state_.Get();
  BERTH_ASSIGN_OR_RETURN(MachineSurvey fresh, Survey(config, snapshot, sample, now));
  const auto survey = std::make_shared<MachineSurvey>(std::move(fresh));
  snapshot.survey = survey;
  const auto refresh = [&] {
    snapshot = state_.Get();
    snapshot.survey = survey;
  };
  if (AdoptPods(snapshot, sample)) refresh();
  if (placer_.AssignPodsWithoutSlots(snapshot)) refresh();

  // Measuring load needs the pods' charges, so these are worked out without load. No limit and no
  // decided placement depends on it.
  Accounting accounting = AccountFor(snapshot, snapshot.LivePods());
  SpaceAccount space = AccountForSpace(snapshot);
  if (sample) {
    PodUse use{.space = space.use, .by_pod = survey->profile.load_evicts};
    const Machine& machine = survey->machine;
    if (machine.cgroups.ok())
      use.charges = RunningCharges(accounting, *machine.cgroups, use.by_pod);
    meter_.Sample(machine, survey->report, use, config.damping, now);
    shortfalls_.Sample(meter_, accounting.node, config.damping);
    ++samples_;
  }
  meter_.Apply(survey->report);
  shortfalls_.Apply(accounting.node, survey->profile, config.damping, survey->report);
  state_.SetSurvey(survey);

  volume_disks_.clear();
  for (const PlacedPod& placed : accounting.pods) {
    const std::vector<std::string>& disks = placed.placement.volume_disks;
    volume_disks_.insert(disks.begin(), disks.end());
  }
  return Observation{std::move(snapshot), std::move(accounting), std::move(space), samples_ > 1,
                     sample ? meter_.uncounted_devices() : std::vector<std::string>()};
}

}  // namespace berth::plugin
