#include <fmt/core.h>

#include <future>
#include <set>

#include "kube/api/list_watch.h"
#include "kube/objects/node_berth.h"
#include "kube/objects/pod.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/process.h"
#include "tests/bench/synthetic.h"

namespace berth::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kChartsPort = 8888;
constexpr int kBurst = 800;
constexpr int kFilledNodes = 100;
const std::string kDefaultPods = "/api/v1/namespaces/default/pods";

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

std::string Manifest(std::string_view api_version, std::string_view kind,
                     const kube::FakeObject& object) {
  return fmt::format(
      R"({{"apiVersion":"{}","kind":"{}","metadata":{{"name":"{}"{}{}}},"spec":{{{}}},"status":{{{}}}}})",
      api_version, kind, object.name, object.metadata.empty() ? "" : ",", object.metadata,
      object.spec, object.status);
}

// When pods were bound, as a watch sees it.
class Progress {
 public:
  explicit Progress(kube::Api& api)
      : watch_(api, {.path = kDefaultPods},
               {.put = [this](Json pod) { Note(pod); }, .remove = [](Json) {}}) {
    Await("the watch", [this] { return watch_.in_sync(); });
  }

  // Waits until that many pods are bound or were found unschedulable; then when each was bound.
  std::vector<Clock::time_point> AwaitAnswers(std::size_t pods) {
    Await("the scheduler", [&] {
      const std::lock_guard lock(mutex_);
      return answered_.size() >= pods;
    });
    const std::lock_guard lock(mutex_);
    return times_;
  }
  Amount BoundMillicores() const { return millicores_; }

 private:
  void Note(Json object) {
    const kube::Pod pod = kube::DecodePod(object);
    const std::lock_guard lock(mutex_);
    for (const Json condition : object["status"]["conditions"]) {
      if (condition["reason"].Text() == "Unschedulable") answered_.insert(pod.uid);
    }
    if (pod.node.empty() || !bound_.insert(pod.uid).second) return;
    answered_.insert(pod.uid);
    times_.push_back(Clock::now());
    millicores_ += pod.demand.requests[kCpu];
  }

  std::mutex mutex_;
  std::set<std::string> answered_;
  std::set<std::string> bound_;
  std::vector<Clock::time_point> times_;
  std::atomic<Amount> millicores_ = 0;
  kube::ListWatch watch_;
};

class Bench {
 public:
  Bench(std::string extender, std::string folder)
      : extender_(std::move(extender)), folder_(std::move(folder)) {}

  void GrowTo(int nodes) {
    InParallel(std::exchange(nodes_, nodes), nodes, [this](int node) {
      Write("POST", kube::kNodesPath, Manifest("v1", "Node", MakeNode(node)));
      kube::FakeObject report = MakeReport(node);
      const std::string path(kube::kNodeBerthsPath);
      const JsonDocument created =
          Write("POST", path, Manifest("berth.dev/v1alpha1", "NodeBerth", {report.name}));
      report.metadata = fmt::format(R"("resourceVersion":"{}")",
                                    created.root()["metadata"]["resourceVersion"].Text());
      Write("PUT", path + "/" + report.name + "/status",
            Manifest("berth.dev/v1alpha1", "NodeBerth", report));
    });
  }

  // The pods exist before the scheduler starts. The first tenth warms it up.
  void Throughput(const std::string& scheduler, const std::string& sampling) {
    CreatePods(kBurst);
    std::optional<RunningExtender> extender;
    if (scheduler == "berth")
      extender.emplace(extender_, kubeconfig_, Config("spread"), kChartsPort, Log());
    {
      Progress progress(*api_);
      const Process process = Scheduler(scheduler + "-" + sampling);
      const auto cpu = [&] {
        return std::pair(process.CpuSeconds(), extender ? extender->process.CpuSeconds() : 0);
      };
      const std::size_t warm = progress.AwaitAnswers(kBurst / 10).size();
      const auto before = cpu();
      const auto times = progress.AwaitAnswers(kBurst);
      const auto after = cpu();
      if (times.size() != kBurst) throw std::runtime_error("a pod was unschedulable");
      const auto pods = static_cast<double>(kBurst - warm);
      fmt::print(R"({{"part":"throughput","nodes":{},"scheduler":"{}","sampling":"{}",)"
                 R"("pods_per_s":{:.1f},"scheduler_cpu_ms":{:.2f},"extender_cpu_ms":{:.2f}}})"
                 "\n",
                 nodes_, scheduler, sampling,
                 pods / std::chrono::duration<double>(times.back() - times[warm - 1]).count(),
                 (after.first - before.first) * 1000 / pods,
                 (after.second - before.second) * 1000 / pods);
    }
    extender.reset();
    DeletePods();
  }

