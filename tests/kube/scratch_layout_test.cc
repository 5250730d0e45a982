#include <fmt/core.h>
#include <gmock/gmock.h>

#include "kube/objects/pod.h"
#include "support/yaml.h"

namespace berth::kube {
namespace {

// `annotations` and `container` are members, in YAML.
Pod PodWithLayout(const std::string& annotations, const std::string& container) {
  const auto documents =
      ParseDocuments(fmt::format("{{metadata: {{annotations: {{{}}}}}, spec: {{containers: "
                                 "[{{name: c, {}}}], volumes: [{{name: "
                                 "settings, configMap: {{name: s}}}}, {{name: data, "
                                 "persistentVolumeClaim: {{claimName: d}}}}]}}}}",
                                 annotations, container));
  return DecodePod(documents.value().at(0).root());
}

constexpr const char* kTwoDisks = "resources: {limits: {berth.dev/disk: 2}}";

TEST(ScratchLayout, PathsAreCleanedAndMistakesAreNamed) {
  const auto with_paths = [](const std::string& paths) {
    return PodWithLayout("berth.dev/scratch-paths: \"" + paths + "\"", kTwoDisks);
  };
  EXPECT_THAT(with_paths(" /tmp//a/ , /x/../b c,").scratch.paths,
              testing::ElementsAre("/tmp/a", "/b c"));
  const std::pair<std::string, const char*> cases[] = {
      {"/a", "it has 1 path(s), and the pod asks for berth.dev/disk: 2"},
      {"/a,b", "not an absolute path"},
      {"/a,/a/", "named twice"},
      {"/a,/b/..", "the container's root"},
      {"/a,/b\\0c", "control character"},
      {"/a,/" + std::string(1024, 'b'), "limit of 1024 bytes"}};
  for (const auto& [paths, cause] : cases)
    EXPECT_THAT(with_paths(paths).demand.problem, testing::HasSubstr(cause));
  EXPECT_THAT(
      PodWithLayout(R"(berth.dev/scratch-mounts: '{"c":[{"disk":2,"path":"/a"}]}')", kTwoDisks)
          .demand.problem,
      testing::HasSubstr("the pod has no disk \"2\""));
}

TEST(ScratchLayout, AMountCollidesWithTheChosenPathsAndNotWithTheUsualOnes) {
  const auto collision = [](const std::string& volume, const std::string& path) {
    return PodWithLayout("berth.dev/scratch-paths: '/a,/b'",
                         fmt::format("{}, volumeMounts: [{{name: {}, mountPath: {}}}]", kTwoDisks,
                                     volume, path))
        .colliding_mount;
  };
  EXPECT_EQ(collision("data", "/b/"), "/b/");
  EXPECT_EQ(collision("data", "/a/part"), "/a/part");
  EXPECT_EQ(collision("settings", "/a/part"), "");
  EXPECT_EQ(collision("data", "/ab"), "");
  EXPECT_EQ(collision("data", "/berth/disk0"), "");
}

TEST(InferredClaims, AreThoseOfAPodThatReservesIoAndHasMadeNoOtherChoice) {
  const auto claims = [](const std::string& annotations, const std::string& limits) {
    const Demand demand =
        PodWithLayout(annotations, "resources: {limits: {" + limits + "}}").demand;
    return fmt::format("{} {}", demand.claims.size(),
                       demand.claims_inferred ? "inferred" : "named");
  };
  const std::string rate = "berth.dev/disk-iops: 100";
  EXPECT_EQ(claims("", rate), "1 inferred");
  EXPECT_EQ(claims("berth.dev/volumes: data", rate), "1 named");
  EXPECT_EQ(claims("berth.dev/volumes: ''", rate), "0 named");
  EXPECT_EQ(claims("", rate + ", berth.dev/disk: 1"), "0 named");
  EXPECT_EQ(claims("", "cpu: 1"), "0 named");
}

}  // namespace
}  // namespace berth::kube
