// Writes the answer of `explain`: where a bound pod is placed and what is enforced on it, or why a
// pod is waiting.
#pragma once

#include <cstddef>
#include <string>

#include "cli/shared/snapshot.h"
#include "core/model/pod_usage.h"

namespace berth::cli {

// Returns the position of the pod in `cluster.pods`. If `ns` is empty, the pod may be in any
// namespace, but it is an error if several namespaces have a pod of that name.
absl::StatusOr<std::size_t> FindPod(const ClusterSnapshot& cluster, const std::string& ns,
                                    const std::string& name);

// `pod` is a position in `cluster.pods`. `measured` is what its node's plugin has just read from
// the kernel, if it could be asked. The text is safe to print on a terminal.
std::string Explain(const ClusterSnapshot& cluster, std::size_t pod,
                    const NodeUsage* measured = nullptr);

}  // namespace berth::cli
