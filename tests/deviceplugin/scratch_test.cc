#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "deviceplugin/host/sysfs.h"
#include "deviceplugin/scratch/space.h"
#include "deviceplugin/scratch/tree.h"
#include "support/log.h"
#include "tests/deviceplugin/plugin_fixture.h"
#include "tests/support/footprint.h"

namespace berth::plugin {
namespace {

namespace fs = std::filesystem;
using ScratchTest = PluginTest;

TEST(ScratchTree, NeitherMeasuresNorRemovesWhatALinkPointsTo) {
  const TempFolder root;
  root.Write("precious/file", std::string(1 << 20, 'x'));
  root.Write("scratch/own", std::string(64 << 10, 'x'));
  fs::create_directory_symlink(root.path() + "/precious", root.path() + "/scratch/link");
  fs::create_hard_link(root.path() + "/scratch/own", root.path() + "/scratch/again");
  const Amount bytes = MeasureTree(root.path() + "/scratch");
  EXPECT_TRUE(bytes >= 64 << 10 && bytes < 128 << 10) << bytes;
  EXPECT_TRUE(RemoveTree(root.path(), "scratch").ok());
  EXPECT_FALSE(Exists(root.path() + "/scratch"));
  EXPECT_TRUE(Exists(root.path() + "/precious/file"));
}

TEST(ScratchTree, LeavesOutWhatIsSetAsidePastTheEndOfAFile) {
  const TempFolder root;
  root.Write("file", std::string(1 << 20, 'x'));
  const Descriptor file(open((root.path() + "/file").c_str(), O_WRONLY));
  if (fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, 4 << 20) != 0) GTEST_SKIP() << "no fallocate";
  const Amount bytes = MeasureTree(root.path());
  EXPECT_TRUE(bytes >= 1 << 20 && bytes < 2 << 20) << bytes;
}

TEST(ScratchTree, RemovesFoldersNestedPastAnyPathLimit) {
  const TempFolder root;
  Descriptor at(open(root.path().c_str(), O_DIRECTORY));
  for (int depth = 0; depth < 3000; ++depth) {
    ASSERT_EQ(mkdirat(at.get(), "deep", 0700), 0);
    at = Descriptor(openat(at.get(), "deep", O_DIRECTORY));
  }
  EXPECT_EQ(Message(RemoveTree(root.path(), "deep")), "");
  EXPECT_TRUE(fs::is_empty(root.path()));
}

TEST(ScratchTree, StopsAtAMountOfTheSameFileSystem) {
  const TempFolder root;
  root.Write("precious/file", "x");
  root.Write("scratch/mounted/x", "");
  bool mounted = false;
  // The mount is private to this thread, and goes with it.
  std::jthread([&] {
    mounted = unshare(CLONE_NEWNS) == 0 &&
              mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
              mount((root.path() + "/precious").c_str(), (root.path() + "/scratch/mounted").c_str(),
                    nullptr, MS_BIND, nullptr) == 0;
    EXPECT_TRUE(!mounted || !RemoveTree(root.path(), "scratch").ok());
  }).join();
  if (!mounted) GTEST_SKIP() << "mounting needs root";
  EXPECT_TRUE(Exists(root.path() + "/precious/file"));
}

TEST_F(ScratchTest, IsOpenToThePodAndClosedToOthers) {
  const fs::path data = host_.path() + "/" + Start({"a"}).scratch;
  EXPECT_EQ(fs::status(data).permissions(), fs::perms::all);
  EXPECT_EQ(fs::status(data.parent_path().parent_path()).permissions(), fs::perms::owner_all);
}

TEST_F(ScratchTest, GoesOnlyWhenThePodAndItsCgroupAreGone) {
  const Admitted pod = Start({"a", R"("berth.dev/disk": 1, "berth.dev/disk-space": "1Gi")"});
  host_.Remove(pod.cgroup);  // As after a reboot.
  janitor_->Sweep(now_);
  EXPECT_TRUE(host_.Has(pod.scratch));

  // Deleted by force and still writing, while the next pod has its slot.
  host_.AddPodCgroup("a");
  Delete({"a"});
  EXPECT_NE(Start({"b"}).scratch, pod.scratch);
  janitor_->Sweep(now_);
  EXPECT_TRUE(host_.Has(pod.scratch));
  EXPECT_EQ(Turn().disks[0].holds, (std::map<std::string, Amount>{{"a", 1 << 30}}));

  host_.Remove(pod.cgroup);
  janitor_->Sweep(now_);
  EXPECT_FALSE(host_.Has(pod.scratch));
  EXPECT_TRUE(Turn().disks[0].holds.empty());
}

TEST_F(ScratchTest, OnTheDefaultDiskIsStillClearedUpOnceAProfileNamesOthers) {
  const Config named = std::exchange(config_, {});
  Restart();
  const Admitted pod = Start({"a"});
  ASSERT_TRUE(pod.scratch.starts_with("var/lib/berth/"));
  config_ = named;
  Restart();
  janitor_->Sweep(now_);
  EXPECT_TRUE(host_.Has(pod.scratch));
  EXPECT_TRUE(Start({"b"}).scratch.starts_with("mnt/disks/a/"));

  Delete({"a"});
  host_.Remove(pod.cgroup);
  janitor_->Sweep(now_);
  EXPECT_FALSE(host_.Has(pod.scratch));
}

TEST_F(ScratchTest, AnOrphanGoesOnlyOnTheApiServersWord) {
  const std::string area = "mnt/disks/a/berth-scratch/";
  for (const char* name : {"pod-orphan", "pod-unwatched", "not-ours"})
    host_.Write(area + name + "/data/x", "");
  Put({"unwatched"}, "Pending", false);
  api_.SetFault([](const kube::ApiRequest&) { return kube::ApiReply{200, "{}"}; });
  janitor_->Sweep(now_);
  EXPECT_TRUE(host_.Has(area + "pod-orphan"));

  api_.SetFault(nullptr);
  janitor_->Sweep(now_);
  EXPECT_EQ(Subfolders(host_.path() + "/" + area),
            (std::vector<std::string>{"not-ours", "pod-unwatched"}));
}

TEST_F(ScratchTest, AFolderThatNoOneClaimsGoesAfterItsSlotHasLongBeenFree) {
  const std::string folder =
      ScratchArea(host_.paths(), "/mnt/disks/a").MakeAnonymous("wwid-eui.01/3").value();
  kubelet_.pods = {{"default", "static", {{"app", {}, {"wwid-eui.01/3"}}}}};
  for (int sweep = 0; sweep < 3; ++sweep) {
    if (sweep == 2) kubelet_.pods.clear();
    janitor_->Sweep(now_ += Janitor::kUnclaimedFor);
    EXPECT_TRUE(host_.Has(folder));
  }
  janitor_->Sweep(now_ += Janitor::kUnclaimedFor);
  EXPECT_FALSE(host_.Has(folder));
}

TEST_F(ScratchTest, AFolderThatGrowsIsMeasuredAgain) {
  const Admitted first = Start({"a"});
  const Admitted second = Start({"b"});
  const auto bytes = [&](const std::string& uid) {
    janitor_->Sweep(now_);
    return state_->Get().scratch.at(kDiskId).bytes.at(uid);
  };
  EXPECT_EQ(bytes("a"), 0);
  host_.Write(first.scratch + "/file", std::string(1 << 20, 'x'));
  EXPECT_GE(bytes("a"), 1 << 20);
  fs::rename(host_.path() + "/" + first.scratch + "/file",
             host_.path() + "/" + second.scratch + "/file");
  now_ += Janitor::kWalkAnyway;
  EXPECT_GE(bytes("b"), 1 << 20);
}

TEST_F(ScratchTest, OverrunsNameWhoOutgrewAndBelowTheFloorWhoIsFurthestOver) {
  config_.profiles[0].disks[0].keep_free_bytes = 100;
  Turn();
  Start({"sized", R"("berth.dev/disk": 1, "berth.dev/disk-space": 500)"});
  Start({"small"});
  Start({"large"});
  const auto overruns = [&](Amount sized, Amount free) {
    state_->With([&](Snapshot& now) {
      now.scratch[kDiskId] = {{.size = 2000, .free = free},
                              {{"sized", sized}, {"small", 10}, {"large", 200}}};
    });
    std::string uids;
    for (const Overrun& overrun : Turn().overruns) uids += overrun.uid + " ";
    return uids;
  };
  EXPECT_EQ(overruns(501, 900), "sized ");
  EXPECT_EQ(overruns(500, 900), "");
  const SpaceUse use = AccountForSpace(state_->Get()).use[kDiskId];
  EXPECT_EQ(use.external, 390);
  EXPECT_EQ(use.unreserved, 210);
  EXPECT_EQ(overruns(500, 99), "large ");
  Delete({"large"});
  EXPECT_EQ(overruns(500, 99), "");
}

TEST_F(ScratchTest, AThousandLifetimesLeaveNothingBehind) {
  ConfigureLog(LogLevel::kWarn, LogFormat::kText);
  config_.profiles[0].resources[kNuma].capacity = 2;
  Turn();
  const auto usage = [] { return std::pair(HeapInUse(), OpenDescriptors()); };
  std::pair<std::size_t, std::ptrdiff_t> halfway;
  for (int life = 0; life < 1000; ++life) {
    const TestPod pod{"pod" + std::to_string(1000 + life)};
    const Admitted admitted = Start(pod);
    Delete(pod);
    host_.Remove(admitted.cgroup);
    janitor_->Sweep(now_);
    if (life % 10 == 9) Turn();
    api_.Compact();
    if (life == 599) halfway = usage();
  }
  EXPECT_LE(usage().first, halfway.first + 8000);
  EXPECT_EQ(usage().second, halfway.second);
  EXPECT_TRUE(state_->Get().assignments.empty());
  EXPECT_TRUE(Subfolders(host_.path() + "/mnt/disks/a/berth-scratch").empty());
}

}  // namespace
}  // namespace berth::plugin
