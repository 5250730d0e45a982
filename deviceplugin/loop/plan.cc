#include "deviceplugin/loop/plan.h"

#include "deviceplugin/loop/plan_events.h"
#include "deviceplugin/report/capacity.h"
#include "deviceplugin/report/describe.h"

namespace berth::plugin {
namespace {

SharedSlots PlanSlots(const Snapshot& snapshot, Scope kind, bool advertised_before) {
  const Report& report = snapshot.survey->report;
  SlotIds held;
  for (const auto& [uid, assignment] : *snapshot.assignments) {
    held.insert(assignment.slots[kind].begin(), assignment.slots[kind].end());
  }
  // Observe mode leaves the Node as it is, unless pods hold slots from an earlier mode.
  if (report.mode == Mode::kObserve && held.empty() && !advertised_before) return nullptr;
  // A pod that was admitted while the resource was unknown may have asked for any number.
  const Amount floor =
      std::min(CapacityFloor(snapshot, snapshot.LivePods(), SlotResource(kind)), 16 * kMaxSlots);
  return std::make_shared<const SlotIds>(AdvertisedSlots(report, kind, held, floor));
}

// An older extender does not know `plugin_stopping`, so the report offers no slots either.
void MarkNotServing(Report& report) {
  report.plugin_stopping = true;
  const auto withdraw = [](Supplies& supplies, Resource slots) {
    if (Supply* supply = FindResource(supplies, slots)) supply->offered = 0;
  };
  for (NumaNode& numa : report.numa_nodes) withdraw(numa.resources, kNuma);
  for (Disk& disk : report.disks) withdraw(disk.resources, kDisk);
}

Report PlanReport(const Observation& observed) {
  const MachineSurvey& survey = *observed.snapshot.survey;
  Report report = survey.report;
  for (const PlacedPod& placed : observed.accounting->pods) {
    const kube::Pod& pod = *placed.pod;
    // A pod that holds no slot starts with or without the plugin, so only this confirms its pin.
    const bool is_news = placed.placement != pod.proposal || pod.demand.PinsWithoutSlot();
    const bool has_grants = !placed.placement.grants.empty();
    if (placed.decided && ((pod.demand.NeedsPlacement() && is_news) || has_grants)) {
      report.placements[pod.uid] = placed.placement;
    }
  }
  for (Disk& disk : report.disks) {
    const auto holds = observed.space->holds.find(disk.id);
    if (holds != observed.space->holds.end())
      disk.holds.insert(holds->second.begin(), holds->second.end());
  }
  if (report.mode == Mode::kEnforce) report.overruns = observed.space->overruns;
  if (!survey.managers_unknown.empty()) {
    if (report.numa_refusal.empty()) report.numa_refusal = survey.managers_unknown;
    AddCondition(report, {"Pinning", "KubeletUnreachable", survey.managers_unknown});
  }
  if (!observed.snapshot.serving && report.mode != Mode::kObserve) MarkNotServing(report);
  return report;
}

}  // namespace

NodePlan PlanNode(const Observation& observed, const NodePlan* previous) {
  const Snapshot& snapshot = observed.snapshot;
  NodePlan plan{.cgroups = PlanCgroups(*snapshot.survey, *observed.accounting),
                .report = PlanReport(observed)};
  for (const Scope kind : kPoolKinds) {
    plan.slots[kind] = PlanSlots(snapshot, kind, previous != nullptr && previous->slots[kind]);
  }
  const bool volumes_known =
      snapshot.volumes_listed ||
      std::ranges::all_of(observed.accounting->pods, [](const PlacedPod& placed) {
        return placed.pod->demand.claims.empty();
      });
  plan.report_complete = observed.load_known && volumes_known;
  if (plan.report.mode == Mode::kEnforce) plan.devices_to_count = observed.uncounted_devices;
  plan.events = PlanEvents(observed, plan.cgroups, previous);
  return plan;
}

}  // namespace berth::plugin
