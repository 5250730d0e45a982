#include "tests/extender/fixture.h"

#include "support/log.h"
#include "support/periodic.h"

namespace berth::extender {

using namespace std::chrono_literals;

kube::FakeObject NumaPod(const std::string& name, int cpus, const std::string& limits) {
  return {.name = name,
          .ns = "ns",
          .uid = "uid-" + name,
          .spec = fmt::format(R"("containers":[{{"name":"c","resources":{{"limits":)"
                              R"({{"cpu":"{}","berth.dev/numa":"1"{}}}}}}}])",
                              cpus, limits)};
}

kube::FakeObject On(const std::string& node, kube::FakeObject pod) {
  pod.node = node;
  return pod;
}

kube::FakeObject WithSpec(kube::FakeObject object, const std::string& members) {
  object.spec += (object.spec.empty() ? "" : ",") + members;
  return object;
}

kube::FakeObject WithPriority(int priority, const kube::FakeObject& pod) {
  return WithSpec(pod, fmt::format(R"("priority":{})", priority));
}

kube::FakeObject NodeNamed(const std::string& name) {
  return {.name = name,
          .uid = "uid-" + name,
          .status = R"("allocatable":{"cpu":"1000","berth.dev/numa":"1k","berth.dev/disk":"1k",)"
                    R"("berth.dev/disk-space":"1Ti","berth.dev/disk-iops":"1M"})"};
}

kube::FakeObject ReportOf(const std::string& node, const std::vector<int>& cpus,
                          const std::string& more) {
  std::string numa;
  for (std::size_t id = 0; id < cpus.size(); ++id) {
    numa += fmt::format(R"({}{{"id":{},"resources":{{"cpu":{{"physical":"{}"}}}}}})",
                        id == 0 ? "" : ",", id, cpus[id]);
  }
  const std::string disk = R"("resources":{"berth.dev/disk":{"physical":"8"},)"
                           R"("berth.dev/disk-space":{"physical":"10Gi"},)"
                           R"("berth.dev/disk-iops":{"physical":"1k"}})";
  return {
      .name = node,
      .metadata = fmt::format(R"("ownerReferences":[{{"kind":"Node","uid":"uid-{}"}}])", node),
      .status = fmt::format(R"("numaNodes":[{0}],"disks":[{{"id":"a",{1}}},{{"id":"b",{1}}}]{2})",
                            numa, disk, more)};
}

ExtenderTest::ExtenderTest()
    : timing_{.watch = {.min_backoff = 2ms, .max_backoff = 8ms},
              .bind = {.step_timeout = 20s, .pause = 1h, .overdue = 1h},
              .wake_interval = 2ms,
              .steer_interval = 2ms,
              .scan_interval = 2ms,
              .backoff = {2ms, 8ms},
              .eviction_backoff = {1h, 1h}} {
  ConfigureLog(LogLevel::kError, LogFormat::kText);
}

void ExtenderTest::AddNode(const std::string& name, const std::vector<int>& cpus) {
  api_.Put(kube::kNodesPath, NodeNamed(name));
  api_.Put(kReportsPath, ReportOf(name, cpus));
}

kube::FakeObject ExtenderTest::Create(const kube::FakeObject& pod) {
  api_.Put(kube::kPodsPath, pod);
  return pod;
}

void ExtenderTest::Start() {
  extender_.reset();
  extender_ = std::make_unique<Extender>(api_, config_, timing_, lease_, scheduler_);
  ASSERT_TRUE(Eventually([&] {
    return extender_->Ready().ok() && api_.OpenWatches() == 5 + config_.policy.preemption +
                                                                !config_.policy.shortlist +
                                                                config_.ChargesSlots();
  }));
}

HttpReply ExtenderTest::Post(const std::string& path, const std::string& body) {
  return extender_->Handle({.method = "POST", .path = path, .body = body});
}

std::string ExtenderTest::ArgsOf(const kube::FakeObject& pod, const Names& nodes) {
  return fmt::format(R"({{"Pod":{},"Nodes":null,"NodeNames":{}}})", pod.ToJson(),
                     JsonWriter().Strings(nodes).Take());
}

ExtenderTest::Answer ExtenderTest::Filter(const kube::FakeObject& pod, const Names& nodes) {
  const JsonDocument reply = JsonDocument::Parse(Post("/filter", ArgsOf(pod, nodes)).body).value();
  Answer answer{.error = reply.root()["Error"].String()};
  for (const Json name : reply.root()["NodeNames"]) answer.passed.push_back(name.String());
  reply.root()["FailedAndUnresolvableNodes"].ForEachMember(
      [&](std::string_view name, Json why) { answer.refused[std::string(name)] = why.Text(); });
  return answer;
}

std::string ExtenderTest::Bind(const kube::FakeObject& pod, const std::string& node) {
  const HttpReply reply = Post(
      "/bind", fmt::format(R"({{"PodName":"{}","PodNamespace":"{}","PodUID":"{}","Node":"{}"}})",
                           pod.name, pod.ns, pod.uid, node));
  return JsonDocument::Parse(reply.body).value().root()["Error"].String();
}

void ExtenderTest::Intercept(const std::string& part, const absl::StatusOr<kube::ApiReply>& reply,
                             bool lands) {
  api_.SetFault(
      [=, this](const kube::ApiRequest& request) -> std::optional<absl::StatusOr<kube::ApiReply>> {
        if (request.path.find(part) == std::string::npos) return std::nullopt;
        if (lands) api_.Serve(request).IgnoreError();
        return reply;
      });
}

void ExtenderTest::Hang(const std::string& part) {
  api_.SetFault(
      [part](const kube::ApiRequest& request) -> std::optional<absl::StatusOr<kube::ApiReply>> {
        if (request.path.find(part) == std::string::npos) return std::nullopt;
        SleepFor(1h, request.stop);
        return absl::StatusOr<kube::ApiReply>(absl::UnknownError("timed out"));
      });
}

double ExtenderTest::Metric(const std::string& series) {
  const std::string text = extender_->metrics().Render();
  const std::size_t found = text.find("\n" + series + " ");
  return found == std::string::npos ? -1 : std::stod(text.substr(found + series.size() + 2));
}

}  // namespace berth::extender
