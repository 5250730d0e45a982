// Opens what each release stored in the cluster: its report, its annotations and its configuration.
#include <gtest/gtest.h>

#include <fstream>

#include "kube/config/config_file.h"
#include "kube/objects/pod.h"
#include "support/files.h"
#include "tests/formats/expected.h"

namespace berth {
namespace {

std::vector<std::string> ReleasedCommits() {
  std::vector<std::string> commits;
  std::ifstream list("tests/formats/releases.txt");
  for (std::string commit; list >> commit;) commits.push_back(commit);
  return commits;
}

// The members of a JSON value, flattened to paths such as "/disks/0/id", so that neither their
// order nor white space matters in a comparison.
void Flatten(Json value, const std::string& path, std::map<std::string, std::string>& leaves) {
  if (value.size() == 0) leaves[path] = value.String();
  value.ForEachMember([&](std::string_view key, Json member) {
    Flatten(member, path + "/" + std::string(key), leaves);
  });
  int index = 0;
  for (const Json item : value) Flatten(item, path + "/" + std::to_string(index++), leaves);
}

// GoogleTest fails a parameterised suite that has no parameters, so a missing list cannot pass.
class StoredSamples : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::map<std::string, ExpectedSamples (*)()> releases = {{"6c431dc", SamplesOf6c431dc}};
    ASSERT_TRUE(releases.contains(GetParam())) << "state what this release's samples hold";
    expected_ = releases.at(GetParam())();
  }

  static std::string PathOf(const std::string& file) {
    return "tests/formats/" + GetParam() + "/" + file;
  }
  static JsonDocument Open(const std::string& file) {
    return JsonDocument::Parse(ReadFile(PathOf(file)).value()).value();
  }

  ExpectedSamples expected_;
};

TEST_P(StoredSamples, TheNodeBerthOpensWhole) {
  const JsonDocument stored = Open("nodeberth.json");
  const kube::NodeBerth berth = kube::DecodeNodeBerth(stored.root()).value();
  const kube::NodeBerth& expected = expected_.node_berth;
  EXPECT_EQ(kube::UnknownReportKeys(stored.root()), std::set<std::string>{});
  EXPECT_EQ(berth.name, expected.name);
  EXPECT_EQ(berth.node_uid, expected.node_uid);
  EXPECT_EQ(berth.resource_version, expected.resource_version);
  EXPECT_TRUE(berth.observed_at == expected.observed_at);
  EXPECT_TRUE(berth.written_at == expected.written_at);
  EXPECT_TRUE(berth.report == expected.report) << "read:     " << kube::EncodeNodeBerth(berth)
                                               << "\nexpected: " << kube::EncodeNodeBerth(expected);
}

// In a rollout, that release's extender reads what this plugin writes.
TEST_P(StoredSamples, TheSameReportIsWrittenWithEveryFieldThatTheReleaseWrote) {
  std::map<std::string, std::string> stored;
  std::map<std::string, std::string> written;
  Flatten(Open("nodeberth.json").root()["status"], "", stored);
  Flatten(JsonDocument::Parse(kube::EncodeNodeBerth(expected_.node_berth)).value().root()["status"],
          "", written);
  ASSERT_FALSE(stored.empty());
  for (const auto& [path, text] : stored) {
    ASSERT_TRUE(written.contains(path)) << path;
    EXPECT_EQ(written.at(path), text) << path;
  }
}

TEST_P(StoredSamples, ThePlacementAnnotationsOpenWholeAndAreWrittenAlike) {
  const JsonDocument stored = Open("pods.json");
  ASSERT_EQ(stored.root()["items"].size(), expected_.proposed_placements.size());
  for (const Json object : stored.root()["items"]) {
    const kube::Pod pod = kube::DecodePod(object);
    SCOPED_TRACE(pod.name);
    const std::optional<Placement>& expected = expected_.proposed_placements.at(pod.name);
    EXPECT_TRUE(pod.proposal == expected);
    EXPECT_EQ(expected ? kube::EncodePlacement(*expected) : "",
              object["metadata"]["annotations"]["berth.dev/placement"].Text());
    // These pods ran under the release, so they must still be valid.
    EXPECT_EQ(pod.demand.problem, "");
    EXPECT_TRUE(pod.warnings.empty());
  }
}

TEST_P(StoredSamples, TheConfigurationOpensWhole) {
  const Config config = kube::LoadConfig(PathOf("config.yaml")).value();
  const Config& expected = expected_.config;
  EXPECT_TRUE(config.policy == expected.policy);
  EXPECT_TRUE(config.profiles == expected.profiles);
  EXPECT_TRUE(config == expected);
}

// The programs also take a Helm values file as their configuration.
TEST_P(StoredSamples, TheHelmValuesOpenAsTheSameConfiguration) {
  EXPECT_TRUE(kube::LoadConfig(PathOf("values.yaml")).value() == expected_.config);
}

INSTANTIATE_TEST_SUITE_P(Released, StoredSamples, testing::ValuesIn(ReleasedCommits()),
                         [](const auto& row) { return row.param; });

}  // namespace
}  // namespace berth
