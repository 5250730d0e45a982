// The pod that measures a disk for `calibrate`, and who would suffer from it. Pure functions.
#pragma once

#include "cli/shared/snapshot.h"

namespace berth::cli {

struct CalibrateOptions {
  std::string node;
  std::string path;  // A folder on the node.
  std::string size = "256Mi";
  int seconds = 10;
  bool force = false;

  // How long the pod may take, with the time to start.
  std::chrono::seconds Deadline() const { return std::chrono::seconds(seconds + 120); }
};

// Returns a Pod, without a name, that has the image and the rights of `plugin_pod`, and sees
// nothing of the node but the folder. The plugin's pod owns it, so that it cannot be left behind
// for good.
std::string CalibrationPod(Json plugin_pod, const CalibrateOptions& options);

// The pods that have reserved bandwidth or IOPS on the reported disk whose path is above `path`. If
// there is none, the folder may be on the default disk, so that one counts.
std::vector<std::string> PodsThatWouldSuffer(const ClusterSnapshot& cluster, const NodeInfo& info,
                                             const std::string& path);

}  // namespace berth::cli
