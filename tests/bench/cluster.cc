#include "tests/bench/cluster.h"

#include <fmt/core.h>

#include <fstream>
#include <future>

#include "kube/objects/node_berth.h"
#include "kube/objects/pod.h"

namespace berth::bench {
namespace {

constexpr int kChartsPort = 8888;

std::string Manifest(std::string_view api_version, std::string_view kind,
                     const kube::FakeObject& object) {
  return fmt::format(
      R"({{"apiVersion":"{}","kind":"{}","metadata":{{"name":"{}"{}{}}},"spec":{{{}}},"status":{{{}}}}})",
      api_version, kind, object.name, object.metadata.empty() ? "" : ",", object.metadata,
      object.spec, object.status);
}

std::string ReportManifest(const kube::FakeObject& report) {
  return Manifest("berth.dev/v1alpha1", "NodeBerth", report);
}

std::vector<std::string> LinesOf(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

}  // namespace

void InParallel(int from, int to, const std::function<void(int)>& work) {
  std::atomic<int> next = from;
  std::vector<std::future<void>> workers(16);
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (int item = next++; item < to; item = next++) work(item);
    });
  }
  for (auto& worker : workers) worker.get();
}

Cluster::Cluster(std::string extender, std::string folder)
    : extender_(std::move(extender)),
      folder_(std::move(folder)),
      api_(kube::ConnectToCluster(folder_ + "/kubeconfig").value()) {
  const JsonDocument list = Write("GET", std::string(kube::kNodesPath) + "?limit=1");
  nodes_ = static_cast<int>(list.root()["items"].size() +
                            list.root()["metadata"]["remainingItemCount"].Integer().value_or(0));
  DeletePods();
}

void Cluster::GrowTo(int nodes) {
  if (nodes < nodes_) throw std::runtime_error("the cluster has too many nodes already");
  InParallel(std::exchange(nodes_, nodes), nodes, [this](int node) {
    Write("POST", kube::kNodesPath, Manifest("v1", "Node", MakeNode(node)));
    Write("POST", std::string(kube::kNodeBerthsPath), ReportManifest({NodeName(node)}));
    PutReport(MakeReport(node));
  });
}

void Cluster::PutReport(kube::FakeObject report) {
  const std::string path = fmt::format("{}/{}/status", kube::kNodeBerthsPath, report.name);
  Write("PATCH", path, ReportManifest(report));
}

void Cluster::CreatePod(kube::FakeObject pod) {
  pod.spec += R"(,"schedulerName":"berth","terminationGracePeriodSeconds":0)";
  Write("POST", kDefaultPods, Manifest("v1", "Pod", pod));
}

void Cluster::DeletePod(const std::string& name) { Write("DELETE", kDefaultPods + "/" + name); }

void Cluster::DeletePods() {
  const JsonDocument list = Write("GET", kDefaultPods);
  std::vector<std::string> names;
  for (const Json pod : list.root()["items"]) names.push_back(pod["metadata"]["name"].String());
  InParallel(0, static_cast<int>(names.size()), [&](int at) { DeletePod(names[at]); });
}

JsonDocument Cluster::Write(const std::string& method, const std::string& path,
                            const std::string& body) {
  const std::string type(method == "PATCH" ? kube::kMergePatch : "application/json");
  auto reply = api_->Call({method, path, body, type, std::chrono::minutes(1)});
  if (!reply.ok()) throw std::runtime_error(Message(reply.status()));
  return *std::move(reply);
}

Process Cluster::StartScheduler(const std::string& setup) const {
  return {{"kube-scheduler", "--secure-port=0", "--leader-elect=false", "--config",
           folder_ + "/" + setup + ".scheduler.yaml"},
          folder_ + "/scheduling.log"};
}

std::unique_ptr<const RunningExtender> Cluster::StartExtender(const std::string& setup) const {
  const std::string files = folder_ + "/" + setup;
  return std::make_unique<const RunningExtender>(
      extender_, folder_ + "/kubeconfig", files + ".config.yaml", kChartsPort,
      folder_ + "/scheduling.log", LinesOf(files + ".extender-flags"));
}

Progress::Progress(kube::Api& api)
    : watch_(api, {.path = kDefaultPods},
             {.put = [this](Json pod) { Note(pod); }, .remove = [](Json) {}}) {
  Await("the watch", [this] { return watch_.in_sync(); });
}

Progress::Pod Progress::Find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = pods_.find(name);
  return found == pods_.end() ? Pod() : found->second;
}

Progress::Pod Progress::AwaitBound(const std::string& name) const {
  Await("the binding of " + name, [&] { return !Find(name).node.empty(); });
  return Find(name);
}

std::map<std::string, Progress::Pod> Progress::pods() const {
  const std::lock_guard lock(mutex_);
  return pods_;
}

void Progress::Note(Json object) {
  const std::lock_guard lock(mutex_);
  Pod& pod = pods_[object["metadata"]["name"].String()];
  if (!pod.node.empty()) return;
  const bool was_refused = pod.refused;
  for (const Json condition : object["status"]["conditions"]) {
    pod.refused |= condition["reason"].Text() == "Unschedulable";
    if (condition["reason"].Text() == "SchedulerError" && !pod.failed_at)
      pod.failed_at = Clock::now();
  }
  pod.node = object["spec"]["nodeName"].Text();
  if (!was_refused && (pod.refused || !pod.node.empty())) ++answered_;
  if (pod.node.empty()) return;
  pod.bound_at = Clock::now();
  pod.millicores = kube::DecodePod(object).demand.requests[kCpu];
  ++bound_;
}

}  // namespace berth::bench
