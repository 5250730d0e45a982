#include "deviceplugin/spare/spare_keeper.h"

#include "deviceplugin/report/describe.h"

namespace berth::plugin {

absl::Status SpareKeeper::ReadAndDecide(const Scene& scene, const LoadMeter* sampled, bool lends) {
  const auto is_new = [&](const PlacedPod& placed) {
    return sampled != nullptr && lender_.IsNew(placed);
  };
  BERTH_ASSIGN_OR_RETURN(MemoryUse memory, UseReader::ReadMemory(scene, is_new));
  reclaimer_.WatchMemory(scene, memory);
  if (sampled == nullptr) return absl::OkStatus();
  reclaimer_.WatchDisks(scene, *sampled);
  if (lends) lender_.Sample(scene, kMemory, std::move(memory.pods));
  BERTH_ASSIGN_OR_RETURN(std::optional<PoolUse> cpu, reader_.ReadCpu(scene, is_new));
  if (!cpu) return absl::OkStatus();
  reclaimer_.WatchCpu(scene, *cpu);
  if (lends) lender_.Sample(scene, kCpu, *std::move(cpu));
  return absl::OkStatus();
}

void SpareKeeper::Update(const Scene& scene, const LoadMeter* sampled, Report& report) {
  const bool lends = FindResource(report.resources, kSpareCpu) != nullptr;
  // The spare pods that are left after lending was switched off go on yielding.
  watching_ = report.mode == Mode::kEnforce &&
              std::ranges::any_of(scene.accounting.pods,
                                  [](const PlacedPod& placed) { return placed.pod->demand.spare; });
  if (!lends && !watching_) {
    *this = {};
    return;
  }
  if (lends) {
    lender_.NotePods(scene);
  } else {
    lender_ = {};
  }
  reclaimer_.NotePods(scene);
  if (sampled != nullptr || watching_) {
    const absl::Status status = ReadAndDecide(scene, sampled, lends);
    if (sampled != nullptr) last_sample_ = status;
  }
  reclaimer_.Apply(report);
  if (lends) lender_.Apply(scene, report);
  if (last_sample_.ok()) return;
  AddCondition(report, {"Spare", "Unreadable", Message(Within("nothing is lent", last_sample_))});
  for (const int pool : scene.Pools()) {
    for (Supply& supply : SuppliesIn(report, pool)) {
      if (supply.resource.IsSpare()) supply.unreserved = supply.physical;
    }
  }
}

}  // namespace berth::plugin
