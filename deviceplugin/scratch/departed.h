// Decides which pods are certainly gone, so that their scratch data may be deleted.
#pragma once

#include "deviceplugin/cluster/pod_source.h"
#include "deviceplugin/state/snapshot.h"

namespace berth::plugin {

// Returns those of `uids` for which there is positive evidence on two counts: the API server has
// shown that the pod was deleted or has ended, and the pod has no cgroup. For a pod that the watch
// has never shown, it asks the API server for a fresh list.
std::set<std::string> DepartedPods(const std::set<std::string>& uids, const Snapshot& snapshot,
                                   const PodSource& source);

}  // namespace berth::plugin
