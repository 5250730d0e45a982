#include "cli/plan/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/placement/node_sampler.h"

namespace berth::cli {
namespace {

// The most room in any one NUMA node of a node, load aside. In a cluster that is filling up,
// this rules out most nodes without a visit to their pools. It never lets a pod in: Filter() does
// that.
class LargestNumaRoom {
 public:
  explicit LargestNumaRoom(const Node& node) {
    for (int index = 0; index < node.pool_count(Scope::kNuma); ++index) {
      for (const Account& account : node.pool({Scope::kNuma, index})) {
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

std::string WhyNowhere(const ClusterSnapshot& cluster, const PodInfo& entry) {
  const Demand& demand = entry.pod.demand;
  if (const auto refusal = CheckDemand(demand, cluster.policy)) {
    if (std::string why = WhyInvalid(*refusal, demand); !why.empty()) return why;
  }
  if (cluster.nodes.empty()) return "there are no nodes";
  return fmt::format("0/{} nodes are available: {}", cluster.nodes.size(),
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

// The replicas of a workload earn the same notes, so each note names all the pods that it is about.
void NoteUncheckedRulesAndWarnings(const std::vector<const PodInfo*>& pods, Notes& notes) {
  std::map<std::string_view, std::vector<std::string>> unchecked;
  std::map<std::string_view, std::vector<std::string>> warnings;
  for (const PodInfo* entry : pods) {
    for (const auto rule : entry->unchecked_rules) unchecked[rule].push_back(entry->pod.Key());
    for (const kube::Pod::Warning& warning : entry->pod.warnings)
      warnings[warning.message].push_back(entry->pod.Key());
  }
  for (const auto& [message, keys] : warnings)
    notes.push_back(fmt::format("{}: {}", NameSome(keys), message));
  for (const auto& [rule, keys] : unchecked) {
    notes.push_back(fmt::format("did not evaluate {}, for {}", rule, NameSome(keys)));
  }
}

}  // namespace

std::vector<Planned> Plan(ClusterSnapshot& cluster, Notes& notes) {
  std::vector<const PodInfo*> waiting;
  for (const PodInfo& entry : cluster.pods) {
    if (entry.IsWaiting()) waiting.push_back(&entry);
  }
  NoteUncheckedRulesAndWarnings(waiting, notes);

  std::vector<Planned> plan;
  NodeSampler sampler(/*pods_per_sample=*/8);
  std::vector<std::string_view> names;
  names.reserve(cluster.nodes.size());
  for (const NodeInfo& info : cluster.nodes) names.emplace_back(info.object.name);
  std::vector<LargestNumaRoom> largest_rooms;
  largest_rooms.reserve(cluster.nodes.size());
  for (const NodeInfo& info : cluster.nodes) largest_rooms.emplace_back(info.node);
  std::vector<std::string> uncharged;
  const PodInfo* just_refused = nullptr;
  for (const PodInfo* entry : waiting) {
    const Demand& demand = entry->pod.demand;
    if (just_refused != nullptr && just_refused->pod.demand == demand &&
        just_refused->rules == entry->rules) {
      plan.push_back({.pod = &entry->pod, .reason = plan.back().reason});
      continue;
    }
    const std::vector<NodeSampler::Choice> shortlist = sampler.Shortlist(
        names, entry->pod.has_preferences ? 0 : cluster.policy.shortlist,
        [&](std::size_t at) -> std::optional<NodeSampler::Suitability> {
          if (largest_rooms[at].RulesOut(demand)) return std::nullopt;
          const NodeInfo& info = cluster.nodes[at];
          const FilterResult result = cluster.Filter(info, demand, entry->rules);
          const Score* score = std::get_if<Score>(&result);
          if (score == nullptr) return std::nullopt;
          return NodeSampler::Suitability{*score, info.object.zone, info.object.softly_tainted};
        });
    just_refused = shortlist.empty() ? entry : nullptr;
    if (shortlist.empty()) {
      plan.push_back({.pod = &entry->pod, .reason = WhyNowhere(cluster, *entry)});
      continue;
    }
    const std::size_t best = shortlist.front().position;
    NodeInfo& info = cluster.nodes[best];
    Placement placement =
        std::get<Fit>(Place(info.node, demand, cluster.policy, cluster.volumes)).placement;
    info.node.Charge(demand, placement);
    largest_rooms[best] = LargestNumaRoom(info.node);
    if (!demand.claims.empty() && placement.volume_disks.empty())
      uncharged.push_back(entry->pod.Key());
    BindClaims(demand, placement, info.node.report(), cluster.volumes);
    plan.push_back({.pod = &entry->pod, .node_info = &info, .placement = std::move(placement)});
  }
  if (!uncharged.empty()) {
    notes.push_back("charged no disk for volumes that are yet to be provisioned, of " +
                    NameSome(uncharged));
  }
  return plan;
}

}  // namespace berth::cli
