#include "cli/explain/remedies.h"

#include <fmt/format.h>

#include "cli/shared/victims.h"

namespace berth::cli {
namespace {

constexpr int kHoldsShown = 5;

std::string Where(const ClusterSnapshot& cluster, const RoomPlan& room) {
  const NodeInfo& info = cluster.nodes[room.node];
  if (room.placement == Placement()) return info.object.name;
  return Describe(room.placement, info.node.report()) + " of " + info.object.name;
}

std::string ListPods(const ClusterSnapshot& cluster, const RoomPlan& room) {
  std::string lines;
  for (const std::size_t at : room.pods) {
    const kube::Pod& pod = cluster.pods[at].pod;
    lines += fmt::format("  {} ({})\n", pod.Key(), DescribePriority(pod.demand));
  }
  return lines;
}

}  // namespace

std::string ExplainHolds(const ClusterSnapshot& cluster, const PodInfo& entry,
                         const PeerCheck& peers) {
  const PodIdentity identity = entry.pod.Identity();
  std::string own;
  std::string others;
  int count = 0;
  for (const NodeInfo& info : cluster.nodes) {
    if (info.holds.empty()) continue;
    const FilterResult result = cluster.Filter(info, entry, &peers);
    const auto* refusal = std::get_if<Refusal>(&result);
    const bool kept_out = refusal != nullptr && refusal->code == Refusal::Code::kRoomHeld;
    for (const Hold& hold : info.holds) {
      const std::string line =
          fmt::format("  {}: {}\n", info.object.name, DescribeHold(hold, cluster, info));
      if (hold.IsFor(identity)) own += line;
      if (kept_out && KeepsOut(hold, identity, info.holds) && ++count <= kHoldsShown)
        others += line;
    }
  }
  if (count > kHoldsShown) others += fmt::format("  and {} more\n", count - kHoldsShown);
  return (own.empty() ? "" : "\nRoom is held for it:\n" + own) +
         (others.empty() ? "" : "\nRoom that it would fit is held for other pods:\n" + others);
}

std::string ExplainRemedies(const ClusterSnapshot& cluster, const PodInfo& entry,
                            const PeerCheck& peers) {
  const auto awaits_terminating = [&](const RoomPlan& room) {
    return fmt::format("\nIt will fit {} once the terminating pods there have gone.\n",
                       Where(cluster, room));
  };
  const std::string caveat =
      entry.unchecked_rules.empty()
          ? ""
          : fmt::format(
                "That is, unless it is held back by what only the scheduler evaluates: {}.\n",
                fmt::join(entry.unchecked_rules, ", "));
  if (entry.pod.demand.spare) {
    return "\nA spare pod preempts nothing. It waits until other spare pods end, or ordinary pods "
           "have used less for a while.\n";
  }
  const Movable movable = VictimsOf(cluster, entry);
  if (const std::optional<RoomPlan> victims = FindRoomPlan(cluster, entry, peers, movable)) {
    if (victims->pods.empty()) return awaits_terminating(*victims);
    return fmt::format("\nIt would preempt these pods, to make room on {}:\n{}",
                       Where(cluster, *victims), ListPods(cluster, *victims)) +
           caveat;
  }
  std::optional<RoomPlan> movers = FindRoomPlan(cluster, entry, peers, Movable::kWhateverPriority);
  const bool can_move = movers.has_value();
  if (!movers) movers = FindRoomPlan(cluster, entry, peers, Movable::kEvenIfTied);
  if (movers && movers->pods.empty()) return awaits_terminating(*movers);
  const std::string out =
      fmt::format("\nIt can preempt nothing: {}.\n", WhyNoVictims(cluster, entry, peers));
  if (!movers && IsKeptOffByPods(cluster, entry, peers, Movable::kWhateverPriority))
    return out + "Other pods are in its way by anti-affinity, spread or a host port.\n";
  if (!movers) return out + "Moving other pods would not help either.\n";
  return out +
         fmt::format("It would fit {} if these pods {}:\n{}", Where(cluster, *movers),
                     can_move ? "moved or ended" : "ended; a local volume keeps some from moving",
                     ListPods(cluster, *movers)) +
         caveat;
}

}  // namespace berth::cli
