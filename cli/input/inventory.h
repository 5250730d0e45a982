// Gathers the Kubernetes objects that a command works on, from the cluster and from files.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/input/admission.h"
#include "cli/input/kinds.h"
#include "cli/input/replicas.h"
#include "kube/objects/node_berth.h"
#include "kube/objects/node_object.h"
#include "kube/objects/volume_objects.h"

namespace berth::cli {

inline constexpr std::size_t kMaxFileBytes = 256 << 20;

// An object in a file replaces an earlier object of the same kind and name, as `kubectl apply`
// would have it. Files are held to a stricter standard than the cluster, because the user can mend
// them: in a file, an object that does not decode is an error, while a cluster's object that does
// not decode is skipped with a note. Not thread-safe.
class Inventory {
 public:
  enum class Origin { kCluster, kFile };

  // `ns` is the namespace of the objects that name none. If it is empty, they are in "default".
  explicit Inventory(std::string ns = "") : ns_(std::move(ns)) {}

  // Adds one object, or every item of a list.
  absl::Status Add(Json document, Origin origin);
  // Adds the documents of a file's text, which is YAML or JSON. Notes call the file `name`.
  absl::Status AddText(std::string text, const std::string& name = "the input");
  // Reads and adds each file that FilesAt() finds at `path`.
  absl::Status AddPath(const std::string& path);

  bool empty() const { return documents_ == 0; }
  // Whether any pod with a claim waits, or reserves I/O. Only then must volumes and claims be
  // fetched.
  bool NeedsVolumes() const;
  // Whether any pod names a PriorityClass that the API server has yet to turn into a priority.
  bool NeedsPriorityClasses() const;

  // Whether the labels of Namespaces can matter to a pod that waits.
  bool NeedsNamespaces() const;
  bool HasWaitingPods() const;

  struct PersistentVolume {
    // Absent unless the volume is local, or would be if its class were one of `storageClasses`.
    std::optional<kube::LocalVolume> local;
    NodeSelector affinity;  // It has no terms if every node can reach the volume.
    std::string claim;      // The claim that the volume is bound to or reserved for.
  };
  struct Contents {
    std::map<std::string, kube::NodeObject> nodes;
    std::map<std::string, kube::NodeBerth> reports;
    // In the order in which they were given. The pods of a workload stand where the workload stood.
    std::vector<PodInfo> pods;
    std::map<std::string, PersistentVolume> volumes;
    std::map<std::string, Claim> claims;
    std::map<std::string, ResourceQuota> quotas;  // By "namespace/name".
    DisruptionBudgets budgets;
  };
  // Turns each workload into the pods that it lacks, and hands over everything that was gathered.
  absl::StatusOr<Contents> Finish(Notes& notes) &&;

 private:
  absl::Status AddItem(Json item, ObjectType implied, Origin origin);
  absl::Status AddList(Json items, ObjectType implied, Origin origin);
  absl::Status AddObject(ObjectType type, Json object, Origin origin);
  absl::Status AddPod(Json object, Origin origin);
  absl::Status AddWorkload(std::string_view kind, Json object);
  bool AnyPod(absl::FunctionRef<bool(const PodInfo&)> matches) const;

  std::string ns_;
  Contents contents_;
  Admission admission_;
  std::vector<GivenWorkload> workloads_;
  std::map<std::string, std::size_t> pod_positions_;
  std::map<std::string, std::size_t> workload_positions_;
  // The objects that came from files, each as "Kind namespace/name".
  std::set<std::string> in_files_;
  std::vector<std::string> given_twice_;
  // How many objects were skipped, for each kind that Berth does not use.
  std::map<std::string, int> passed_over_;
  std::set<std::string> unknown_report_keys_;
  Notes notes_;
  int documents_ = 0;
};

}  // namespace berth::cli
