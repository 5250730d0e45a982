#include "cli/plan/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/plan/sampler.h"

namespace berth::cli {
namespace {

// The most room in any one NUMA node of a machine, load aside. In a cluster that is filling up,
// this rules out most nodes without a visit to their pools. It never lets a pod in: Judge() does
// that.
class LargestHole {
 public:
  explicit LargestHole(const Node& node) {
    for (int index = 0; index < node.numa_count(); ++index) {
      for (const Account& account : node.numa_pool(index)) {
        const Amount room = account.Room({.load = false});
        if (account.resource == kCpu) cpu_ = std::max(cpu_, room);
        if (account.resource == kMemory) memory_ = std::max(memory_, room);
      }
    }
  }

  bool RulesOut(const Demand& demand) const {
    const Amount count = std::ssize(demand.slots[Scope::kNuma]);
    return count != 0 && !demand.numa_preferred &&
           (Share(demand.requests[kCpu], count) > cpu_ ||
            Share(demand.requests[kMemory], count) > memory_);
  }

 private:
  Amount cpu_ = 0;
  Amount memory_ = 0;
};

std::string WhyNowhere(const Cluster& cluster, const PodEntry& entry) {
  const Demand& demand = entry.pod.demand;
  if (!demand.problem.empty()) return demand.problem;
  if (cluster.machines.empty()) return "there are no nodes";
  return fmt::format("0/{} nodes are available: {}", cluster.machines.size(),
                     fmt::join(cluster.CountRefusals(demand, entry.rules), ", "));
}

// Binds the pod's unbound claims, as the scheduler would, so that no later pod gets those volumes.
void BindClaims(const Demand& demand, const Placement& placement, const Report& report,
                Volumes& volumes) {
  for (const std::string& claim : demand.claims) {
    const Volumes::Candidates candidates = volumes.CandidatesFor(claim, report);
    if (candidates.bound || candidates.names.empty()) continue;
    const auto charged = std::find_if(
        candidates.names.begin(), candidates.names.end(), [&](const std::string& name) {
          return std::ranges::count(placement.volume_disks, report.volumes.at(name)) != 0;
        });
    const std::string& name = charged != candidates.names.end() ? *charged : candidates.names[0];
    volumes.claims[claim].volume = name;
    volumes.volumes[name].claim = claim;
  }
}

}  // namespace

std::vector<Planned> Plan(Cluster& cluster, Notes& notes) {
  std::vector<const PodEntry*> waiting;
  std::map<std::string_view, std::vector<std::string>> unchecked;
  for (const PodEntry& entry : cluster.pods) {
    if (!entry.IsWaiting()) continue;
    waiting.push_back(&entry);
    for (const auto rule : entry.rules.unchecked()) unchecked[rule].push_back(entry.pod.Key());
  }
  for (const auto& [rule, pods] : unchecked) {
    notes.push_back(fmt::format("did not evaluate {}, for {}", rule, NameSome(pods)));
  }

  std::vector<Planned> plan;
  Sampler sampler(/*pods_per_sample=*/8);
  std::vector<LargestHole> holes;
  holes.reserve(cluster.machines.size());
  for (const Machine& machine : cluster.machines) holes.emplace_back(machine.node);
  std::vector<std::string> uncharged;
  const PodEntry* just_refused = nullptr;
  for (const PodEntry* entry : waiting) {
    const Demand& demand = entry->pod.demand;
    if (just_refused != nullptr && just_refused->pod.demand == demand &&
        just_refused->rules == entry->rules) {
      plan.push_back({.pod = &entry->pod, .reason = plan.back().reason});
      continue;
    }
    const std::optional<std::size_t> best = sampler.Best(
        cluster.machines.size(), entry->pod.has_preferences ? 0 : cluster.policy.shortlist,
        [&](std::size_t at) -> std::optional<double> {
          if (holes[at].RulesOut(demand)) return std::nullopt;
          const Outcome outcome = cluster.Judge(cluster.machines[at], demand, entry->rules);
          const Score* score = std::get_if<Score>(&outcome);
          return score != nullptr ? std::optional(*score) : std::nullopt;
        });
    just_refused = best ? nullptr : entry;
    if (!best) {
      plan.push_back({.pod = &entry->pod, .reason = WhyNowhere(cluster, *entry)});
      continue;
    }
    Machine& machine = cluster.machines[*best];
    Placement placement =
        std::get<Fit>(Place(machine.node, demand, cluster.policy, cluster.volumes)).placement;
    machine.node.Charge(demand, placement);
    holes[*best] = LargestHole(machine.node);
    if (!demand.claims.empty() && placement.volume_disks.empty())
      uncharged.push_back(entry->pod.Key());
    BindClaims(demand, placement, machine.node.report(), cluster.volumes);
    plan.push_back({.pod = &entry->pod, .machine = &machine, .placement = std::move(placement)});
  }
  if (!uncharged.empty()) {
    notes.push_back("charged no disk for volumes that are yet to be provisioned, of " +
                    NameSome(uncharged));
  }
  return plan;
}

}  // namespace berth::cli
