#include <gmock/gmock.h>

#include "deviceplugin/scratch/volume_space.h"
#include "tests/deviceplugin/plugin_fixture.h"
#include "tests/support/eventually.h"

namespace berth::plugin {
namespace {

class VolumesTest : public PluginTest {
 protected:
  VolumesTest() { host_.Write("mnt/disks/a/volume/file", std::string(1 << 20, 'x')); }

  // A pod that reserves IOPS, and has a claim that no annotation names.
  void PutDatabase(const std::string& phase, const std::string& proposal = "") {
    kube::FakeObject object =
        TestPod{"db", R"("berth.dev/disk-iops": 100)", proposal}.Object(phase);
    object.spec += R"(,"volumes":[{"name":"data","persistentVolumeClaim":{"claimName":"data"}}])";
    api_.Put(kube::kPodsPath, object);
    state_->PutPod(DecodeKubeletPod(JsonDocument::Parse(object.ToJson())->root()));
  }
  void SetVolume(const std::string& path) {
    state_->ReplaceVolumes(
        {{"pv", {{.name = "pv", .size = 10 << 20, .claim = "default/data"}, path}}});
  }
  std::string LimitedDevice() const {
    const std::string line = host_.Read(cgroup_ + "/io.max");
    return line.ends_with("wiops=100") ? line.substr(0, line.find(' ')) : line;
  }

  const std::string cgroup_ = host_.AddPodCgroup("db");
};

TEST_F(VolumesTest, ANewPodIsLimitedOnItsVolumesDiskAlsoAfterARestart) {
  SetVolume("/mnt/disks/a/volume");
  PutDatabase("Running");
  Turn();
  EXPECT_EQ(LimitedDevice(), "259:0");
  state_->assignments().Save();
  Restart(StateFileIs::kKept);
  SetVolume("/mnt/disks/a/volume");
  const Report report = Turn();
  EXPECT_THAT(report.placements.at("db").volume_disks, testing::ElementsAre(kDiskId));
  EXPECT_THAT(report.unenforced, testing::IsEmpty());

  Delete({"db"});
  host_.Remove(cgroup_);
  Sweep();
  EXPECT_FALSE(state_->assignments().Has("db"));
}

TEST_F(VolumesTest, APodThatAnEarlierReleaseStartedStaysOnTheDefaultDiskAndIsToldSo) {
  PutDatabase("Running");
  Restart();
  SetVolume("/mnt/disks/a/volume");
  EXPECT_THAT(Turn().unenforced["db"], testing::HasSubstr("create the pod again"));
  EXPECT_EQ(LimitedDevice(), "8:0");
  EXPECT_TRUE(HasEvent("DiskNotLimited"));
}

TEST_F(VolumesTest, AVolumeOnNoKnownDiskIsNotPassedOffAsLimited) {
  SetVolume("/elsewhere");
  PutDatabase("Running");
  EXPECT_THAT(Turn().unenforced["db"],
              testing::HasSubstr("cannot tell which disk volume pv is on"));
}

TEST_F(VolumesTest, AVolumeThatTurnsUpOnAFullDiskIsCalledOverbooked) {
  config_.profiles[0].disks[0].resources[kDiskIops].capacity = 50;
  PutDatabase("Pending", R"({"numaNodes":[],"disks":[]})");
  Turn();
  EXPECT_FALSE(HasEvent("Overbooked"));
  SetVolume("/mnt/disks/a/volume");
  Turn();
  Turn();
  EXPECT_EQ(std::ranges::count(events_, "Overbooked", &kube::Event::reason), 1);
}

TEST_F(VolumesTest, ABoundVolumeHoldsTheSpaceThatItHasNotFilled) {
  const auto held = [&] {
    const Report report = Turn();
    return report.disks[report.DiskIndex(kDiskId)].HeldForVolumes();
  };
  SetVolume("/mnt/disks/a/volume");
  EXPECT_EQ(held(), 10 << 20);
  VolumeMeter meter(*state_);
  EXPECT_TRUE(Eventually([&] {
    meter.Step(now_);
    return held() <= 9 << 20;
  }));
  EXPECT_GT(held(), 8 << 20);
  state_->ReplaceVolumes({{"pv", {{.name = "pv", .size = 10 << 20}, "/mnt/disks/a/volume"}}});
  EXPECT_EQ(held(), 0) << "a free volume holds nothing";
}

TEST_F(VolumesTest, ALinkToTheWholeDiskIsNotChargedForItsScratchFolders) {
  host_.Link("mnt/link", "/mnt/disks/a");
  host_.Write("mnt/disks/a/berth-scratch/pod-other/data/file", std::string(1 << 20, 'x'));
  const auto bound = [](const char* name, const char* path) {
    return kube::LocalVolume{{.name = name, .size = 10 << 20, .claim = "default/data"}, path};
  };
  state_->ReplaceVolumes(
      {{"pv", bound("pv", "/mnt/link")}, {"other", bound("other", "/mnt/disks/a/volume")}});
  Turn();
  VolumeMeter meter(*state_);
  ASSERT_TRUE(Eventually([&] {
    meter.Step(now_);
    return state_->Get().volume_use.contains(kDiskId);
  }));
  EXPECT_FALSE(state_->Get().volume_use.at(kDiskId)->contains("pv"));
}

}  // namespace
}  // namespace berth::plugin