  // Asks for a little more than the 90% wanted, since the last large pods find no NUMA node.
  void Fill(const std::string& strategy) {
    const double capacity = nodes_ * kCoresPerNode * 1000;
    int pods = 0;
    for (int asked = 0; asked < capacity * 0.95; ++pods) asked += UsualMillicores(pods);
    CreatePods(pods);
    {
      const RunningExtender extender(extender_, kubeconfig_, Config(strategy), kChartsPort, Log());
      Progress progress(*api_);
      const Process process = Scheduler("berth-" + strategy);
      progress.AwaitAnswers(pods);
      fmt::print(
          R"({{"part":"fill","strategy":"{}","filled_percent":{:.1f},"bound":{},"refused":{}}})"
          "\n",
          strategy, 100 * static_cast<double>(progress.BoundMillicores()) / capacity,
          extender.Metric(R"(berth_binds_total{outcome="bound"})"),
          extender.Metric(R"(berth_binds_total{outcome="refused"})"));
    }
    DeletePods();
  }

  // From creation to binding, with the scheduler running.
  void Needle() {
    const RunningExtender extender(extender_, kubeconfig_, Config("spread"), kChartsPort, Log());
    const Process process = Scheduler("berth-all");
    for (int attempt = 0; attempt <= 5; ++attempt) {
      Progress progress(*api_);
      const Clock::time_point start = Clock::now();
      CreatePod(attempt, kNeedleCores * 1000);
      Await("the pod that fits one node", [&] { return progress.BoundMillicores() > 0; });
      // The first includes the scheduler's own start.
      if (attempt > 0)
        fmt::print("{{\"part\":\"needle\",\"seconds\":{:.3f}}}\n", SecondsSince(start));
      DeletePods();
    }
  }

 private:
  std::string Config(const std::string& name) const { return folder_ + "/" + name + ".yaml"; }
  std::string Log() const { return folder_ + "/scheduling.log"; }

  Process Scheduler(const std::string& config) const {
    return {
        {"kube-scheduler", "--secure-port=0", "--leader-elect=false", "--config", Config(config)},
        Log()};
  }

  JsonDocument Write(const std::string& method, const std::string& path, const std::string& body) {
    auto reply = api_->Call({method, path, body, "application/json", std::chrono::minutes(1)});
    if (!reply.ok()) throw std::runtime_error(Message(reply.status()));
    return *std::move(reply);
  }

  void CreatePod(int number, int millicores) {
    kube::FakeObject pod = MakePod(number, millicores);
    pod.spec += R"(,"schedulerName":"berth","terminationGracePeriodSeconds":0)";
    Write("POST", kDefaultPods, Manifest("v1", "Pod", pod));
  }
  void CreatePods(int count) {
    InParallel(0, count, [this](int pod) { CreatePod(pod, UsualMillicores(pod)); });
  }
  void DeletePods() {
    const JsonDocument list = Write("GET", kDefaultPods, "");
    std::vector<std::string> names;
    for (const Json pod : list.root()["items"]) names.push_back(pod["metadata"]["name"].String());
    InParallel(0, static_cast<int>(names.size()),
               [&](int at) { Write("DELETE", kDefaultPods + "/" + names[at], ""); });
  }

  const std::string extender_;
  const std::string folder_;
  const std::string kubeconfig_ = folder_ + "/kubeconfig";
  const std::unique_ptr<kube::Api> api_ = kube::ConnectToCluster(kubeconfig_).value();
  int nodes_ = 0;
};

}  // namespace

void MeasureScheduling(const std::string& extender, const std::string& folder, int rounds) {
  Bench bench(extender, folder);
  bench.GrowTo(kFilledNodes);
  bench.Fill("spread");
  bench.Fill("pack");
  for (const int nodes : {1000, 5000}) {
    bench.GrowTo(nodes);
    for (int round = 0; round < rounds; ++round) {
      for (const char* sampling : {"all", "sampled"}) {
        bench.Throughput(round % 2 == 0 ? "stock" : "berth", sampling);
        bench.Throughput(round % 2 == 0 ? "berth" : "stock", sampling);
      }
    }
  }
  bench.Needle();
}

}  // namespace berth::bench
