#include "deviceplugin/loop/reconciler.h"

namespace berth::plugin {

void Reconciler::Remember(const Observation& observed) {
  AssignmentStore& assignments = state_.assignments();
  assignments.RecordDiskPaths(observed.snapshot.survey->machine.disks.Paths());
  for (const PlacedPod& placed : observed.accounting->pods) {
    const std::vector<std::string>& disks = placed.placement.volume_disks;
    if (placed.decided && placed.pod->demand.claims_inferred && !disks.empty())
      assignments.RecordVolumeDisks(placed.pod->kubelet_uid, disks);
  }
}

absl::StatusOr<Reconciler::Result> Reconciler::Turn(const Config& config, bool sample,
                                                    Clock::time_point now) {
  BERTH_ASSIGN_OR_RETURN(Observation observed, observer_.Observe(config, sample, now));
  if (!plan_ || !observed.unchanged) plan_ = PlanNode(observed, plan_ ? &*plan_ : nullptr);

  const Machine& machine = observed.snapshot.survey->machine;
  Result result{plan_->slots, plan_->report, plan_->report_complete};
  result.report.unenforced = enforcer_.Apply(machine.cgroups, plan_->cgroups, sample);
  for (const std::string& device : plan_->devices_to_count) {
    // If this fails, the condition that says so stays on the report.
    StartCountingIo(*machine.cgroups, device).IgnoreError();
  }
  if (!observed.unchanged) Remember(observed);
  for (kube::Event& event : std::exchange(plan_->events, {})) recorder_.record(std::move(event));
  result.snapshot = std::move(observed.snapshot);
  return result;
}

}  // namespace berth::plugin
