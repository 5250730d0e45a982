#include <fmt/core.h>

#include "tests/bench/benchmarks.h"

namespace berth::bench {
namespace {

constexpr int kDecoys = 30;
constexpr int kRefusedPods = 3000;
constexpr int kTries = 5;
// Of each run of this many refused pods, the first two come to fit in the end.
constexpr int kStride = kRefusedPods / kTries;

double Between(Clock::time_point from, Clock::time_point to) {
  return std::chrono::duration<double>(to - from).count();
}

void PrintWait(std::string_view what, double seconds) {
  fmt::print(R"({{"part":"wait","case":"{}","seconds":{:.3f}}})"
             "\n",
             what, seconds);
}

// From its creation to its binding.
double TimeToBind(Cluster& cluster, const Progress& progress, const kube::FakeObject& pod) {
  const Clock::time_point start = Clock::now();
  cluster.CreatePod(pod);
  return Between(start, progress.AwaitBound(pod.name).bound_at);
}

kube::FakeObject Needle(int number) { return MakePod(number, kNeedleCores * 1000); }

// A small pod that wants a disk of a class that is named after it.
kube::FakeObject OfItsOwnClass(int number) {
  kube::FakeObject pod = MakePod(number, 1000);
  pod.metadata = fmt::format(R"("annotations":{{"berth.dev/disk-class":"{}"}})", pod.name);
  return pod;
}

// Each decoy has two NUMA nodes, and can be given one as large as that of node 0.
void ForEachDecoy(const std::function<void(int node)>& change) {
  InParallel(1, kDecoys + 1, [&](int decoy) { change(decoy * 30); });
}

void PatchDecoys(Cluster& cluster, const std::string& patch) {
  ForEachDecoy([&](int node) { cluster.Write("PATCH", kube::NodePath(NodeName(node)), patch); });
}

// The API server refuses every Binding while the namespace has the label `refuse`.
void InstallBindingFault(Cluster& cluster) {
  const std::string group = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic";
  cluster.Write("POST", group + "ies",
                R"({"metadata":{"name":"refuse"},"spec":{"matchConstraints":{"resourceRules":[)"
                R"({"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE"],)"
                R"("resources":["pods/binding"]}],"namespaceSelector":{"matchLabels":)"
                R"({"refuse":"yes"}}},"validations":[{"expression":"false"}]}})");
  cluster.Write("POST", group + "ybindings",
                R"({"metadata":{"name":"refuse"},"spec":{"policyName":"refuse",)"
                R"("validationActions":["Deny"]}})");
}

void RemoveBindingFault(Cluster& cluster) {
  const std::string group = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic";
  for (const char* kind : {"ybindings", "ies"}) cluster.Write("DELETE", group + kind);
}

void RefuseBindings(Cluster& cluster, bool refuse) {
  cluster.Write(
      "PATCH", "/api/v1/namespaces/default",
      fmt::format(R"({{"metadata":{{"labels":{{"refuse":"{}"}}}}}})", refuse ? "yes" : "no"));
}

// One pod every 200 ms, whether or not the previous one is bound.
void Probe(Cluster& cluster, const Progress& progress, int first, std::string_view what) {
  std::vector<std::pair<std::string, Clock::time_point>> created;
  for (int number = first; number < first + 100; ++number) {
    const kube::FakeObject pod = MakePod(number, 1000);
    created.emplace_back(pod.name, Clock::now());
    cluster.CreatePod(pod);
    std::this_thread::sleep_until(created.back().second + std::chrono::milliseconds(200));
  }
  for (const auto& [name, at] : created)
    PrintWait(what, Between(at, progress.AwaitBound(name).bound_at));
}

}  // namespace

void MeasureNeedles(Cluster& cluster) {
  const auto extender = cluster.StartExtender("berth-default");
  const Process process = cluster.StartScheduler("berth-default");
  const Progress progress(cluster.api());
  int number = 0;
  TimeToBind(cluster, progress, MakePod(number++, 1000));  // This waits for the scheduler to start.
  cluster.DeletePods();
  const auto measure = [&](std::string_view rule, const std::string& spec) {
    for (int attempt = 0; attempt < kTries; ++attempt) {
      kube::FakeObject pod = Needle(number++);
      pod.spec += spec;
      const double seconds = TimeToBind(cluster, progress, pod);
      if (progress.Find(pod.name).node != NodeName(0))
        throw std::runtime_error("a rule was broken");
      fmt::print(R"({{"part":"needle","rule":"{}","seconds":{:.3f}}})"
                 "\n",
                 rule, seconds);
      cluster.DeletePod(pod.name);
    }
  };
  measure("none", "");

  PatchDecoys(cluster, R"({"metadata":{"labels":{"decoy":"yes"}},)"
                       R"("spec":{"taints":[{"key":"decoy","effect":"NoSchedule"}]}})");
  ForEachDecoy([&](int node) { cluster.PutReport(MakeReport(node, /*lopsided=*/true)); });
  measure("taints", "");
  PatchDecoys(cluster, R"({"spec":{"taints":null}})");
  measure(
      "selector",
      R"(,"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":)"
      R"({"nodeSelectorTerms":[{"matchExpressions":[{"key":"decoy","operator":"DoesNotExist"}]}]}}})");
  ForEachDecoy([&](int node) {
    cluster.CreatePod({.name = fmt::format("rival-{}", node),
                       .metadata = R"("labels":{"app":"rival"})",
                       .spec = fmt::format(R"("nodeName":"{}","containers":)"
                                           R"([{{"name":"app","image":"app"}}])",
                                           NodeName(node))});
  });
  measure(
      "anti-affinity",
      R"(,"affinity":{"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":)"
      R"([{"topologyKey":"kubernetes.io/hostname","labelSelector":{"matchLabels":{"app":"rival"}}}]}})");
  ForEachDecoy([&](int node) { cluster.PutReport(MakeReport(node)); });
  cluster.DeletePods();
}

void MeasureBacklog(Cluster& cluster) {
  InstallBindingFault(cluster);
  {
    const auto extender = cluster.StartExtender("berth-default");
    const Process process = cluster.StartScheduler("berth-default");
    const Progress progress(cluster.api());
    // This pod takes the only large NUMA node. A few of the refused pods would fit there.
    std::string holder = Needle(9000).name;
    TimeToBind(cluster, progress, Needle(9000));
    std::vector<std::string> hopeful(kTries);
    for (int at = 0; at < kTries; ++at) hopeful[at] = Needle(at * kStride).name;
    InParallel(0, kRefusedPods, [&](int pod) {
      cluster.CreatePod(pod % kStride == 0   ? Needle(pod)
                        : pod % kStride == 1 ? OfItsOwnClass(pod)
                                             : MakePod(pod, 41'000 + pod));
    });
    Await("the refusals", [&] { return progress.answered() > kRefusedPods; });
    Probe(cluster, progress, 10'000, "behind_new");
    // Longer than the scheduler's longest back-off.
    std::this_thread::sleep_for(std::chrono::seconds(65));
    Probe(cluster, progress, 11'000, "behind_quiet");

    // Deleting a pod makes the scheduler queue all the refused ones.
    while (!hopeful.empty()) {
      const Clock::time_point start = Clock::now();
      cluster.DeletePod(holder);
      const auto find = [&] {
        return std::ranges::find_if(hopeful,
                                    [&](auto& name) { return !progress.Find(name).node.empty(); });
      };
      Await("a pod that has come to fit", [&] { return find() != hopeful.end(); });
      holder = *find();
      PrintWait("once_it_fits", Between(start, progress.Find(holder).bound_at));
      std::erase(hopeful, holder);
    }
    for (int pod = 1; pod < kRefusedPods; pod += kStride) {
      const std::string name = OfItsOwnClass(pod).name;
      RefuseBindings(cluster, true);
      kube::FakeObject report = MakeReport(pod);
      report.status.replace(report.status.find("nvme"), 4, name);
      cluster.PutReport(report);
      Await("a failed bind", [&] { return progress.Find(name).failed_at.has_value(); });
      RefuseBindings(cluster, false);
      const Progress::Pod bound = progress.AwaitBound(name);
      PrintWait("failed_bind",
                Between(bound.failed_at.value_or(Clock::time_point()), bound.bound_at));
      cluster.PutReport(MakeReport(pod));
    }
  }
  RemoveBindingFault(cluster);
  cluster.DeletePods();
}

}  // namespace berth::bench
