// A real control plane with Nodes that have no kubelet, as the scheduling benchmarks use it.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "core/units/amount.h"
#include "kube/api/list_watch.h"
#include "tests/bench/process.h"
#include "tests/bench/synthetic.h"

namespace berth::bench {

using Clock = std::chrono::steady_clock;

inline const std::string kDefaultPods = "/api/v1/namespaces/default/pods";

void InParallel(int from, int to, const std::function<void(int)>& work);

// The API server of `folder`/kubeconfig. Thread-safe.
class Cluster {
 public:
  Cluster(std::string extender, std::string folder);

  kube::Api& api() { return *api_; }
  int nodes() const { return nodes_; }
  const std::string& folder() const { return folder_; }

  // Adds Nodes, with their reports, until there are this many.
  void GrowTo(int nodes);
  void PutReport(kube::FakeObject report);
  void CreatePod(kube::FakeObject pod);
  void DeletePod(const std::string& name);
  void DeletePods();
  JsonDocument Write(const std::string& method, const std::string& path,
                     const std::string& body = "");

  // Each of these takes the name of a set of files that hack/bench has written into the folder.
  Process StartScheduler(const std::string& setup) const;
  std::unique_ptr<const RunningExtender> StartExtender(const std::string& setup) const;

 private:
  const std::string extender_;
  const std::string folder_;
  const std::unique_ptr<kube::Api> api_;
  int nodes_ = 0;
};

// What a watch has shown of the pods of the default namespace. Thread-safe.
class Progress {
 public:
  struct Pod {
    std::string node;
    Clock::time_point bound_at;
    std::optional<Clock::time_point> failed_at;  // When a bind first failed.
    bool refused = false;
    Amount millicores = 0;
  };

  explicit Progress(kube::Api& api);

  std::size_t bound() const { return bound_; }
  // How many pods are bound, or have been found unschedulable.
  std::size_t answered() const { return answered_; }
  Pod Find(const std::string& name) const;
  Pod AwaitBound(const std::string& name) const;
  std::map<std::string, Pod> pods() const;

 private:
  void Note(Json object);

  mutable std::mutex mutex_;
  std::map<std::string, Pod> pods_;
  std::atomic<std::size_t> bound_ = 0;
  std::atomic<std::size_t> answered_ = 0;
  kube::ListWatch watch_;
};

}  // namespace berth::bench
