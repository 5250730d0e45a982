#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tests/bench/benchmarks.h"

namespace berth::bench {
namespace {

constexpr int kBurst = 800;
// With every node tried, a burst is ten times as slow.
constexpr int kSlowBurst = 200;

// How many of the burst's pods share a node with a replica of their own, and by how many replicas
// the fullest zone of any workload exceeds its emptiest.
std::pair<int, int> Crowding(const std::map<std::string, Progress::Pod>& pods) {
  std::map<std::pair<int, std::string>, int> on_node;
  std::map<int, std::array<int, kZones>> in_zone;
  int doubled = 0;
  int number = 0;
  for (const auto& [name, pod] : pods) {
    const int workload = number++ / kReplicas;
    doubled += on_node[{workload, pod.node}]++ > 0 ? 1 : 0;
    ++in_zone[workload].at(ZoneOf(NodeNumber(pod.node)));
  }
  int skew = 0;
  for (const auto& [workload, counts] : in_zone)
    skew = std::max(skew, std::ranges::max(counts) - std::ranges::min(counts));
  return {doubled, skew};
}

// The scheduler reads a ReplicaSet's selector to spread its pods.
void CreateReplicaSets(Cluster& cluster, int count) {
  const std::string path = "/apis/apps/v1/namespaces/default/replicasets";
  cluster.Write("DELETE", path);
  for (int set = 0; set < count; ++set) {
    cluster.Write("POST", path,
                  fmt::format(R"({{"metadata":{{"name":"app-{0}"}},"spec":{{"selector":)"
                              R"({{"matchLabels":{{"app":"app-{0}"}}}},"template":{{"metadata":)"
                              R"({{"labels":{{"app":"app-{0}"}}}},"spec":{{"containers":)"
                              R"([{{"name":"app","image":"app"}}]}}}}}}}})",
                              set));
  }
}

}  // namespace

// The pods exist before the scheduler starts. The first tenth warms it up.
void MeasureThroughput(Cluster& cluster, const std::string& scheduler, const std::string& sampling,
                       const std::string& kind) {
  const std::size_t burst = sampling == "all" ? kSlowBurst : kBurst;
  CreateReplicaSets(cluster, kBurst / kReplicas);
  InParallel(0, static_cast<int>(burst),
             [&](int pod) { cluster.CreatePod(MakePodOfKind(kind, pod)); });
  {
    const std::string setup = scheduler + "-" + sampling;
    std::unique_ptr<const RunningExtender> extender;
    if (scheduler == "berth") extender = cluster.StartExtender(setup);
    const Progress progress(cluster.api());
    const Process process = cluster.StartScheduler(setup);
    const auto cpu_at = [&](std::size_t bound) {
      Await("the burst", [&] { return progress.bound() >= bound; });
      return std::array{process.CpuSeconds(), extender ? extender->process.CpuSeconds() : 0,
                        MachineCpuSeconds()};
    };
    const std::size_t warm = burst / 10;
    const auto before = cpu_at(warm);
    const auto after = cpu_at(burst);
    const std::map<std::string, Progress::Pod> pods = progress.pods();
    std::vector<Clock::time_point> times;
    int preferred = 0;
    for (const auto& [name, pod] : pods) {
      times.push_back(pod.bound_at);
      preferred += ZoneOf(NodeNumber(pod.node)) == kPreferredZone ? 1 : 0;
    }
    std::ranges::sort(times);
    const auto timed = static_cast<double>(burst - warm);
    const auto each = [&](int at) { return (after.at(at) - before.at(at)) * 1000 / timed; };
    const auto [doubled, skew] = Crowding(pods);
    fmt::print(R"({{"part":"throughput","nodes":{},"scheduler":"{}","sampling":"{}","kind":"{}",)"
               R"("pods_per_s":{:.1f},"scheduler_cpu_ms":{:.2f},"extender_cpu_ms":{:.2f},)"
               R"("other_cpu_ms":{:.2f},"scheduler_peak_mib":{:.0f},"sharing_a_node":{},)"
               R"("zone_skew":{},"in_preferred_zone":{}}})"
               "\n",
               cluster.nodes(), scheduler, sampling, kind,
               timed / std::chrono::duration<double>(times.back() - times[warm - 1]).count(),
               each(0), each(1), each(2) - each(0) - each(1), process.PeakResidentMib(), doubled,
               skew, preferred);
  }
  cluster.DeletePods();
}

void MeasureFill(Cluster& cluster, const std::string& setup, int scale, double offered) {
  const double capacity = cluster.nodes() * kCoresPerNode * 1000;
  const auto size_of = [scale](int pod) { return scale * UsualMillicores(pod); };
  int count = 0;
  for (int asked = 0; asked < capacity * offered; ++count) asked += size_of(count);
  InParallel(0, count, [&](int pod) { cluster.CreatePod(MakePod(pod, size_of(pod))); });
  {
    const auto extender = cluster.StartExtender(setup);
    const Progress progress(cluster.api());
    const Process process = cluster.StartScheduler(setup);
    Await("the fill", [&] { return std::cmp_equal(progress.answered(), count); });
    // A pod that one sample has refused may still be on its way to another node.
    for (std::size_t bound = 0; std::exchange(bound, progress.bound()) != bound;)
      std::this_thread::sleep_for(std::chrono::seconds(3));
    double millicores = 0;
    for (const auto& [name, pod] : progress.pods())
      millicores += static_cast<double>(pod.millicores);
    fmt::print(R"({{"part":"fill","nodes":{},"setup":"{}","strategy":"{}","filled_percent":{:.2f},)"
               R"("bound":{},"refused":{},"nominations":{}}})"
               "\n",
               cluster.nodes(), setup, setup.ends_with("pack") ? "pack" : "spread",
               100 * millicores / capacity,
               extender->Metric(R"(berth_binds_total{outcome="bound"})"),
               extender->Metric(R"(berth_binds_total{outcome="refused"})"),
               extender->Metric("berth_nominations_total"));
  }
  cluster.DeletePods();
}

}  // namespace berth::bench
