// Local PersistentVolumes and the claims on them. Berth needs them to find the disk on which a
// pod's volume lies, or will lie once its claim is bound.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/model/labels.h"
#include "core/model/report.h"

namespace berth {

struct Volume {
  std::string name;
  std::string storage_class;
  Amount size = 0;
  // The "namespace/name" of the claim that the volume is bound to or reserved for. Empty if it is
  // free.
  std::string claim;
  bool released = false;  // Its claim was deleted, and no other claim can bind to it.
  bool block = false;
  std::set<std::string> access_modes;
  Labels labels;
  bool operator==(const Volume&) const = default;
};

struct Claim {
  std::string key;  // "namespace/name"
  std::string storage_class;
  Amount size = 0;
  std::string volume;  // The name of the claim's volume. Empty until the claim is bound.
  bool block = false;
  std::set<std::string> access_modes;
  Requirements selector;
  // The node for which kube-scheduler has asked a provisioner to make the claim's volume.
  std::string selected_node;
  bool deleting = false;
  bool operator==(const Claim&) const = default;
};

// All the volumes and claims that a program knows. It does no locking of its own.
struct Volumes {
  std::map<std::string, Volume> volumes;  // The volumes on nodes' own disks, by name.
  std::map<std::string, Claim> claims;    // The claims, by "namespace/name".

  // Whether the claim ties its pods to a node: it is bound to a local volume, and is not being
  // deleted.
  bool TiesToNode(const std::string& claim) const;
  // Whether each of the claims is bound, or is being bound, to a volume on the node of `report`.
  bool AreAllOn(std::span<const std::string> pod_claims, const Report& report) const;

  // The volumes of one node that a claim is bound to, or may become bound to.
  struct Candidates {
    // The claim's volume is already decided. If `names` is empty all the same, that volume is on no
    // disk of this node.
    bool bound = false;
    std::vector<std::string> names;
  };
  // Finds the candidates for `claim` on the node of `report`. kube-scheduler binds a claim to the
  // smallest free volume that suits it, so if several tie, all of them are returned. The volumes in
  // `taken` do not count as free, because the pod's other claims will get them.
  Candidates CandidatesFor(const std::string& claim, const Report& report,
                           std::span<const std::string> taken = {}) const;

  // The disk on which the node of `report` provisions volumes of the claim's class, or -1.
  int ProvisioningDisk(const std::string& claim, const Report& report) const;

  // Checks the disks that a pod's annotation, which the pod can write itself, says are behind its
  // claims. Returns the true disks if `proposed` is known to be wrong. Returns nothing if it is
  // right, or if that cannot be told yet, for example because a claim is still being bound.
  std::optional<std::vector<std::string>> CorrectedDisks(
      std::span<const std::string> pod_claims, const Report& report,
      std::span<const std::string> proposed) const;
};

}  // namespace berth
