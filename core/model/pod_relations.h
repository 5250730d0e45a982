// The rules by which a pod's node depends on where other pods are: pod affinity and anti-affinity,
// topology spread constraints and host ports. These are plain values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/model/labels.h"

namespace berth {

struct PodSelector {
  Requirements labels;
  std::vector<std::string> namespaces;  // Empty selects pods of every namespace.
  // If this is not 0, only pods whose PodTraits::controller equals it are selected.
  std::uint64_t controller = 0;
  // The term chooses namespaces by their labels, which Berth does not know. `namespaces` is then
  // empty, so the selector matches more pods than the term does.
  bool too_wide = false;
  bool operator==(const PodSelector&) const = default;
};

// One term of a `podAffinity` or a `podAntiAffinity`.
struct PodTerm {
  PodSelector pods;
  std::string topology_key;
  int weight = 0;  // Of a preferred term. It is negative for anti-affinity.
  bool operator==(const PodTerm&) const = default;
};

struct HostPort {
  int port = 0;
  std::string protocol;
  std::string address;  // Empty for every address of the node.

  bool ConflictsWith(const HostPort& other) const {
    return port == other.port && protocol == other.protocol &&
           (address.empty() || other.address.empty() || address == other.address);
  }
  bool operator==(const HostPort&) const = default;
};

// The rules of a pod that go on affecting other pods after it is bound.
struct PodRelations {
  std::vector<PodTerm> affinity;       // Required.
  std::vector<PodTerm> anti_affinity;  // Required.
  std::vector<PodTerm> preferred;      // Of both kinds.
  std::vector<HostPort> host_ports;

  std::size_t size() const {
    return affinity.size() + anti_affinity.size() + preferred.size() + host_ports.size();
  }
  std::size_t Hash() const;
  bool operator==(const PodRelations&) const = default;
};

// One of a pod's `topologySpreadConstraints`.
struct SpreadConstraint {
  PodSelector pods;
  std::string topology_key;
  bool required = false;  // `whenUnsatisfiable: DoNotSchedule`
  int max_skew = 1;
  int min_domains = 1;
  // Whether only those nodes count that the pod's selector and affinity match, and whose taints it
  // tolerates.
  bool honor_affinity = true;
  bool honor_taints = false;
  bool operator==(const SpreadConstraint&) const = default;
};

}  // namespace berth
