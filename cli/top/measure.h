// Asks the nodes' plugins what their pods use, for `top pods`.
#pragma once

#include <chrono>

#include "cli/input/kubectl.h"
#include "cli/top/pods.h"

namespace berth::cli {

// Reads each node that has one of `pods` twice, at least `window` apart, and adds the measurements
// to the pods. A node that cannot be read gets a note, and its pods keep only their reservations.
void MeasurePods(const Kubectl& kubectl, const ClusterSnapshot& cluster,
                 std::chrono::milliseconds window, std::vector<PodView>& pods, Notes& notes);

}  // namespace berth::cli
