#include "extender/verbs/verbs.h"

#include <fmt/core.h>
#include <httplib.h>

#include <numeric>

#include "core/text.h"
#include "extender/verbs/replies.h"
#include "support/daemon.h"
#include "support/periodic.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/process.h"
#include "tests/bench/synthetic.h"

namespace berth::bench {
namespace {

constexpr int kPodsPerNode = 30;
constexpr int kEventsPerSecond = 500;
constexpr int kRounds = 500;
constexpr int kSample = 100;
constexpr int kLargestCluster = 5000;

// Calls an extender as the scheduler does.
class Caller {
 public:
  explicit Caller(int port) : client_("127.0.0.1", port) {
    client_.set_keep_alive(true);
    client_.set_tcp_nodelay(true);
  }

  // Filters, then prioritizes what passed if there is a choice. Returns the first node that passed,
  // or nothing if the pod is to be sent to a node outside `names`.
  std::string Schedule(const kube::FakeObject& pod, const std::string& names) {
    const auto args = [text = pod.ToJson()](const std::string& nodes) {
      return fmt::format(R"({{"Pod":{},"Nodes":null,"NodeNames":{}}})", text, nodes);
    };
    spent_ = 0;
    const JsonDocument filtered = JsonDocument::Parse(Post("/filter", args(names))).value();
    std::vector<std::string_view> passed;
    for (const Json name : filtered.root()["NodeNames"]) passed.push_back(name.Text());
    if (passed.size() > 1) Post("/prioritize", args(JsonWriter().Strings(passed).Take()));
    milliseconds_.push_back(spent_ * 1000);
    return std::string(passed.empty() ? "" : passed[0]);
  }

  void Bind(const kube::FakeObject& pod, const std::string& node) {
    Post("/bind", fmt::format(R"({{"PodName":"{}","PodNamespace":"{}","PodUID":"{}","Node":"{}"}})",
                              pod.name, pod.ns, pod.uid, node));
  }

  // Of the time in the two exchanges, without the caller's own JSON work.
  std::string TakeSummary() {
    const std::vector<double> times = std::exchange(milliseconds_, {});
    return fmt::format(R"({{"median_ms":{:.3f},"p99_ms":{:.3f}}})", Quantile(times, 0.5),
                       Quantile(times, 0.99));
  }

 private:
  std::string Post(const std::string& path, const std::string& body) {
    const Clock::time_point start = Clock::now();
    httplib::Result reply = client_.Post(path, body, "application/json");
    spent_ += SecondsSince(start);
    if (!reply || reply->status != 200) throw std::runtime_error(path + " failed");
    return std::move(reply->body);
  }

