// `explain`: why a pod is where it is, or why it waits.
#pragma once

#include <cstddef>
#include <string>

#include "cli/shared/snapshot.h"

namespace berth::cli {

// The position in `cluster.pods` of the pod with this name. With no namespace, the name must be in
// only one.
absl::StatusOr<std::size_t> FindPod(const ClusterSnapshot& cluster, const std::string& ns,
                                    const std::string& name);

std::string Explain(const ClusterSnapshot& cluster, std::size_t pod);

}  // namespace berth::cli
