// Opens what the plugin of each release stored on its node. tests/formats/README.md describes the
// samples.
#include <fstream>

#include "deviceplugin/report/publisher.h"
#include "kube/objects/node_berth.h"
#include "tests/deviceplugin/plugin_fixture.h"

namespace berth::plugin {
namespace {

std::vector<std::string> Releases() {
  std::ifstream list("tests/formats/releases.txt");
  return {std::istream_iterator<std::string>(list), {}};
}

class StoredOnTheNode : public PluginTest, public testing::WithParamInterface<std::string> {
 protected:
  static std::string Sample(const std::string& name) {
    return "tests/formats/" + GetParam() + "/" + name;
  }
  static JsonDocument Open(const std::string& name) {
    return JsonDocument::Parse(ReadFile(Sample(name)).value()).value();
  }
};

TEST_P(StoredOnTheNode, AssignmentsOpenWholeAndAreWrittenBackAsTheyWere) {
  const Assignments opened = *AssignmentStore(Sample("assignments.json"), [] {}).All();
  const JsonDocument pods = Open("pods.json");
  ASSERT_EQ(opened.size(), pods.root()["items"].size());
  for (const Json object : pods.root()["items"]) {
    const kube::Pod pod = kube::DecodePod(object);
    for (const Scope kind : kPoolKinds) {
      EXPECT_EQ(std::ssize(opened.at(pod.uid).slots[kind]),
                pod.demand.requests[SlotResource(kind)]);
    }
  }
  EXPECT_EQ(EncodeAssignments(opened), ReadFile(Sample("assignments.json")).value());
}

TEST_P(StoredOnTheNode, TheSameReportGivesTheSameDeviceIds) {
  const Report report =
      kube::DecodeNodeBerth(Open("nodeberth.json").root()).value().report.value_or(Report());
  const JsonDocument stored = Open("device-ids.json");
  for (const Scope kind : kPoolKinds) {
    SlotIds ids;
    for (const Json id : stored.root()[SlotResource(kind).name()]) ids.insert(id.String());
    ASSERT_FALSE(ids.empty());
    EXPECT_EQ(AdvertisedSlots(report, kind, {}, 0), ids);
  }
}

TEST_P(StoredOnTheNode, EveryScratchFolderIsFoundWithItsOwner) {
  const Assignments assignments = *AssignmentStore(Sample("assignments.json"), [] {}).All();
  std::multiset<std::pair<std::string, std::string>> expected;
  std::set<std::string> paths;
  for (const auto& [uid, assignment] : assignments) {
    for (const auto& [disk, path] : assignment.disk_paths) {
      expected.emplace(path, uid);
      paths.insert(path);
    }
  }
  ASSERT_FALSE(expected.empty());

  std::multiset<std::pair<std::string, std::string>> found;
  for (const std::string& path : paths) {
    const ScratchArea area({.root = Sample("scratch")}, path);
    for (const ScratchFolder& folder : area.List()) {
      found.emplace(path, folder.owner);
      EXPECT_TRUE(area.Has(folder));
      EXPECT_EQ(area.Measure(folder, {}).inodes, 1);
      EXPECT_TRUE(folder.name == ScratchFolder::OfPod(folder.owner).name ||
                  assignments.at(folder.owner).slots[Scope::kDisk].contains(folder.slot));
    }
  }
  EXPECT_EQ(found, expected);
}

TEST_P(StoredOnTheNode, ADeclaredTypeInTheCapacitiesFileIsKnownAsBerths) {
  const std::string file = host_.Write("capacities", ReadFile(Sample("capacities")).value());
  SetCapacity({{Resource::Named("example.com/network"), 25}});
  Publisher(api_, file, recorder_).Publish(state_->Get(), Turn(), {}, now_).IgnoreError();
  EXPECT_NE(api_.Requests("PATCH").at(0).find(R"("example.com/network":null)"), std::string::npos);
}

INSTANTIATE_TEST_SUITE_P(Releases, StoredOnTheNode, testing::ValuesIn(Releases()));

}  // namespace
}  // namespace berth::plugin
