// Says why no node takes a pod, quickly enough for thousands of such pods on thousands of nodes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/shared/snapshot.h"

namespace berth::cli {

// Pods are of one *kind* if they differ only in the amounts that they request. A node gives two
// such pods the same answer if they run short at the same point. So for each kind, the counter
// keeps the nodes' room in a compact table, and asks ClusterSnapshot::Filter() only about a
// shortfall that it has not yet seen on that node.
//
// It keeps a reference to `cluster`, and is not thread-safe.
class RefusalCounter {
 public:
  explicit RefusalCounter(const ClusterSnapshot& cluster);
  ~RefusalCounter();

  // Gives what ClusterSnapshot::CountRefusals() does, for a pod that fits no node. From then on,
  // the counter knows the pod's kind, unless it already knows too many.
  std::vector<std::string> Count(const PodInfo& entry);
  // The same, if the counter knows the pod's kind and the pod fits no node. Otherwise it returns
  // nothing.
  std::optional<std::vector<std::string>> CountIfKnownToFitNowhere(const PodInfo& entry);

  // Must be called when the charges of the node at this position have changed.
  void NodeChanged(std::size_t node);

 private:
  class Kind;
  const ClusterSnapshot& cluster_;
  std::vector<std::unique_ptr<Kind>> kinds_;
};

}  // namespace berth::cli
