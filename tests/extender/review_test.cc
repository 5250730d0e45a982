#include "extender/webhook/review.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "absl/strings/escaping.h"
#include "core/text.h"
#include "support/yaml.h"

namespace berth::webhook {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string AsJsonText(Json value) {
  if (value.IsText()) return JsonWriter().String(value.Text()).Take();
  if (!value.IsObject() && !value.IsArray()) return value.String();
  std::vector<std::string> parts;
  for (const Json item : value) parts.push_back(AsJsonText(item));
  value.ForEachMember([&](std::string_view key, Json member) {
    parts.push_back(fmt::format("\"{}\":{}", key, AsJsonText(member)));
  });
  return value.IsArray() ? "[" + Join(parts, ",") + "]" : "{" + Join(parts, ",") + "}";
}

// `request` has members of the request, and `pod` those of the pod, both in YAML.
std::string ReviewOf(const std::string& pod, const std::string& request = "namespace: shop") {
  const auto documents =
      ParseDocuments(fmt::format("{{kind: AdmissionReview, request: {{uid: u, operation: CREATE, "
                                 "kind: {{kind: Pod}}, {}, object: {{{}}}}}}}",
                                 request, pod));
  return AsJsonText(documents.value().at(0).root());
}

// One line for each operation of the patch and each warning, or the reason for the denial.
std::string Outcome(const std::string& review, const std::string& scheduler = "berth",
                    bool lends = true) {
  const JsonDocument reply =
      JsonDocument::Parse(ReviewPod(review, {scheduler, lends}).value().reply).value();
  const Json response = reply.root()["response"];
  EXPECT_EQ(response["uid"].Text(), "u");
  if (response["allowed"].Bool() != true)
    return "denied: " + response["status"]["message"].String();
  std::string patch = "[]";
  if (response["patch"].IsText()) absl::Base64Unescape(response["patch"].String(), &patch);
  const JsonDocument operations = JsonDocument::Parse(patch).value();
  std::string lines;
  for (const Json each : operations.root())
    lines +=
        fmt::format("{} {} {}\n", each["op"].Text(), each["path"].Text(), each["value"].Text());
  for (const Json warning : response["warnings"]) lines += "warning: " + warning.String() + "\n";
  return lines;
}

std::string WithScratch(const std::string& names, const std::string& spec) {
  return Outcome(ReviewOf(fmt::format(
                     "metadata: {{annotations: {{berth.dev/scratch-volumes: '{}'}}}}, spec: {{{}}}",
                     names, spec)),
                 "");
}

TEST(Review, SendsAPodToBerthUnlessItIsExempt) {
  const std::string sent = "add /spec/schedulerName berth\n";
  EXPECT_EQ(Outcome(ReviewOf("spec: {}")), sent);
  EXPECT_EQ(Outcome(ReviewOf("spec: {schedulerName: default-scheduler}")), sent);
  EXPECT_EQ(Outcome(ReviewOf("spec: {schedulerName: volcano}")), "");
  EXPECT_EQ(Outcome(ReviewOf("spec: {}"), ""), "");
  EXPECT_EQ(Outcome(ReviewOf("spec: {}", "namespace: kube-system")), "");
  EXPECT_EQ(Outcome(ReviewOf("spec: {}", "subResource: binding")), "");
  EXPECT_EQ(Outcome(ReviewOf("metadata: {annotations: {kubernetes.io/config.mirror: x}}")), "");
}

std::string AsSpare(const std::string& spec, bool lends = true) {
  return Outcome(ReviewOf("metadata: {labels: {berth.dev/spare: 'true'}}, spec: {" + spec + "}"),
                 "", lends);
}

TEST(Review, TurnsTheRequestsOfALabelledPodIntoSpareOnes) {
  const std::string spec = "containers: [{resources: {requests: {cpu: 1.5, memory: 1Gi}}}]";
  EXPECT_EQ(AsSpare(spec),
            "remove /spec/containers/0/resources/requests/cpu \n"
            "remove /spec/containers/0/resources/requests/memory \n"
            "add /spec/containers/0/resources/limits \n"
            "add /spec/containers/0/resources/limits/berth.dev~1spare-cpu 1500\n"
            "add /spec/containers/0/resources/limits/berth.dev~1spare-memory 1Gi\n"
            "add /spec/containers/0/resources/requests/berth.dev~1spare-cpu 1500\n"
            "add /spec/containers/0/resources/requests/berth.dev~1spare-memory 1Gi\n");
  EXPECT_EQ(AsSpare(spec, /*lends=*/false), "");
  EXPECT_EQ(Outcome(ReviewOf("spec: {" + spec + "}"), ""), "");
}

TEST(Review, ConvertsEveryFormOfRequestOnlyOnce) {
  const std::string converted = "berth.dev/spare-cpu: 100, berth.dev/spare-memory: 1Gi";
  EXPECT_EQ(AsSpare("containers: [{resources: {limits: {" + converted + "}}}]"), "");
  EXPECT_EQ(AsSpare("containers: [{resources: {limits: {cpu: 2, " + converted + "}}}]"),
            "remove /spec/containers/0/resources/limits/cpu \n");
  const std::pair<const char*, const char*> rows[] = {
      {"containers: [{resources: {limits: {cpu: 1m, memory: 1Gi}}}]", "spare-cpu 10\n"},
      {"resources: {requests: {cpu: 4, memory: 1Gi}}, containers: [{}, {resources: {limits: {cpu: "
       "1}}}]",
       "containers/0/resources/limits/berth.dev~1spare-cpu 3k\n"},
      {"containers: [{resources: {limits: {cpu: 1, memory: 1Gi}}}], initContainers: [{resources: "
       "{limits: {cpu: 2}}}]",
       "initContainers/0/resources/limits/berth.dev~1spare-cpu 2k\n"},
      {"containers: [{resources: {requests: {cpu: 1, memory: 1Gi}, limits: {memory: 2Gi}}}]",
       "warning: Berth caps a spare pod at its memory request"},
      {"containers: [{resources: {requests: {cpu: 1}}}]", "give it a memory request"},
      {"containers: [{resources: {requests: {cpu: lots}}}]", "denied: berth.dev/spare: cpu"}};
  for (const auto& [spec, outcome] : rows) EXPECT_THAT(AsSpare(spec), HasSubstr(outcome)) << spec;
}

TEST(Review, ASparePodCanHaveScratchVolumesToo) {
  const std::string outcome = Outcome(ReviewOf(R"(
      metadata: {labels: {berth.dev/spare: 'true'}, annotations: {berth.dev/scratch-volumes: a}},
      spec: {volumes: [{name: a, emptyDir: {}}], containers: [
        {resources: {requests: {cpu: 1, memory: 1Gi}}, volumeMounts: [{name: a, mountPath: /a}]}]})"));
  const std::string made = "add /spec/containers/0/resources/limits \n";
  EXPECT_EQ(outcome.find(made), outcome.rfind(made));
  EXPECT_THAT(outcome, testing::AllOf(HasSubstr("limits/berth.dev~1disk 1"),
                                      HasSubstr("limits/berth.dev~1spare-cpu")));
}

TEST(Review, RefusesABodyThatIsNoReview) {
  for (const std::string& body :
       {std::string(), std::string("{}"), std::string(R"({"kind":"AdmissionReview"})"),
        std::string(100'000, '[')}) {
    EXPECT_FALSE(ReviewPod(body, {"berth"}).ok()) << body.substr(0, 30);
  }
}

TEST(Review, MovesEveryMountOfAnEmptyDirToAScratchFolder) {
  EXPECT_EQ(WithScratch("a, b", R"(
      volumes: [{name: a, emptyDir: {sizeLimit: 1Gi}}, {name: b, emptyDir: {sizeLimit: 2Gi}}],
      containers: [
        {name: idle},
        {name: app, resources: {limits: {cpu: 1}, requests: {cpu: 1}}, volumeMounts: [
          {name: b, mountPath: /b/}, {name: config, mountPath: /c}, {name: a, mountPath: a, readOnly: true}]}])"),
            "remove /spec/containers/1/volumeMounts/2 \n"
            "remove /spec/containers/1/volumeMounts/0 \n"
            "add /spec/containers/1/resources/limits/berth.dev~1disk 2\n"
            "add /spec/containers/1/resources/limits/berth.dev~1disk-space 4Gi\n"
            "add /spec/containers/1/resources/requests/berth.dev~1disk 2\n"
            "add /spec/containers/1/resources/requests/berth.dev~1disk-space 4Gi\n"
            "add /metadata/annotations/berth.dev~1scratch-mounts "
            R"({"app":[{"disk":0,"path":"/a","readOnly":true},{"disk":1,"path":"/b"}]})"
            "\n");
}

TEST(Review, AnAppContainerKeepsTheDisksOfAnInitContainer) {
  const std::string outcome =
      WithScratch("a", R"(volumes: [{name: a, emptyDir: {}}], containers: [{name: app}],
      initContainers: [{name: fetch, volumeMounts: [{name: a, mountPath: /a}]}])");
  EXPECT_THAT(outcome, HasSubstr("add /spec/containers/0/resources/limits/berth.dev~1disk 1\n"));
  EXPECT_THAT(outcome, HasSubstr(R"({"app":[],"fetch":[{"disk":0,"path":"/a"}]})"));
  EXPECT_THAT(outcome, Not(HasSubstr("disk-space")));
}

TEST(Review, ASecondCallChangesOnlyWhatWasInjectedSince) {
  const auto again = [](const std::string& injected) {
    return Outcome(ReviewOf(R"(metadata: {annotations: {berth.dev/scratch-volumes: a,
        berth.dev/scratch-mounts: '{"app":[{"disk":0,"path":"/a"}]}'}},
      spec: {schedulerName: berth, volumes: [{name: a, emptyDir: {}}], containers: [
        {name: app, resources: {limits: {berth.dev/disk: 1}}})" +
                            injected + "]}"));
  };
  EXPECT_EQ(again(""), "");
  const std::string outcome = again(", {name: logs, volumeMounts: [{name: a, mountPath: /l}]}");
  EXPECT_THAT(outcome,
              HasSubstr(R"({"app":[{"disk":0,"path":"/a"}],"logs":[{"disk":0,"path":"/l"}]})"));
  EXPECT_THAT(outcome, Not(HasSubstr("/containers/0")));
}

TEST(Review, ReservesNoSpaceThatWouldEvictAVolumeWithoutALimit) {
  const std::string outcome = WithScratch("a,b", R"(
      volumes: [{name: a, emptyDir: {sizeLimit: 1Gi}}, {name: b, emptyDir: {}}],
      containers: [{name: app, volumeMounts: [{name: a, mountPath: /a}]}])");
  EXPECT_THAT(outcome, HasSubstr("warning: Berth reserves no scratch space"));
  EXPECT_THAT(outcome, Not(HasSubstr("~1disk-space")));
}

TEST(Review, DropsNoChosenPathAndNoReservationInSilence) {
  const auto outcome = [](const std::string& annotations, const std::string& limits,
                          int containers) {
    const std::vector<std::string> same(
        containers, "{name: app, volumeMounts: [{name: a, mountPath: /a}], resources: {limits: {" +
                        limits + "}}}");
    return Outcome(
        ReviewOf(fmt::format("metadata: {{annotations: {{berth.dev/scratch-volumes: a, {}}}}}, "
                             "spec: {{containers: [{}], "
                             "volumes: [{{name: a, emptyDir: {{}}}}, {{name: data, "
                             "persistentVolumeClaim: {{claimName: d}}}}]}}",
                             annotations, Join(same, ","))));
  };
  EXPECT_THAT(outcome("berth.dev/scratch-paths: /b", "berth.dev/disk: 1", 1),
              HasSubstr("cannot have berth.dev/scratch-paths too"));
  EXPECT_THAT(outcome("", "berth.dev/disk: 1024", 5), HasSubstr("more than the limit of 4096"));
  EXPECT_THAT(outcome("", "berth.dev/disk-iops: 100", 1),
              HasSubstr("name those in berth.dev/volumes"));
  EXPECT_THAT(outcome("berth.dev/volumes: data", "berth.dev/disk-iops: 100", 1),
              Not(HasSubstr("warning")));
}

TEST(Review, DeniesWhatItCannotHonourAndSaysWhy) {
  const auto outcome = [](const std::string& names, const std::string& volume,
                          const std::string& mount) {
    return WithScratch(names, fmt::format("volumes: [{{name: a, {}}}], containers: [{{name: app, "
                                          "volumeMounts: [{{name: a, {}}}]}}]",
                                          volume, mount));
  };
  const std::string plain = "emptyDir: {}";
  std::string many = "a";
  for (int i = 0; i < 64; ++i) many += fmt::format(",v{}", i);
  const std::pair<std::string, const char*> cases[] = {
      {outcome("b", plain, "mountPath: /a"), "\"b\": the pod has no such volume"},
      {outcome("a,a", plain, "mountPath: /a"), "named twice"},
      {outcome(many, plain, "mountPath: /a"), "limit of 64 volumes"},
      {outcome("a", "hostPath: {path: /}", "mountPath: /a"), "not an emptyDir"},
      {outcome("a", "emptyDir: {medium: Memory}", "mountPath: /a"), "its medium is \"Memory\""},
      {outcome("a", "emptyDir: {sizeLimit: lots}", "mountPath: /a"), "sizeLimit"},
      {outcome("a", plain, "mountPath: /a, subPath: x"), "has a subPath"},
      {outcome("a", plain, "mountPath: /a/.."), "is the container's root"},
  };
  for (const auto& [actual, cause] : cases) {
    EXPECT_THAT(actual, testing::StartsWith("denied: berth.dev/scratch-volumes: "));
    EXPECT_THAT(actual, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace berth::webhook
