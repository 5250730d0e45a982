#include "cli/shared/cluster.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/placement/build_node.h"

namespace berth::cli {
namespace {

void NoteAll(const std::vector<std::string>& names, std::string_view what, Notes& notes) {
  if (!names.empty()) notes.push_back(fmt::format("{}: {}", what, NameSome(names)));
}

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
void NoteOddities(const Cluster& cluster, Notes& notes) {
  std::vector<std::string> nodes;
  for (const Machine& machine : cluster.machines) {
    const Amounts& allocatable = machine.object.facts.allocatable;
    if (machine.node.has_report() && machine.node.report().mode != Mode::kObserve &&
        !allocatable.Find(kNuma) && !allocatable.Find(kDisk)) {
      nodes.push_back(machine.object.name);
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

// The scheduler's check, for the claims that Berth charges.
bool LacksVolume(const Cluster& cluster, const Machine& machine, const Demand& demand) {
  std::vector<std::string> taken;
  for (const std::string& key : demand.claims) {
    const auto candidates = cluster.volumes.CandidatesFor(key, machine.node.report(), taken);
    if (!candidates.names.empty()) {
      taken.push_back(candidates.names.front());
    } else if (!candidates.bound &&
               cluster.static_classes.contains(cluster.volumes.claims.at(key).storage_class)) {
      return true;
    }
  }
  return false;
}

}  // namespace

const Machine* Cluster::FindMachine(const std::string& name) const {
  const auto found = std::find_if(machines.begin(), machines.end(), [&](const Machine& machine) {
    return machine.object.name == name;
  });
  return found == machines.end() ? nullptr : &*found;
}

Unit Cluster::UnitOf(Resource resource, const Machine& machine) const {
  if (const auto type = TypeOf(resource, policy.types)) return type->unit;
  const Report& report = machine.node.report();
  std::vector<const Supplies*> pools = {&report.resources};
  for (const NumaNode& numa : report.numa_nodes) pools.push_back(&numa.resources);
  for (const Disk& disk : report.disks) pools.push_back(&disk.resources);
  for (const Supplies* pool : pools) {
    const Supply* supply = FindResource(*pool, resource);
    if (supply != nullptr && supply->unit) return *supply->unit;
  }
  return resource.name() == "ephemeral-storage" ? Unit::kBytes : Unit::kCount;
}

Outcome Cluster::Judge(const Machine& machine, const Demand& demand, const NodeRules& rules) const {
  if (const auto objection = rules.Objection(machine.object, machine.taints); !objection.empty()) {
    return objection;
  }
  if (machine.node.has_report() && LacksVolume(*this, machine, demand)) {
    return "node(s) had no free local volume on a disk known to Berth";
  }
  return JudgeRoom(machine, demand);
}

Outcome Cluster::JudgeRoom(const Machine& machine, const Demand& demand) const {
  if (const auto refusal = CheckAllocatable(machine.node, machine.object.facts, demand)) {
    return *refusal;
  }
  const Rating rating = Rate(machine.node, demand, policy, volumes);
  return rating.refusal ? Outcome(*rating.refusal) : Outcome(rating.score);
}

std::vector<std::string> Cluster::CountRefusals(const Demand& demand,
                                                const NodeRules& rules) const {
  std::map<std::pair<Refusal::Code, Resource>, int> refusals;
  std::map<std::string, int> reasons;
  for (const Machine& machine : machines) {
    const Outcome outcome = Judge(machine, demand, rules);
    if (const auto* refusal = std::get_if<Refusal>(&outcome)) {
      ++refusals[{refusal->code, refusal->resource}];
    } else if (const auto* objection = std::get_if<std::string_view>(&outcome)) {
      ++reasons[std::string(*objection)];
    }
  }
  for (const auto& [refusal, count] : refusals) {
    reasons[Describe({refusal.first, refusal.second}, demand)] += count;
  }
  std::multimap<int, std::string, std::greater<>> by_count;
  for (const auto& [reason, count] : reasons) by_count.emplace(count, reason);
  std::vector<std::string> lines;
  lines.reserve(by_count.size());
  for (const auto& [count, reason] : by_count) lines.push_back(fmt::format("{} {}", count, reason));
  return lines;
}

Cluster BuildCluster(Inventory::Contents contents, const Config& config,
                     std::optional<kube::WallTime> now, Notes& notes) {
  auto bound = BoundPods(contents, notes);
  Cluster cluster{.policy = config.policy,
                  .volumes = std::move(contents.volumes),
                  .pods = std::move(contents.pods)};
  for (const auto& [name, volume] : cluster.volumes.volumes) {
    if (volume.claim.empty() && !volume.released)
      cluster.static_classes.insert(volume.storage_class);
  }
  cluster.placements.resize(cluster.pods.size());
  cluster.machines.reserve(contents.nodes.size());

  for (auto& [name, entry] : contents.nodes) {
    std::shared_ptr<const Report> report;
    std::optional<std::chrono::seconds> age;
    if (const auto found = contents.reports.find(name); found != contents.reports.end()) {
      const kube::NodeBerth& berth = found->second;
      if (berth.report) {
        // A copy lies in one piece, beside the node's pools. `plan` is bound by cache misses.
        report = std::make_shared<const Report>(*berth.report);
        age = Age(berth, now);
        // The extender takes this taint off at a node's first report.
        std::erase_if(entry.taints,
                      [](const Taint& taint) { return taint.key == kube::kStartupTaint; });
      }
    }
    entry.object.facts.stale = age && *age > config.stale_after;

    const std::vector<std::size_t>& positions = bound[name];
    std::vector<BoundPod> bound_pods;
    for (const std::size_t position : positions) {
      const kube::Pod& pod = cluster.pods[position].pod;
      bound_pods.push_back({pod.uid, &pod.demand, pod.proposal ? &*pod.proposal : nullptr});
    }
    std::vector<Placement> placements;
    Node node = BuildNode(entry.object.facts, std::move(report), bound_pods, cluster.policy,
                          cluster.volumes, &placements);
    for (std::size_t i = 0; i < positions.size(); ++i) {
      cluster.placements[positions[i]] = std::move(placements[i]);
    }
    cluster.machines.push_back({entry.object, entry.taints, std::move(node), age});
  }

  std::vector<std::string> orphans;
  for (const auto& [name, berth] : contents.reports) {
    if (!contents.nodes.contains(name)) orphans.push_back(name);
  }
  NoteAll(orphans, "passed over NodeBerths that have no Node of the same name", notes);
  NoteOddities(cluster, notes);
  return cluster;
}

std::string FormatAge(std::chrono::seconds age) {
  if (age < std::chrono::minutes(2)) return fmt::format("{}s", age.count());
  if (age < std::chrono::hours(2)) return fmt::format("{}m", age.count() / 60);
  return fmt::format("{}h", age.count() / 3600);
}

std::string NameSome(const std::vector<std::string>& names) {
  constexpr std::size_t kShown = 3;
  if (names.size() <= kShown) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.begin(), names.begin() + kShown, ", "),
                     names.size() - kShown);
}

}  // namespace berth::cli
