// What is wrong on a node or with a bound pod, though the node's report does not say so.
#pragma once

#include "cli/shared/snapshot.h"

namespace berth::cli {

// How it is known that the node's plugin has died without saying so in its report. Empty if nothing
// shows that. A plugin that stops in good order sets Report::plugin_stopping instead.
std::string WhyPluginIsDown(const ClusterSnapshot& cluster, const NodeInfo& info);

// An account in which pods are charged more than there is, even without any load.
struct Overbooking {
  PoolRef pool;
  Resource resource;
  std::string text;  // Such as "NUMA node 0 is overbooked by 2 cpu".
};
std::vector<Overbooking> FindOverbookings(const ClusterSnapshot& cluster, const NodeInfo& info);

// Why a pod's files cannot reach its scratch folders, under the reason of the plugin's Event.
std::vector<kube::Pod::Warning> ScratchFaults(const PodInfo& entry);

// A disk's path, or its id if it has none.
inline const std::string& DiskLabel(const Disk& disk) {
  return disk.path.empty() ? disk.id : disk.path;
}

}  // namespace berth::cli
