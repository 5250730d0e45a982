#include "cli/explain/waiting.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/explain/advice.h"
#include "cli/explain/remedies.h"
#include "cli/explain/request.h"

namespace berth::cli {
namespace {

constexpr std::size_t kMissesShown = 3;
constexpr std::size_t kChangesShown = 3;

struct NearMiss {
  const NodeInfo* node_info = nullptr;
  Refusal refusal;
  std::vector<Change> changes;

  double Distance() const { return changes.empty() ? 1e9 : changes.front().cost; }
};

std::string NearestMisses(const ClusterSnapshot& cluster, const kube::Pod& pod,
                          std::vector<NearMiss> misses) {
  for (NearMiss& miss : misses) {
    miss.changes = ChangesThatFit(cluster, *miss.node_info, pod);
    miss.changes.resize(std::min(miss.changes.size(), kChangesShown));
  }
  std::ranges::stable_sort(misses, {}, &NearMiss::Distance);
  misses.resize(std::min(misses.size(), kMissesShown));
  std::string out = misses.empty() ? "" : "\nNearest misses:\n";
  for (const NearMiss& miss : misses) {
    for (const std::string& line : Shortfalls(cluster, *miss.node_info, pod.demand, miss.refusal)) {
      out += "  " + line + "\n";
    }
    for (const Change& change : miss.changes) {
      const bool first = &change == &miss.changes.front();
      out += fmt::format("    {} {}\n", first ? "ask for" : " or for", change.text);
    }
  }
  return out;
}

}  // namespace

std::string ExplainWaiting(const ClusterSnapshot& cluster, const PodInfo& entry) {
  const Demand& demand = entry.pod.demand;
  std::string out = entry.pod.Key() + " is waiting for a node.\n" + DescribeRequest(entry.pod);
  if (!entry.scheduler_message.empty()) {
    out += "The scheduler last said: " + entry.scheduler_message + "\n";
  }
  if (demand.NeedsPlacement() &&
      (entry.pod.scheduler.empty() || entry.pod.scheduler == "default-scheduler")) {
    out +=
        "It goes to the default scheduler. Unless the extender is attached to that one, set "
        "schedulerName: berth.\n";
  }
  if (const std::string problem = RequestProblem(demand, cluster.policy); !problem.empty()) {
    return out + "\nNo node can take it: " + problem + "\n";
  }

  std::vector<std::string> fitting;
  std::vector<NearMiss> misses;
  for (const NodeInfo& info : cluster.nodes) {
    const FilterResult result = cluster.Filter(info, entry);
    if (std::holds_alternative<Score>(result)) fitting.push_back(info.object.name);
    const auto* refusal = std::get_if<Refusal>(&result);
    if (refusal != nullptr && refusal->code != Refusal::Code::kRoomHeld)
      misses.push_back({&info, *refusal});
  }
  out += fmt::format("\nIt fits {} of {} nodes{}\n", fitting.size(), cluster.nodes.size(),
                     fitting.empty() ? ":" : ": " + NameSome(fitting) + ".");
  for (const std::string& line : cluster.CountRefusals(entry)) out += "  " + line + "\n";
  out += ExplainHolds(cluster, entry);
  if (fitting.empty())
    return out + NearestMisses(cluster, entry.pod, std::move(misses)) +
           ExplainRemedies(cluster, entry);

  if (!entry.unchecked_rules.empty()) {
    return out + fmt::format("\nIt may be held back by what only the scheduler evaluates: {}.\n",
                             fmt::join(entry.unchecked_rules, ", "));
  }
  return out + fmt::format("\nIf it goes on waiting, check that the scheduler \"{}\" is running.\n",
                           entry.pod.scheduler.empty() ? "default-scheduler" : entry.pod.scheduler);
}

}  // namespace berth::cli