  httplib::Client client_;
  double spent_ = 0;
  std::vector<double> milliseconds_;
};

// Replaces the oldest pods, a deletion and a creation at a time, so each event changes a ledger.
std::jthread Churn(kube::FakeApi& api, int nodes) {
  const auto step = [&api, nodes, start = Clock::now(), oldest = 0]() mutable {
    for (; 2 * oldest < SecondsSince(start) * kEventsPerSecond; ++oldest) {
      api.Delete(kube::kPodsPath, MakePod(oldest, 0));
      api.Put(kube::kPodsPath,
              MakeResident(oldest + nodes * kPodsPerNode, (oldest + nodes / 2) % nodes));
    }
  };
  return Periodically(std::chrono::milliseconds(4), step);
}

}  // namespace

void ServeEcho(int port) {
  const auto echo = [](const HttpRequest& http) {
    if (http.method == "GET") return HttpReply{.body = "ok"};
    const extender::NodesRequest request = extender::DecodeNodesRequest(http.body).value();
    if (http.path == "/prioritize") {
      return HttpReply{.body =
                           extender::EncodeScores(request, std::vector<int>(request.names.size()))};
    }
    extender::Filtered all{.passed = std::vector<std::size_t>(request.names.size())};
    std::iota(all.passed.begin(), all.passed.end(), 0);
    return HttpReply{.body = extender::EncodeFiltered(request, all)};
  };
  if (!StartDaemon({})) return;
  const auto server = HttpServer::Start(
      extender::VerbServerOptions(fmt::format("127.0.0.1:{}", port), {}).value(), echo);
  WaitForTermination();
}

void MeasureVerbs(const std::string& extender, const std::string& folder, int nodes) {
  const int echo_port = FreePort();
  const Process echo_process({"/proc/self/exe", "echo", std::to_string(echo_port)},
                             folder + "/echo.log");
  kube::FakeApi api;
  std::vector<std::string> names;
  for (int node = 0; node < nodes; ++node) {
    api.Put(kube::kNodesPath, MakeNode(node));
    api.Put(std::string(kube::kNodeBerthsPath), MakeReport(node));
    names.push_back(NodeName(node));
  }
  for (int pod = 0; pod < nodes * kPodsPerNode; ++pod) {
    api.Put(kube::kPodsPath, MakeResident(pod, pod % nodes));
  }
  const kube::FakeApiServer server(api, folder);
  const int port = FreePort();
  const RunningExtender berth(extender, server.kubeconfig(), folder + "/verbs.yaml", port,
                              folder + "/extender.log");
  const double start_cpu = berth.process.CpuSeconds();
  Await("the echo", [&] { return !Get(echo_port, "/").empty(); });

  const std::jthread churn = Churn(api, nodes);
  Caller to_berth(port);
  Caller to_echo(echo_port);
  int next_pod = 1'000'000;
  int total_bound = 0;
  // The scheduler passes `count` nodes, and goes on from there for the next pod.
  const auto compare = [&](std::string_view kind, int count) {
    int bound = 0;
    for (int round = 0; round < kRounds; ++round, ++next_pod) {
      const auto sample = std::span(names).subspan(round * count % nodes, count);
      const std::string candidates = JsonWriter().Strings(sample).Take();
      const kube::FakeObject pod = MakePodOfKind(kind, next_pod);
      api.Put(kube::kPodsPath, pod);
      to_echo.Schedule(pod, candidates);
      if (const std::string node = to_berth.Schedule(pod, candidates); !node.empty()) {
        to_berth.Bind(pod, node);
        ++bound;
      }
    }
    for (int pod = next_pod - kRounds; pod < next_pod; ++pod)
      api.Delete(kube::kPodsPath, MakePod(pod, 0));
    if (bound < kRounds * 0.9) throw std::runtime_error("filter refused too many pods");
    total_bound += bound;
    return fmt::format(R"({{"kind":"{}","candidates":{},"berth":{},"echo":{}}})", kind, count,
                       to_berth.TakeSummary(), to_echo.TakeSummary());
  };
  const std::string plain = compare("bare", nodes);
  const std::string with_preference = compare("soft_spread", nodes);
  std::vector<std::string> kinds = {plain, with_preference};
  if (nodes >= kLargestCluster) {
    for (const std::string_view kind : kPodKinds) {
      kinds.push_back(compare(kind, kSample));
      if (kind != "bare" && kind != "soft_spread") kinds.push_back(compare(kind, nodes));
    }
  }
  if (berth.Metric(R"(berth_binds_total{outcome="bound"})") < total_bound * 0.98) {
    throw std::runtime_error("the extender did not bind the pods that it passed");
  }
  fmt::print(R"({{"part":"verbs","nodes":{},"pod_bytes":{},"ready_s":{:.2f},"ready_cpu_s":{:.2f},)"
             R"("peak_mib":{:.1f},"shortlist":{},"no_shortlist":{},"kinds":[{}]}})"
             "\n",
             nodes, MakeResident(0, 0).ToJson().size(), berth.seconds_to_ready, start_cpu,
             berth.process.PeakResidentMib(), plain, with_preference, Join(kinds, ","));
}

}  // namespace berth::bench
