#include "cli/shared/volume_rules.h"

#include <algorithm>

namespace berth::cli {
namespace {

// Finds the nodes that may match a volume's affinity without trying them all, since nearly every
// local volume names one value of one label.
class NodesByLabel {
 public:
  using Nodes = std::vector<const kube::NodeObject*>;

  explicit NodesByLabel(const std::map<std::string, kube::NodeObject>& nodes) {
    for (const auto& [name, node] : nodes) all_.push_back(&node);
  }

  const Nodes& Candidates(const NodeSelector& affinity) {
    if (affinity.terms.size() != 1) return all_;
    for (const Requirement& label : affinity.terms.front().labels) {
      if (label.op == "In" && label.values.size() == 1) return ByValue(label.key)[label.values[0]];
    }
    return all_;
  }

 private:
  std::map<std::string, Nodes>& ByValue(const std::string& key) {
    const auto [by_value, is_new] = by_key_.try_emplace(key);
    if (!is_new) return by_value->second;
    for (const kube::NodeObject* node : all_) {
      if (const auto label = node->labels.find(key); label != node->labels.end())
        by_value->second[label->second].push_back(node);
    }
    return by_value->second;
  }

  Nodes all_;
  std::map<std::string, std::map<std::string, Nodes>> by_key_;
};

}  // namespace

Volumes LocalVolumesOf(const Inventory::Contents& contents, const Config& config) {
  std::set<std::string> classes;
  for (const Profile& profile : config.profiles) {
    for (const DiskSettings& disk : profile.disks)
      classes.insert(disk.storage_classes.begin(), disk.storage_classes.end());
  }
  for (const auto& [name, berth] : contents.reports) {
    if (!berth.report) continue;
    for (const Disk& disk : berth.report->disks)
      classes.insert(disk.storage_classes.begin(), disk.storage_classes.end());
  }
  Volumes volumes{.claims = contents.claims};
  for (const auto& [name, given] : contents.volumes) {
    const std::optional<kube::LocalVolume>& local = given.local;
    if (local && (!local->path.empty() || classes.contains(local->volume.storage_class)))
      volumes.volumes[name] = local->volume;
  }
  return volumes;
}

VolumeRules::VolumeRules(const Inventory::Contents& contents, const Volumes& volumes) {
  for (const auto& [name, given] : contents.volumes) {
    if (!given.affinity.terms.empty()) affinities_[name] = given.affinity;
    if (!given.claim.empty()) reserved_[given.claim] = name;
  }
  for (const auto& [node, berth] : contents.reports) {
    if (!berth.report) continue;
    for (const auto& [name, disk] : berth.report->volumes) {
      reported_.insert(name);
      if (!affinities_.contains(name)) free_on_[node].volumes.try_emplace(name);
    }
  }
  FindFreeVolumes(contents, volumes);
}

void VolumeRules::FindFreeVolumes(const Inventory::Contents& contents, const Volumes& volumes) {
  NodesByLabel nodes(contents.nodes);
  for (const auto& [name, volume] : volumes.volumes) {
    if (!volume.claim.empty() || volume.released) continue;
    static_classes_.insert(volume.storage_class);
    const auto affinity = affinities_.find(name);
    if (affinity == affinities_.end()) {
      if (!reported_.contains(name)) free_on_[""].volumes.try_emplace(name);
      continue;
    }
    for (const kube::NodeObject* node : nodes.Candidates(affinity->second)) {
      if (affinity->second.Matches(node->name, node->labels))
        free_on_[node->name].volumes.try_emplace(name);
    }
  }
}

std::string VolumeRules::VolumeOf(const std::string& claim, const Volumes& volumes) const {
  const auto known = volumes.claims.find(claim);
  if (known != volumes.claims.end() && !known->second.volume.empty()) return known->second.volume;
  const auto reserved = reserved_.find(claim);
  return reserved == reserved_.end() ? "" : reserved->second;
}

std::set<std::string> VolumeRules::ClaimsStartingWith(const std::string& prefix,
                                                      const Volumes& volumes) const {
  std::set<std::string> endings;
  const auto collect = [&](const auto& by_key) {
    for (auto at = by_key.lower_bound(prefix); at != by_key.end() && at->first.starts_with(prefix);
         ++at)
      endings.insert(at->first.substr(prefix.size()));
  };
  collect(volumes.claims);
  collect(reserved_);
  return endings;
}

bool VolumeRules::Reaches(const kube::NodeObject& node, const Report& report,
                          const std::string& volume) const {
  const auto affinity = affinities_.find(volume);
  if (affinity != affinities_.end()) return affinity->second.Matches(node.name, node.labels);
  return !reported_.contains(volume) || report.volumes.contains(volume);
}

std::vector<std::string> VolumeRules::FreeFor(const std::string& claim, const std::string& node,
                                              const Volumes& volumes,
                                              std::span<const std::string> taken) const {
  for (const std::string& where : {node, std::string()}) {
    const auto free = free_on_.find(where);
    if (free == free_on_.end()) continue;
    Volumes::Candidates candidates = volumes.CandidatesFor(claim, free->second, taken);
    if (!candidates.names.empty()) return std::move(candidates.names);
  }
  return {};
}

std::optional<std::string_view> VolumeRules::Check(const kube::Pod& pod,
                                                   const kube::NodeObject& node,
                                                   const Report& report,
                                                   const Volumes& volumes) const {
  std::vector<std::string> taken;
  for (const std::string& key : pod.claims) {
    if (const std::string volume = VolumeOf(key, volumes); !volume.empty()) {
      if (Reaches(node, report, volume)) continue;
      return affinities_.contains(volume)
                 ? "node(s) did not match the node affinity of the pod's volume"
                 : "node(s) did not have the pod's local volume";
    }
    const auto known = volumes.claims.find(key);
    if (known == volumes.claims.end()) continue;
    const Claim& claim = known->second;
    if (!claim.selected_node.empty()) {
      if (claim.selected_node == node.name) continue;
      return "node(s) were not the node for which the pod's volume is being provisioned";
    }
    if (!static_classes_.contains(claim.storage_class)) continue;
    const bool is_named =
        pod.demand.NamesVolumes() && std::ranges::count(pod.demand.claims, key) > 0;
    const std::vector<std::string> free = FreeFor(key, node.name, volumes, taken);
    if (free.empty()) {
      // A claim that names no class may yet be given the cluster's default class.
      if (volumes.ProvisioningDisk(key, report) >= 0 || (claim.storage_class.empty() && !is_named))
        continue;
      return "node(s) had no free local volume that suits the pod's claim";
    }
    const auto is_reported = [&](const std::string& name) { return report.volumes.contains(name); };
    if (is_named && std::ranges::none_of(free, is_reported))
      return "node(s) had no free local volume on a disk known to Berth";
    taken.push_back(free.front());
  }
  return std::nullopt;
}

void VolumeRules::Bind(const kube::Pod& pod, const std::string& node, const Report& report,
                       const Placement& placement, Volumes& volumes) const {
  const auto is_charged = [&](const std::string& name) {
    const auto disk = report.volumes.find(name);
    return disk != report.volumes.end() &&
           std::ranges::count(placement.volume_disks, disk->second) != 0;
  };
  for (const std::string& key : pod.claims) {
    const auto claim = volumes.claims.find(key);
    if (claim == volumes.claims.end() || !VolumeOf(key, volumes).empty()) continue;
    const std::vector<std::string> free = FreeFor(key, node, volumes, {});
    if (free.empty()) {
      if (volumes.ProvisioningDisk(key, report) >= 0) claim->second.selected_node = node;
      continue;
    }
    const auto charged = std::ranges::find_if(free, is_charged);
    claim->second.volume = charged != free.end() ? *charged : free.front();
    volumes.volumes[claim->second.volume].claim = key;
  }
}

}  // namespace berth::cli
