// Gathers the Kubernetes objects that a command works on, from the cluster and from files.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/input/workloads.h"
#include "kube/objects/node_berth.h"
#include "kube/objects/node_object.h"

namespace berth::cli {

inline constexpr std::size_t kMaxFileBytes = 256 << 20;

// Things that the user should know besides the answer. Each is printed as one line on standard
// error.
using Notes = std::vector<std::string>;

// An object in a file replaces the cluster's object of the same kind and name. Files are held to a
// stricter standard than the cluster, because the user can mend them: in a file, an object that is
// repeated or does not decode is an error, while a cluster's object that does not decode is skipped
// with a note. Not thread-safe.
class Inventory {
 public:
  enum class Origin { kCluster, kFile };

  // `ns` is the namespace of the objects that name none. If it is empty, they are in "default".
  explicit Inventory(std::string ns = "") : ns_(std::move(ns)) {}

  // Adds one object, or every item of a list.
  absl::Status Add(Json document, Origin origin);
  // Adds the documents of a file's text, which is YAML or JSON.
  absl::Status AddText(std::string text);
  // Reads and adds each file that FilesAt() finds at `path`.
  absl::Status AddPath(const std::string& path);

  bool empty() const { return documents_ == 0; }
  // Whether any pod with a claim waits, or reserves I/O. Only then must volumes and claims be
  // fetched.
  bool NeedsVolumes() const;
  // Whether any pod names a PriorityClass that the API server has yet to turn into a priority.
  bool NeedsPriorityClasses() const;

  struct Contents {
    std::map<std::string, kube::NodeObject> nodes;
    std::map<std::string, kube::NodeBerth> reports;
    // In the order in which they were given. The pods of a workload stand where the workload stood.
    std::vector<PodInfo> pods;
    Volumes volumes;
    DisruptionBudgets budgets;
  };
  // Turns each workload into the pods that it lacks, and hands over everything that was gathered.
  absl::StatusOr<Contents> Finish(Notes& notes) &&;

 private:
  absl::Status AddItem(Json item, std::string_view implied_kind, Origin origin);
  absl::Status AddObject(std::string_view kind, Json object, Origin origin);
  absl::Status AddPod(Json object, Origin origin);
  bool AnyPod(absl::FunctionRef<bool(const PodInfo&)> matches) const;
  void FillInPriority(PodInfo& entry, std::set<std::string>& unknown) const;

  std::string ns_;
  Contents contents_;
  // Each workload, with the number of pods that were given before it.
  std::vector<std::pair<std::size_t, Workload>> workloads_;
  std::map<std::string, std::size_t> pod_positions_;
  struct PriorityClass {
    std::int32_t value = 0;
    bool may_preempt = true;
  };
  // By name. The global default is also listed under the empty name.
  std::map<std::string, PriorityClass> priority_classes_ = {
      {"system-cluster-critical", {2'000'000'000}}, {"system-node-critical", {2'000'001'000}}};
  // The objects that came from files, each as "Kind namespace/name".
  std::set<std::string> in_files_;
  // How many objects were skipped, for each kind that Berth does not use.
  std::map<std::string, int> passed_over_;
  std::set<std::string> unknown_report_keys_;
  Notes notes_;
  int documents_ = 0;
};

}  // namespace berth::cli
