// A test fixture with a cache of 300 nodes, whose clock the tests advance. It plays the watches and
// the scheduler.
#pragma once

#include "extender/cache/cache.h"
#include "tests/extender/fixture.h"

namespace berth::extender {

// The nodes are n0 to n299. Each has one NUMA node of 4 CPUs, and is in the zone "a".
class LargeClusterTest : public testing::Test {
 protected:
  static constexpr int kNodes = 300;

  LargeClusterTest() {
    config_.stale_after = std::chrono::hours(1000);
    Restart();
  }
  void Restart(bool tries_all_nodes = false) {
    cache_ = std::make_unique<Cache>(config_, clock_.source(), tries_all_nodes);
    cache_->NoteBudgetsListed();
    for (int node = 0; node < kNodes; ++node) {
      PutNode(node);
      SetCpus(node, 4);
    }
  }
  static std::string Name(int node) { return fmt::format("n{}", node); }
  static Names Range(int from, int to) {
    Names names;
    for (int node = from; node < to; ++node) names.push_back(Name(node));
    return names;
  }
  static JsonDocument Parse(const kube::FakeObject& object) {
    return JsonDocument::Parse(object.ToJson()).value();
  }

  void PutNode(int node, const std::string& zone = "a", const std::string& spec = "") {
    kube::FakeObject object = WithSpec(NodeNamed(Name(node)), spec);
    object.metadata = fmt::format(
        R"("labels":{{"kubernetes.io/hostname":"{}","topology.kubernetes.io/zone":"{}"}})",
        Name(node), zone);
    cache_->PutNode(kube::DecodeNode(Parse(object).root()).value());
  }
  void SetCpus(int node, int cpus) {
    cache_->PutReport(kube::DecodeNodeBerth(Parse(ReportOf(Name(node), {cpus})).root()).value(),
                      {});
  }

  // The pod has the label `app`, with its name up to the first dash.
  static kube::FakeObject Pod(const std::string& name, int cpus, const std::string& spec = "") {
    kube::FakeObject pod = NumaPod(name, cpus);
    pod.metadata = fmt::format(R"("labels":{{"app":"{}"}})", name.substr(0, name.find('-')));
    return spec.empty() ? pod : WithSpec(pod, spec);
  }
  // A term that selects the pods of `app`. `more` are further JSON members, with a leading comma.
  static std::string Term(const std::string& app, const std::string& key = "kubernetes.io/hostname",
                          const std::string& more = "") {
    return fmt::format(
        R"({{"labelSelector":{{"matchLabels":{{"app":"{}"}}}},"topologyKey":"{}"{}}})", app, key,
        more);
  }
  void Run(const kube::FakeObject& pod, const std::string& node) {
    cache_->PutPod(kube::DecodePod(Parse(On(node, pod)).root()));
  }
  void Delete(const kube::FakeObject& pod, const std::string& node) {
    cache_->RemovePod(kube::DecodePod(Parse(On(node, pod)).root()));
  }
  static kube::FakeObject Nominated(kube::FakeObject pod, const std::string& node) {
    pod.status = fmt::format(R"("nominatedNodeName":"{}")", node);
    return pod;
  }

  // The watch shows the pod as unschedulable.
  void Show(const kube::FakeObject& object) {
    const JsonDocument json = Parse(object);
    const kube::Pod pod = kube::DecodePod(json.root());
    cache_->PutPod(pod);
    cache_->PutUnschedulablePod(pod, kube::DecodeSchedulingNeeds(json.root()), {});
  }
  // Returns the nodes that filter passes.
  Names Filter(const kube::FakeObject& pod, const Names& sample = Range(0, 100)) {
    const JsonDocument json = Parse(pod);
    const std::vector<std::string_view> names(sample.begin(), sample.end());
    const Filtered filtered =
        cache_
            ->Filter(kube::DecodePod(json.root()), kube::DecodeSchedulingNeeds(json.root()), names)
            .value();
    Names passed;
    for (const std::size_t at : filtered.passed) passed.push_back(sample[at]);
    return passed;
  }
  // Lets time pass, and returns the node on which the pod is then to be tried, if any.
  std::string SteeredTo(const kube::FakeObject& pod, Clock::duration after = {}) {
    clock_.Advance(after);
    cache_->Expire();
    cache_->PlanRoom();
    cache_->SteerPods();
    const std::optional<Trial> trial = cache_->FindTrial(pod.uid);
    return trial && trial->nominate ? trial->node : "";
  }
  // The scheduler tries the pod on a sample. Returns the node that filter passes, or else the one
  // that the pod is steered to.
  std::string Schedule(const kube::FakeObject& pod, const Names& sample = Range(0, 100)) {
    const Names passed = Filter(pod, sample);
    if (!passed.empty()) return passed.front();
    Show(pod);
    return SteeredTo(pod);
  }

  Config config_;
  FakeClock clock_;
  std::unique_ptr<Cache> cache_;
};

}  // namespace berth::extender
