// Predicts what kube-scheduler makes of a pod's claims: which nodes can reach its volumes, and
// which free local volumes it would bind.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "cli/input/inventory.h"
#include "core/model/config.h"

namespace berth::cli {

// Returns the claims, and the volumes that are on nodes' own disks. Those include the volumes of
// the `storageClasses` that the configuration or any report names.
Volumes LocalVolumesOf(const Inventory::Contents& contents, const Config& config);

// Const methods are thread-safe.
class VolumeRules {
 public:
  VolumeRules() = default;
  // `volumes` is what LocalVolumesOf() gave.
  VolumeRules(const Inventory::Contents& contents, const Volumes& volumes);

  // Returns why the pod's claims keep it off the node, worded to follow a number of nodes.
  std::optional<std::string_view> Check(const kube::Pod& pod, const kube::NodeObject& node,
                                        const Report& report, const Volumes& volumes) const;

  // Binds the pod's unbound claims on a node that passed Check(), so that no later pod gets those
  // volumes, and one that shares a claim follows it.
  void Bind(const kube::Pod& pod, const std::string& node, const Report& report,
            const Placement& placement, Volumes& volumes) const;

  // The name of the volume that the claim is bound to, or that is reserved for it. Empty if none.
  std::string VolumeOf(const std::string& claim, const Volumes& volumes) const;
  // Returns what follows `prefix` in the key of each claim that exists or has a volume reserved.
  std::set<std::string> ClaimsStartingWith(const std::string& prefix, const Volumes& volumes) const;

 private:
  bool Reaches(const kube::NodeObject& node, const Report& report, const std::string& volume) const;
  void FindFreeVolumes(const Inventory::Contents& contents, const Volumes& volumes);
  std::vector<std::string> FreeFor(const std::string& claim, const std::string& node,
                                   const Volumes& volumes,
                                   std::span<const std::string> taken) const;

  std::map<std::string, NodeSelector> affinities_;  // Of the volumes that have one.
  std::map<std::string, std::string> reserved_;     // Volumes by the claim that they name.
  std::set<std::string> reported_;                  // The volumes that some node's report lists.
  // The storage classes that had a free local volume at the start. Unless a node provisions them,
  // a claim of such a class needs one of the existing volumes.
  std::set<std::string> static_classes_;
  // For each node, a report that lists only the free volumes that the node reaches, whether or not
  // Berth knows their disks. Those under the empty name are reached from every node.
  std::map<std::string, Report> free_on_;
};

}  // namespace berth::cli
