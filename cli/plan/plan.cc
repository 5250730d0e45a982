#include "cli/plan/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/plan/planner.h"

namespace berth::cli {
namespace {

// The replicas of a workload earn the same notes, so each note names all the pods that it is about.
void NoteUncheckedRulesAndWarnings(const std::vector<PodInfo*>& pods, const QuotaLedger& quotas,
                                   Notes& notes) {
  using Pods = std::vector<const PodInfo*>;
  std::map<std::string_view, Pods> unchecked;
  std::map<std::string, Pods> warnings;
  for (const PodInfo* entry : pods) {
    const PodInfo& spec = entry->Spec();
    for (const auto rule : spec.unchecked_rules) unchecked[rule].push_back(entry);
    for (const kube::Pod::Warning& warning : spec.pod.warnings)
      warnings[warning.message].push_back(entry);
    if (const auto message = quotas.FindUnstated(spec)) warnings[*message].push_back(entry);
  }
  const auto name = [](const Pods& some) {
    std::vector<std::string> keys;
    for (const PodInfo* entry : some) keys.push_back(entry->pod.Key());
    return NameSome(keys);
  };
  for (const auto& [message, some] : warnings)
    notes.push_back(fmt::format("{}: {}", name(some), message));
  for (const auto& [rule, some] : unchecked)
    notes.push_back(fmt::format("did not evaluate {}, for {}", rule, name(some)));
}

void NoteUnchargedVolumes(const std::vector<PodInfo*>& pods, const std::vector<Planned>& plan,
                          Notes& notes) {
  std::vector<std::string> named;
  std::vector<std::string> inferred;
  for (std::size_t at = 0; at < plan.size(); ++at) {
    const Demand& demand = pods[at]->Spec().pod.demand;
    if (!plan[at].volumes_uncharged || (demand.claims_inferred && !demand.HasDiskRate())) continue;
    (demand.claims_inferred ? inferred : named).push_back(pods[at]->pod.Key());
  }
  for (const auto& [keys, disk] : {std::pair(&named, "no disk"), {&inferred, "the default disk"}}) {
    if (keys->empty()) continue;
    notes.push_back(fmt::format("charged {} for volumes that are yet to be provisioned, of {}",
                                disk, NameSome(*keys)));
  }
}

// Whether a pod that is placed later can open a node to this one.
bool MayGainFromLaterPods(const PodInfo& spec) {
  const PodRelations* relations = spec.pod.traits.relations.get();
  return (relations != nullptr && !relations->affinity.empty()) ||
         std::ranges::any_of(spec.needs.spread, &SpreadConstraint::required);
}

}  // namespace

std::vector<Planned> Plan(ClusterSnapshot& cluster, Notes& notes, bool preempt) {
  std::vector<PodInfo*> waiting;
  for (PodInfo& entry : cluster.pods) {
    if (entry.IsWaiting()) waiting.push_back(&entry);
  }
  Planner planner(cluster, preempt);
  NoteUncheckedRulesAndWarnings(waiting, planner.quotas(), notes);
  std::ranges::stable_sort(waiting, std::greater<>(), [&](const PodInfo* entry) {
    const kube::Pod& pod = entry->Spec().pod;
    // Spare pods come last in any case, since they would yield to the others.
    const bool by_priority = preempt || pod.demand.spare;
    return std::pair(pod.lifetime == Lifetime::kOfNode, by_priority ? pod.demand.priority : 0);
  });

  std::vector<Planned> plan;
  plan.reserve(waiting.size());
  std::vector<std::size_t> hopeful;  // Positions in `plan`.
  for (PodInfo* entry : waiting) {
    if (std::optional<std::string> refusal = planner.quotas().Admit(entry->Spec())) {
      plan.push_back({.pod = &entry->pod, .reason = *std::move(refusal)});
      continue;
    }
    plan.push_back(planner.Place(*entry));
    if (plan.back().node_info == nullptr && MayGainFromLaterPods(entry->Spec()))
      hopeful.push_back(plan.size() - 1);
  }
  // The scheduler tries such pods again whenever another pod has been bound.
  const auto try_again = [&](std::size_t at) {
    plan[at] = planner.Place(*waiting[at]);
    return plan[at].node_info != nullptr;
  };
  while (std::erase_if(hopeful, try_again) > 0) {
  }
  NoteUnchargedVolumes(waiting, plan, notes);
  return plan;
}

}  // namespace berth::cli
