// The objects that a command works on, gathered from files and from the cluster.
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

// What the user should know beside the answer: one line each, for standard error.
using Notes = std::vector<std::string>;

// An object in a file replaces the cluster's object of that name. Two of one name in files are an
// error, as is one that does not decode. A cluster's object that does not decode is passed over.
class Inventory {
 public:
  enum class Origin { kCluster, kFile };

  // `ns`, unless empty, is the namespace of objects that name none.
  explicit Inventory(std::string ns = "") : ns_(std::move(ns)) {}

  // One object, or a list of them.
  absl::Status Add(Json document, Origin origin);
  // YAML or JSON, with any number of documents.
  absl::Status AddText(std::string text);
  // Each of FilesAt(path).
  absl::Status AddPath(const std::string& path);

  bool empty() const { return documents_ == 0; }
  // Whether any pod has berth.dev/volumes.
  bool NeedsVolumes() const;

  struct Contents {
    std::map<std::string, kube::NodeObject> nodes;
    std::map<std::string, kube::NodeBerth> reports;
    std::vector<PodInfo> pods;  // In the order given, a workload's where the workload stood.
    Volumes volumes;
  };
  absl::StatusOr<Contents> Finish(Notes& notes) &&;

 private:
  absl::Status AddItem(Json item, std::string_view implied_kind, Origin origin);
  absl::Status AddObject(std::string_view kind, Json object, Origin origin);
  absl::Status AddPod(Json object, Origin origin);

  std::string ns_;
  Contents contents_;
  // Each with the number of pods that came before it.
  std::vector<std::pair<std::size_t, Workload>> workloads_;
  std::map<std::string, std::size_t> pod_positions_;
  std::set<std::string> in_files_;          // "Kind namespace/name"
  std::map<std::string, int> passed_over_;  // By kind.
  std::set<std::string> unknown_report_keys_;
  Notes notes_;
  int documents_ = 0;
};

}  // namespace berth::cli
