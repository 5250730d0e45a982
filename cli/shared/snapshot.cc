#include "cli/shared/snapshot.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/placement/build_node.h"
#include "core/units/quantity.h"
#include "kube/objects/holds.h"

namespace berth::cli {
namespace {

// Positions in `pods` by node.
std::map<std::string, std::vector<std::size_t>> BoundPods(const Inventory::Contents& contents,
                                                          Notes& notes) {
  std::map<std::string, std::vector<std::size_t>> bound;
  std::vector<std::string> strays;
  for (std::size_t i = 0; i < contents.pods.size(); ++i) {
    const kube::Pod& pod = contents.pods[i].pod;
    if (pod.node.empty() || pod.phase == kube::Pod::Phase::kEnded) continue;
    if (contents.nodes.contains(pod.node)) {
      bound[pod.node].push_back(i);
    } else {
      strays.push_back(pod.Key());
    }
  }
  NoteAll(strays, "passed over pods that are bound to an unknown Node", notes);
  return bound;
}

// Causes of an answer that its reasons do not show.
void NoteOddities(const ClusterSnapshot& cluster, Notes& notes) {
  std::vector<std::string> nodes;
  for (const NodeInfo& info : cluster.nodes) {
    const Amounts& allocatable = info.object.facts.allocatable;
    if (info.node.has_report() && info.node.report().mode != Mode::kObserve &&
        !allocatable.Find(kNuma) && !allocatable.Find(kDisk)) {
      nodes.push_back(info.object.name);
    }
  }
  NoteAll(nodes,
          "these Nodes take no pod that asks for berth.dev/numa or berth.dev/disk, since "
          "status.allocatable lists neither",
          notes);
}

std::optional<std::chrono::seconds> Age(const kube::NodeBerth& berth,
                                        std::optional<kube::WallTime> now) {
  const std::optional<kube::WallTime> then =
      berth.written_at ? berth.written_at : berth.observed_at;
  if (!now || !then) return std::nullopt;
  return std::max(std::chrono::floor<std::chrono::seconds>(*now - *then), std::chrono::seconds(0));
}

// Without `now`, a hold counts whenever it ends.
std::vector<Hold> HoldsOf(const kube::NodeBerth& berth, std::optional<kube::WallTime> now) {
  std::vector<Hold> holds =
      kube::DecodeHolds(berth.holds, {{}, now.value_or(kube::WallTime())}).holds;
  std::erase_if(holds, [](const Hold& hold) { return hold.until.time_since_epoch().count() <= 0; });
  return holds;
}

}  // namespace

const NodeInfo* ClusterSnapshot::FindNode(const std::string& name) const {
  const auto found = std::partition_point(
      nodes.begin(), nodes.end(), [&](const NodeInfo& info) { return info.object.name < name; });
  return found == nodes.end() || found->object.name != name ? nullptr : &*found;
}

std::span<const NodeInfo> ClusterSnapshot::NodesFor(const PodInfo& entry) const {
  if (entry.only_node.empty()) return nodes;
  const NodeInfo* info = FindNode(entry.only_node);
  return {info, info != nullptr ? 1U : 0U};
}

Unit ClusterSnapshot::UnitOf(Resource resource, const NodeInfo& info) const {
  if (const auto type = TypeOf(resource, policy.types)) return type->unit;
  std::optional<Unit> reported;
  info.node.report().ForEachPool([&](PoolRef, const Supplies& supplies) {
    const Supply* supply = FindResource(supplies, resource);
    if (supply != nullptr && !reported) reported = supply->unit;
  });
  if (reported) return *reported;
  return resource.name() == "ephemeral-storage" ? Unit::kBytes : Unit::kCount;
}

std::optional<std::string_view> ClusterSnapshot::FilterByRules(const NodeInfo& info,
                                                               const PodInfo& entry,
                                                               const PeerCheck* peers) const {
  if (!entry.only_node.empty() && entry.only_node != info.object.name)
    return Describe(BrokenRule::kSelector);
  if (const auto broken = entry.needs.rules.Check(info.object.traits())) return Describe(*broken);
  if (!entry.pod.claims.empty()) {
    if (const auto why = volume_rules.Check(entry.pod, info.object, info.node.report(), volumes))
      return why;
  }
  if (peers == nullptr) return std::nullopt;
  const std::optional<BrokenRule> broken = peers->Check(&info - nodes.data());
  return broken ? std::optional(Describe(*broken)) : std::nullopt;
}

FilterResult ClusterSnapshot::Filter(const NodeInfo& info, const PodInfo& entry,
                                     const PeerCheck* peers) const {
  if (const auto broken = FilterByRules(info, entry, peers)) return *broken;
  const FilterResult result = FilterByRoom(info.node, info.object.facts, entry.pod.demand);
  if (info.holds.empty() || !std::holds_alternative<Score>(result)) return result;
  const FilterResult beside_holds =
      FilterByRoom(LedgerFor(info, entry.pod), info.object.facts, entry.pod.demand);
  return std::holds_alternative<Score>(beside_holds) ? beside_holds
                                                     : Refusal{Refusal::Code::kRoomHeld};
}

FilterResult ClusterSnapshot::FilterByRoom(const Node& node, const NodeFacts& facts,
                                           const Demand& demand) const {
  // The Node's allocatable slots fall to 0 when the plugin stops, and "Insufficient berth.dev/numa"
  // would hide the cause.
  if (node.plugin_stopping() && !node.stale() && demand.NeedsSlots())
    return Refusal{Refusal::Code::kPluginStopping};
  if (const auto refusal = CheckAllocatable(node, facts, demand)) return *refusal;
  const Rating rating = Rate(node, demand, policy, volumes);
  return rating.refusal ? FilterResult(*rating.refusal) : FilterResult(rating.score);
}

bool ClusterSnapshot::IsOn(const NodeInfo& info, const Hold& hold) const {
  return std::ranges::any_of(info.pods,
                             [&](std::size_t at) { return pods[at].pod.uid == hold.uid; });
}

Node ClusterSnapshot::LedgerFor(const NodeInfo& info, const kube::Pod& pod) const {
  Node ledger = info.node;
  for (const Hold& hold : info.holds) {
    if (!IsOn(info, hold) && KeepsOut(hold, pod.Identity(), info.holds))
      ledger.Charge(*hold.demand, hold.placement);
  }
  return ledger;
}

std::vector<std::string> ClusterSnapshot::CountRefusals(const PodInfo& entry,
                                                        const PeerCheck* peers) const {
  std::vector<CountedResult> results;
  for (const NodeInfo& info : NodesFor(entry)) {
    const FilterResult result = Filter(info, entry, peers);
    if (std::holds_alternative<Score>(result)) continue;
    const auto found = std::ranges::find(results, result, &CountedResult::result);
    ++(found != results.end() ? *found : results.emplace_back(CountedResult{result})).nodes;
  }
  return DescribeRefusals(results, entry.pod.demand);
}

std::vector<std::string> DescribeRefusals(std::span<const CountedResult> results,
                                          const Demand& demand) {
  std::map<std::string, int> reasons;
  for (const auto& [result, count] : results) {
    if (count == 0) continue;
    if (const auto* refusal = std::get_if<Refusal>(&result)) {
      reasons[Describe(*refusal, demand)] += count;
    } else if (const auto* reason = std::get_if<std::string_view>(&result)) {
      reasons[std::string(*reason)] += count;
    }
  }
  std::multimap<int, std::string, std::greater<>> by_count;
  for (const auto& [reason, count] : reasons) by_count.emplace(count, reason);
  std::vector<std::string> lines;
  lines.reserve(by_count.size());
  for (const auto& [count, reason] : by_count) lines.push_back(fmt::format("{} {}", count, reason));
  return lines;
}

ClusterSnapshot BuildSnapshot(Inventory::Contents contents, const Config& config,
                              std::optional<kube::WallTime> now, Notes& notes) {
  auto bound = BoundPods(contents, notes);
  ClusterSnapshot cluster{.policy = config.policy,
                          .volumes = LocalVolumesOf(contents, config),
                          .budgets = std::move(contents.budgets),
                          .quotas = std::move(contents.quotas),
                          .pods = std::move(contents.pods)};
  cluster.volume_rules = VolumeRules(contents, cluster.volumes);
  cluster.placements.resize(cluster.pods.size());
  cluster.nodes.reserve(contents.nodes.size());

  for (auto& [name, object] : contents.nodes) {
    std::shared_ptr<const Report> report;
    std::optional<std::chrono::seconds> age;
    std::vector<Hold> holds;
    if (const auto found = contents.reports.find(name); found != contents.reports.end()) {
      const kube::NodeBerth& berth = found->second;
      holds = HoldsOf(berth, now);
      if (berth.report) {
        // A copy lies in one piece, beside the node's pools. `plan` is bound by cache misses.
        report = std::make_shared<const Report>(*berth.report);
        age = Age(berth, now);
      }
    }
    object.facts.stale = age && *age > config.stale_after;

    const std::vector<std::size_t>& positions = bound[name];
    std::vector<BoundPod> bound_pods;
    for (const std::size_t position : positions) {
      const kube::Pod& pod = cluster.pods[position].pod;
      bound_pods.push_back({pod.uid, &pod.demand, pod.proposal ? &*pod.proposal : nullptr});
    }
    std::vector<Placement> placements;
    Node node = BuildNode(object.facts, std::move(report), bound_pods, cluster.policy,
                          cluster.volumes, &placements);
    for (std::size_t i = 0; i < positions.size(); ++i) {
      cluster.placements[positions[i]] = std::move(placements[i]);
    }
    cluster.nodes.push_back({object, std::move(node), age, positions, std::move(holds)});
  }

  std::vector<std::string> orphans;
  for (const auto& [name, berth] : contents.reports) {
    if (!contents.nodes.contains(name)) orphans.push_back(name);
  }
  NoteAll(orphans, "passed over NodeBerths that have no Node of the same name", notes);
  NoteOddities(cluster, notes);
  return cluster;
}

std::string DescribeHold(const Hold& hold, const ClusterSnapshot& cluster, const NodeInfo& info) {
  std::vector<std::string> amounts;
  for (const auto& [resource, amount] : hold.demand->requests) {
    if (IsSlotResource(resource)) continue;
    amounts.push_back(fmt::format("{} {}", FormatAmount(amount, cluster.UnitOf(resource, info)),
                                  resource.name()));
  }
  if (amounts.empty()) amounts.emplace_back("a place");
  return fmt::format("{} on {}, for {}", fmt::join(amounts, ", "),
                     Describe(hold.placement, info.node.report()), Describe(hold));
}

std::string FormatAge(std::chrono::seconds age) {
  if (age < std::chrono::minutes(2)) return fmt::format("{}s", age.count());
  if (age < std::chrono::hours(2)) return fmt::format("{}m", age.count() / 60);
  return fmt::format("{}h", age.count() / 3600);
}

}  // namespace berth::cli
