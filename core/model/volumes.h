// Local persistent volumes and the claims on them.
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
  std::string claim;      // "namespace/name" of the claim that it is bound to or reserved for.
  bool released = false;  // Its claim was deleted; nothing can bind to it.
  bool block = false;
  std::set<std::string> access_modes;
  Labels labels;
  bool operator==(const Volume&) const = default;
};

struct Claim {
  std::string key;  // "namespace/name"
  std::string storage_class;
  Amount size = 0;
  std::string volume;  // Empty until it is bound.
  bool block = false;
  std::set<std::string> access_modes;
  Requirements selector;
  bool operator==(const Claim&) const = default;
};

// Not thread-safe.
struct Volumes {
  std::map<std::string, Volume> volumes;  // By name. Only local and hostPath volumes matter.
  std::map<std::string, Claim> claims;    // By key.

  // The volumes on the node of `report` that `claim` is bound to or may come to be bound to: the
  // scheduler takes the smallest free one that suits it, and any of those that tie. `taken` are
  // not free, since the pod's other claims will get them.
  struct Candidates {
    bool bound = false;  // If so, no names means that the volume is on no disk of this node.
    std::vector<std::string> names;
  };
  Candidates CandidatesFor(const std::string& claim, const Report& report,
                           std::span<const std::string> taken = {}) const;

  // Checks the disks that a pod's annotation, which the pod can write itself, says are behind its
  // claims. Returns the true disks if `proposed` is known to be wrong. Returns nothing if it is
  // right, or if that cannot be told yet, for example because a claim is still being bound.
  std::optional<std::vector<std::string>> CorrectedDisks(
      std::span<const std::string> pod_claims, const Report& report,
      std::span<const std::string> proposed) const;
};

}  // namespace berth
