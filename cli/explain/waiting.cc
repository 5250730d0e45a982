#include "cli/explain/waiting.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/explain/advice.h"
#include "cli/explain/remedies.h"
#include "cli/explain/request.h"
#include "cli/plan/planner.h"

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

std::string ExplainScheduler(const PodInfo& entry) {
  const kube::Pod& pod = entry.pod;
  std::string out;
  if (!entry.scheduler_message.empty())
    out += "The scheduler last said: " + entry.scheduler_message + "\n";
  if ((!pod.demand.NeedsPlacement() && !pod.demand.spare) ||
      (!pod.scheduler.empty() && pod.scheduler != "default-scheduler")) {
    return out;
  }
  return out + fmt::format(
                   "It goes to the default scheduler. Unless the extender is attached to that one, "
                   "set schedulerName: berth, or label the pod or its namespace {}=true{}.\n",
                   kube::kManagedLabel, entry.is_new ? "" : ", and create the pod again");
}

std::string ExplainNodes(const ClusterSnapshot& cluster, const PodInfo& entry,
                         const PeerCheck& peers) {
  const std::span<const NodeInfo> nodes = cluster.NodesFor(entry);
  std::string out = entry.only_node.empty() ? "" : "It can run only on " + entry.only_node + ".\n";
  std::vector<std::string> fitting;
  std::vector<NearMiss> misses;
  for (const NodeInfo& info : nodes) {
    const FilterResult result = cluster.Filter(info, entry, &peers);
    if (std::holds_alternative<Score>(result)) fitting.push_back(info.object.name);
    const auto* refusal = std::get_if<Refusal>(&result);
    if (refusal != nullptr && refusal->code != Refusal::Code::kRoomHeld)
      misses.push_back({&info, *refusal});
  }
  out += fmt::format("\nIt fits {} of {} nodes{}\n", fitting.size(), nodes.size(),
                     fitting.empty() ? ":" : ": " + NameSome(fitting) + ".");
  for (const std::string& line : cluster.CountRefusals(entry, &peers)) out += "  " + line + "\n";
  out += ExplainHolds(cluster, entry, peers);
  if (fitting.empty())
    return out + NearestMisses(cluster, entry.pod, std::move(misses)) +
           ExplainRemedies(cluster, entry, peers);

  if (!entry.unchecked_rules.empty()) {
    return out + fmt::format("\nIt may be held back by what only the scheduler evaluates: {}.\n",
                             fmt::join(entry.unchecked_rules, ", "));
  }
  return out + fmt::format("\nIf it goes on waiting, check that the scheduler \"{}\" is running.\n",
                           entry.pod.scheduler.empty() ? "default-scheduler" : entry.pod.scheduler);
}

// The pods that DaemonSets have yet to get take their room first, as they do in `plan`.
void PlaceDaemonsBefore(std::size_t pod, ClusterSnapshot& cluster, Planner& planner) {
  const auto is_daemon = [&](std::size_t at) {
    return cluster.pods[at].Spec().pod.lifetime == Lifetime::kOfNode;
  };
  for (std::size_t at = 0; at < (is_daemon(pod) ? pod : cluster.pods.size()); ++at) {
    PodInfo& entry = cluster.pods[at];
    if (entry.IsWaiting() && is_daemon(at) && !planner.quotas().Admit(entry.Spec()))
      planner.Place(entry);
  }
}

// The earlier replicas of the pod's own workload are created before it.
std::string ExplainQuotas(const ClusterSnapshot& cluster, std::size_t pod, QuotaLedger& quotas) {
  const PodInfo& listed = cluster.pods[pod];
  const PodInfo& spec = listed.Spec();
  if (listed.from != nullptr && spec.pod.lifetime != Lifetime::kOfNode) {
    for (std::size_t at = 0; at < pod; ++at) {
      if (cluster.pods[at].from == listed.from) quotas.Admit(spec);
    }
  }
  if (const auto refusal = quotas.Admit(spec))
    return "The API server would refuse to create it: " + *refusal + ".\n";
  const std::optional<std::string> unstated = quotas.FindUnstated(spec);
  return unstated ? "Warning: " + *unstated + ".\n" : "";
}

}  // namespace

std::string ExplainWaiting(ClusterSnapshot cluster, std::size_t pod) {
  Planner planner(cluster, /*preempt=*/false);
  PlaceDaemonsBefore(pod, cluster, planner);
  const PodInfo& entry = planner.Prepare(cluster.pods[pod]);
  const std::string out = entry.pod.Key() + " is waiting for a node.\n" +
                          DescribeRequest(entry.pod) + ExplainScheduler(entry) +
                          ExplainQuotas(cluster, pod, planner.quotas());
  if (const std::string problem = RequestProblem(entry.pod.demand, cluster.policy);
      !problem.empty())
    return out + "\nNo node can take it: " + problem + "\n";
  return out + ExplainNodes(cluster, entry, planner.peers().CheckFor(entry));
}

}  // namespace berth::cli
