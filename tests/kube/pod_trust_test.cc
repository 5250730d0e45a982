// What a pod says about itself: the warnings that it earns, and the bounds on what it can cause.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/text.h"
#include "kube/objects/pod.h"
#include "support/yaml.h"

namespace berth::kube {
namespace {

using testing::HasSubstr;

Pod PodFrom(const std::string& yaml) {
  return DecodePod(ParseDocuments(yaml).value().at(0).root());
}

TEST(PodWarnings, AnUnknownAnnotationGetsTheLikelyFix) {
  const std::pair<const char*, const char*> rows[] = {
      {"berth.dev/numa-polcy", "did you mean berth.dev/numa-policy?"},
      {"berth.dev/volume", "did you mean berth.dev/volumes?"},
      {"berth.dev/diskClass", "did you mean berth.dev/disk-class?"},
      {"berth.dev/numa", "it is a resource, and belongs under a container's resources.limits"},
      {"berth.dev/disk-bandwith", "did you mean berth.dev/disk-bandwidth? That is a resource"},
      {"berth.dev/cordoned-disks", "it is an annotation of Nodes"},
      {"berth.dev/colour", "a pod can have numa-count, "}};
  for (const auto& [key, hint] : rows) {
    const Pod pod = PodFrom(fmt::format("metadata: {{annotations: {{{}: x}}}}", key));
    ASSERT_EQ(pod.warnings.size(), 1U) << key;
    EXPECT_EQ(pod.warnings[0].reason, "UnknownAnnotation");
    EXPECT_THAT(pod.warnings[0].message, HasSubstr(hint));
  }
  EXPECT_TRUE(
      PodFrom("metadata: {annotations: {a.io/numa: x, berth.dev/disk-class: x}}").warnings.empty());
}

TEST(PodWarnings, AreFewAndShort) {
  std::string keys;
  for (int i = 0; i < 50; ++i) keys += fmt::format("berth.dev/{}{}: x, ", i, std::string(900, 'a'));
  const Pod pod = PodFrom("metadata: {annotations: {" + keys + "}}");
  ASSERT_EQ(pod.warnings.size(), 3U);
  EXPECT_THAT(pod.warnings[2].message, HasSubstr("47 more"));
  EXPECT_LT(pod.warnings[2].message.size(), 400U);
}

TEST(PodWarnings, AContainerThatFinishesWhileThePodRunsShouldHoldNoSlots) {
  const std::pair<const char*, const char*> rows[] = {
      {"initContainers: [{{{0}}}], containers: [{{{0}}}]", "InitContainerHoldsSlots"},
      {"initContainers: [{{{0}, restartPolicy: Always}}], containers: [{{}}]", ""},
      {"initContainers: [{{}}], containers: [{{{0}}}], restartPolicy: Never", ""},
      {"containers: [{{{0}}}, {{}}]", ""},
      {"containers: [{{}}, {{{0}}}], restartPolicy: OnFailure", "ContainerMayFinishHoldingSlots"},
      {"containers: [{{{0}, restartPolicy: Never}}, {{}}]", "ContainerMayFinishHoldingSlots"},
      {"containers: [{{{0}, restartPolicy: Always}}, {{}}], restartPolicy: Never", ""}};
  for (const auto& [spec, expected] : rows) {
    for (const char* slot :
         {"resources: {limits: {berth.dev/numa: 1}}", "resources: {limits: {berth.dev/disk: 2}}"}) {
      std::string reasons;
      const Pod pod = PodFrom("spec: {" + fmt::format(fmt::runtime(spec), slot) + "}");
      for (const Pod::Warning& warning : pod.warnings) reasons += warning.reason;
      EXPECT_EQ(reasons, expected) << spec;
    }
  }
}

TEST(PodTrust, OnlyTheKubeletCanVouchForAMirrorPod) {
  const auto uid = [](const std::string& annotations, const std::string& status) {
    return PodFrom("{metadata: {uid: api, annotations: {" + annotations + "}}, status: {" + status +
                   "}}")
        .kubelet_uid;
  };
  const std::string started = "startTime: '2026-01-01T00:00:00Z'";
  const std::string hash = "kubernetes.io/config.hash: victim";
  EXPECT_EQ(uid(hash + ", kubernetes.io/config.mirror: victim", "phase: Pending"), "");
  EXPECT_EQ(uid(hash + ", kubernetes.io/config.mirror: victim", "phase: Failed"), "");
  EXPECT_EQ(uid(hash + ", kubernetes.io/config.mirror: own", started), "own");
  EXPECT_EQ(uid(hash, started), "api");
  EXPECT_EQ(uid("kubernetes.io/config.mirror: ../pod-victim", started), "");
}

TEST(PodTrust, AnAmountThatDoesNotParseDoesNotHideTheOthers) {
  const Pod pod = PodFrom(
      "spec: {containers: [{resources: {limits: {a.io/x: 99E, berth.dev/numa: 1, "
      "berth.dev/disk-iops: 50}}}]}");
  EXPECT_THAT(pod.demand.problem, HasSubstr("a.io/x"));
  EXPECT_EQ(pod.demand.requests, (Amounts{{kNuma, 1}, {kDiskIops, 50}}));
}

TEST(PodTrust, WhatOnePodMakesBerthKeepIsBounded) {
  std::string limits;
  std::string volumes;
  for (int i = 0; i < 300; ++i) {
    limits += fmt::format("a.io/r{}: 1, ", i);
    volumes += "v,";
  }
  const Pod many = PodFrom("spec: {containers: [{resources: {limits: {" + limits + "cpu: 1}}}]}");
  EXPECT_THAT(many.demand.problem, HasSubstr("limit of 128 resources"));
  EXPECT_EQ(std::distance(many.demand.requests.begin(), many.demand.requests.end()), 129);
  EXPECT_EQ(many.demand.requests[kCpu], 1000);
  EXPECT_THAT(
      PodFrom("metadata: {annotations: {berth.dev/volumes: '" + volumes + "'}}").demand.problem,
      HasSubstr("limit of 256 volumes"));
  const Pod classy = PodFrom("metadata: {annotations: {berth.dev/disk-class: '" + volumes + "'}}");
  EXPECT_THAT(classy.demand.problem, HasSubstr("limit of 253 bytes"));
  EXPECT_EQ(classy.demand.disk_class, "");
}

TEST(PodTrust, ItsTextIsValidUtf8InMessagesWhereverItIsCut) {
  const std::string value = std::string(119, 'a') + "€€";
  const std::string problem =
      PodFrom("metadata: {annotations: {berth.dev/numa-policy: " + value + "}}").demand.problem;
  EXPECT_THAT(problem, HasSubstr("a€...\""));
  EXPECT_TRUE(IsUtf8(problem));
  for (const char* bad : {"\xff", "\xe2\x82", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
    EXPECT_FALSE(IsUtf8(bad));
    EXPECT_TRUE(IsUtf8(Quoted(bad)));
  }
  EXPECT_EQ(Quoted("a\xff\n\""), R"("a\xff\n\"")");
}

}  // namespace
}  // namespace berth::kube
