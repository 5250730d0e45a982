// Works out which pods each workload has, by the pods' owners, and makes those that it lacks.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/input/notes.h"
#include "cli/input/workloads.h"
#include "kube/objects/node_object.h"

namespace berth::cli {

struct GivenWorkload {
  Workload workload;
  std::size_t pods_before = 0;  // How many pods were given before it.
};

// Returns `pods`, and the missing pods of each workload where that workload was given. They are
// named NAME-0, NAME-1 and so on, or NAME-NODE for a DaemonSet. It is an error if there are more of
// them than kMaxReplicas.
absl::StatusOr<std::vector<PodInfo>> WithMissingPods(
    std::vector<PodInfo> pods, const std::vector<GivenWorkload>& workloads,
    const std::map<std::string, kube::NodeObject>& nodes, Notes& notes);

// Gives the whole pod for one replica at a time; see PodInfo::from. Not thread-safe.
class ReplicaExpander {
 public:
  explicit ReplicaExpander(Volumes& volumes) : volumes_(volumes) {}

  // Returns `entry` itself if it is no replica. The result is valid until the next call, and so are
  // the claims that this adds to the volumes, as a StatefulSet would create them.
  PodInfo& Expand(PodInfo& entry);

 private:
  Volumes& volumes_;
  const PodTemplate* from_ = nullptr;
  PodInfo whole_;
  std::vector<std::string> added_claims_;
};

}  // namespace berth::cli
