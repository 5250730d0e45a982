#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "deviceplugin/host/sysfs.h"
#include "deviceplugin/scratch/space.h"
#include "deviceplugin/scratch/tree.h"
#include "support/log.h"
#include "tests/deviceplugin/hanging_file.h"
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
  const auto [bytes, inodes, too_deep] = MeasureTree(root.path() + "/scratch");
  EXPECT_EQ(inodes, 2);
  EXPECT_FALSE(too_deep);
  EXPECT_TRUE(bytes >= 64 << 10 && bytes < 128 << 10) << bytes;
  EXPECT_TRUE(RemoveTree(root.path(), "scratch").ok());
  EXPECT_FALSE(Exists(root.path() + "/scratch"));
  EXPECT_TRUE(Exists(root.path() + "/precious/file"));
}

TEST(ScratchTree, SaysWhyAFolderCannotBeOpened) {
  const TempFolder root;
  const std::string message = Message(RemoveTree(root.path() + "/absent", "scratch"));
  EXPECT_TRUE(message.ends_with("No such file or directory")) << message;
}

TEST(ScratchArea, AFolderThatHasAnSelinuxLabelGetsThatOfContainersFiles) {
  const TempFolder root;
  const ScratchArea area({.root = root.path()}, "/disk");
  const ScratchFolder folder = ScratchFolder::OfPod("a");
  ASSERT_EQ(Message(area.Make(folder)), "");
  const std::string data = root.path() + area.HostPath(folder);
  // As a kernel with SELinux would have done.
  const std::string_view inherited = "system_u:object_r:mnt_t:s0";
  if (setxattr(data.c_str(), "security.selinux", inherited.data(), inherited.size(), 0) != 0)
    GTEST_SKIP() << "this user cannot label files";
  ASSERT_EQ(Message(area.Make(folder)), "");
  char label[64] = {};
  getxattr(data.c_str(), "security.selinux", label, sizeof label - 1);
  EXPECT_STREQ(label, "system_u:object_r:container_file_t:s0");
}

TEST(ScratchTree, CountsAllocatedBlocksAndNotLengths) {
  const TempFolder root;
  const Descriptor file(open(root.Write("empty", "").c_str(), O_WRONLY));
  ASSERT_EQ(fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, 4 << 20), 0);
  fs::resize_file(root.Write("sparse", ""), 1 << 30);
  const Amount bytes = MeasureTree(root.path()).bytes;
  EXPECT_TRUE(bytes >= 4 << 20 && bytes < 5 << 20) << bytes;
}

TEST(ScratchTree, CountsEachHardLinkedFileOnce) {
  const TempFolder root;
  for (int file = 0; file < 100; ++file) {
    const std::string path = root.Write(std::to_string(file), "x");
    for (const char* suffix : {"a", "b"}) fs::create_hard_link(path, path + suffix);
  }
  struct stat one {};
  ASSERT_EQ(stat((root.path() + "/0").c_str(), &one), 0);
  EXPECT_EQ(MeasureTree(root.path()).inodes, 100);
  EXPECT_EQ(MeasureTree(root.path()).bytes, 100 * one.st_blocks * 512);
}

TEST(ScratchTree, RemovesFoldersNestedPastAnyPathLimit) {
  const TempFolder root;
  Descriptor at(open(root.path().c_str(), O_DIRECTORY));
  for (int depth = 0; depth < 3000; ++depth) {
    ASSERT_EQ(mkdirat(at.get(), "deep", 0700), 0);
    at = Descriptor(openat(at.get(), "deep", O_DIRECTORY));
  }
  EXPECT_TRUE(MeasureTree(root.path()).too_deep);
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
  if (!mounted && geteuid() != 0) GTEST_SKIP() << "mounting needs root";
  ASSERT_TRUE(mounted);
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
  Sweep();
  EXPECT_TRUE(host_.Has(pod.scratch));

  // Deleted by force and still writing, while the next pod has its slot.
  host_.AddPodCgroup("a");
  Delete({"a"});
  EXPECT_NE(Start({"b"}).scratch, pod.scratch);
  Sweep();
  EXPECT_TRUE(host_.Has(pod.scratch));
  EXPECT_EQ(Turn().disks[0].holds, (std::map<std::string, Amount>{{"a", 1 << 30}}));

  host_.Remove(pod.cgroup);
  Sweep();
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
  Sweep();
  EXPECT_TRUE(host_.Has(pod.scratch));
  EXPECT_TRUE(Start({"b"}).scratch.starts_with("mnt/disks/a/"));

  Delete({"a"});
  host_.Remove(pod.cgroup);
  Sweep();
  EXPECT_FALSE(host_.Has(pod.scratch));
}

TEST_F(ScratchTest, AnOrphanGoesOnlyOnTheApiServersWord) {
  const std::string area = "mnt/disks/a/berth-scratch/";
  for (const char* name : {"pod-orphan", "pod-unwatched", "not-ours"})
    host_.Write(area + name + "/data/x", "");
  Put({"unwatched"}, "Pending", false);
  api_.SetFault([](const kube::ApiRequest&) { return kube::ApiReply{200, "{}"}; });
  Sweep();
  EXPECT_TRUE(host_.Has(area + "pod-orphan"));

  api_.SetFault(nullptr);
  Sweep();
  EXPECT_EQ(Subfolders(host_.path() + "/" + area),
            (std::vector<std::string>{"not-ours", "pod-unwatched"}));
}

TEST_F(ScratchTest, AFolderThatNoOneClaimsGoesAfterItsSlotHasLongBeenFree) {
  const ScratchArea area(host_.paths(), "/mnt/disks/a");
  const ScratchFolder anonymous = ScratchFolder::Anonymous("wwid-eui.01/3");
  ASSERT_TRUE(area.Make(anonymous).ok());
  const std::string folder = area.HostPath(anonymous);
  kubelet_.pods = {{"default", "static", {{"app"}}}};
  kubelet_.pods[0].containers[0].slots[Scope::kDisk] = {anonymous.slot};
  for (int sweep = 0; sweep < 3; ++sweep) {
    if (sweep == 2) kubelet_.pods.clear();
    now_ += DiskSweeper::kUnclaimedFor;
    Sweep();
    EXPECT_TRUE(host_.Has(folder));
  }
  now_ += DiskSweeper::kUnclaimedFor;
  Sweep();
  EXPECT_FALSE(host_.Has(folder));
}

TEST_F(ScratchTest, APodIsNotChargedForTheUnnamedFolderOfAnEarlierPodWithItsSlot) {
  Start({"a"});
  const ScratchArea area(host_.paths(), "/mnt/disks/a");
  const ScratchFolder earlier =
      ScratchFolder::Anonymous(*state_->Get().assignments->at("a").slots[Scope::kDisk].begin());
  ASSERT_TRUE(area.Make(earlier).ok());
  host_.Write(area.HostPath(earlier) + "/file", std::string(1 << 20, 'x'));
  Sweep();
  EXPECT_EQ(state_->Get().scratch.at(kDiskId)->by_owner.at("a").bytes, 0);
}

TEST_F(ScratchTest, AnUnnamedFolderIsChargedToItsPodOnceThatIsKnown) {
  Start({"a"});
  host_.Remove("mnt/disks/a/berth-scratch/pod-a");
  const ScratchArea area(host_.paths(), "/mnt/disks/a");
  const ScratchFolder own =
      ScratchFolder::Anonymous(*state_->Get().assignments->at("a").slots[Scope::kDisk].begin());
  ASSERT_TRUE(area.Make(own).ok());
  host_.Write(area.HostPath(own) + "/file", std::string(1 << 20, 'x'));
  Sweep();
  EXPECT_GE(state_->Get().scratch.at(kDiskId)->by_owner.at("a").bytes, 1 << 20);
}

TEST_F(ScratchTest, AFolderThatGrowsIsMeasuredAgain) {
  const Admitted first = Start({"a"});
  const Admitted second = Start({"b"});
  const auto bytes = [&](const std::string& uid) {
    Sweep();
    return state_->Get().scratch.at(kDiskId)->by_owner.at(uid).bytes;
  };
  EXPECT_EQ(bytes("a"), 0);
  host_.Write(first.scratch + "/file", std::string(1 << 20, 'x'));
  EXPECT_GE(bytes("a"), 1 << 20);
  fs::rename(host_.path() + "/" + first.scratch + "/file",
             host_.path() + "/" + second.scratch + "/file");
  now_ += DiskSweeper::kWalkAnyway;
  EXPECT_GE(bytes("b"), 1 << 20);
}

TEST_F(ScratchTest, ADiskWhoseSweepHangsDelaysNoOtherDisk) {
  AddSecondDisk();
  const TestPod pod{"b", R"("berth.dev/disk": 1)", R"({"disks":["wwid-eui.02"]})"};
  const Admitted admitted = Start(pod);
  host_.Write(admitted.scratch + "/file", std::string(2 << 20, 'x'));
  const HangingFile hung(host_.path() + "/mnt/disks/a/berth-scratch/anon-0/owner");
  const auto after_sweeps = [&](const std::function<bool()>& condition) {
    return Eventually([&] {
      scratch_->Sweep(now_, std::chrono::milliseconds(10));
      return condition();
    });
  };
  EXPECT_TRUE(after_sweeps([&] {
    const auto usage = state_->Get().scratch["wwid-eui.02"];
    return usage && usage->by_owner.contains("b") && usage->by_owner.at("b").bytes >= 2 << 20;
  }));
  Delete(pod);
  host_.Remove(admitted.cgroup);
  EXPECT_TRUE(after_sweeps([&] { return state_->Get().assignments->empty(); }));
  EXPECT_FALSE(host_.Has(admitted.scratch));
}

// A disk of 1000 MB and 10,000 inodes, of which 100 MB and 500 inodes must stay free. The pod
// "sized" has asked for 500 MB, and the other two for nothing.
class EvictionTest : public PluginTest {
 protected:
  static constexpr Amount kMb = 1'000'000;
  struct Case {
    const char* name;
    Amount free_mb = 900;
    Amount free_inodes = 9000;
    Amount reserve_used_mb = 0;
    TreeSize sized = {4096, 1};
    TreeSize small = {4096, 1};
    TreeSize large = {4096, 1};
    std::string evicted;
  };

  EvictionTest() {
    config_.profiles[0].disks[0].keep_free_bytes = 100 * kMb;
    config_.profiles[0].disks[0].keep_free_share = {0};
    Turn();
    Start({"sized", R"("berth.dev/disk": 1, "berth.dev/disk-space": "500M")"});
    Start({"small"});
    Start({"large"});
  }

  std::string Evicted(const Case& disk) {
    state_->SetScratchUsage(
        kDiskId, std::make_shared<const ScratchUsage>(ScratchUsage{
                     {.size = 1000 * kMb,
                      .free = disk.free_mb * kMb,
                      .inodes = 10'000,
                      .free_inodes = disk.free_inodes},
                     {{"sized", disk.sized}, {"small", disk.small}, {"large", disk.large}},
                     disk.reserve_used_mb * kMb}));
    std::string uids;
    for (const Overrun& overrun : Turn().overruns) {
      uids += overrun.uid + (overrun.inodes > 0 ? " for inodes" : "");
    }
    return uids;
  }
};

TEST_F(EvictionTest, APodGoesOnlyWhenThatHelps) {
  const Case cases[] = {
      {.name = "WithinItsRequest", .sized = {500 * kMb}},
      {.name = "OverItsRequest", .sized = {500 * kMb + 1}, .evicted = "sized"},
      {.name = "NoRequestOnADiskWithRoom", .free_mb = 101, .large = {800 * kMb}},
      {.name = "FurthestOverOnAFullDisk",
       .free_mb = 99,
       .sized = {500 * kMb},
       .small = {10 * kMb},
       .large = {200 * kMb},
       .evicted = "large"},
      {.name = "FilledByOthers", .free_mb = 0},
      {.name = "JustPushedToTheFloorByOthers", .free_mb = 100},
      {.name = "FilledByOthersBesideAReservation", .free_mb = 0, .sized = {500 * kMb}},
      {.name = "TooSmallToCure", .free_mb = 0, .large = {90 * kMb}},
      {.name = "TwoTogetherCure",
       .free_mb = 0,
       .small = {60 * kMb},
       .large = {70 * kMb},
       .evicted = "large"},
      {.name = "RootsReserveWouldSwallowIt",
       .free_mb = 0,
       .reserve_used_mb = 50,
       .large = {130 * kMb}},
      {.name = "OneThatGoesAnywayIsEnough",
       .free_mb = 0,
       .sized = {600 * kMb},
       .large = {200 * kMb},
       .evicted = "sized"},
      {.name = "UsedUpTheInodes",
       .free_inodes = 0,
       .large = {4096, 9000},
       .evicted = "large for inodes"},
      {.name = "InodesGoneOnlyWithTheSpaceAsOnXfs",
       .free_mb = 0,
       .free_inodes = 0,
       .large = {4096, 3000}},
      {.name = "FurtherOverButTooSmallToMatter",
       .free_inodes = 0,
       .sized = {4096, 5001},
       .small = {4096, 5},
       .evicted = "sized for inodes"},
      {.name = "NestedTooDeepToMeasure",
       .free_inodes = 0,
       .small = {4096, 128, true},
       .large = {4096, 700},
       .evicted = "small for inodes"},
      {.name = "NestedDeepOnADiskWithRoom", .sized = {4096, 128, true}},
      {.name = "InodesUsedUpByOthers", .free_inodes = 0},
      {.name = "InodesWithinItsShare", .free_inodes = 0, .sized = {4096, 4900}},
      {.name = "InodesOverItsShare",
       .free_inodes = 0,
       .sized = {4096, 9000},
       .evicted = "sized for inodes"},
  };
  for (const Case& each : cases) EXPECT_EQ(Evicted(each), each.evicted) << each.name;
}

TEST_F(EvictionTest, NoOtherPodGoesWhileAVictimsFolderIsStillToBeRemoved) {
  const Case full{.free_mb = 99, .sized = {500 * kMb}, .small = {50 * kMb}, .large = {200 * kMb}};
  EXPECT_EQ(Evicted(full), "large");
  const SpaceUse use = AccountForSpace(state_->Get()).use[kDiskId];
  EXPECT_EQ(use.external, 151 * kMb);
  EXPECT_EQ(use.unreserved, 250 * kMb);
  Delete({"large"});
  EXPECT_EQ(Evicted(full), "");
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
    Sweep();
    if (life % 10 == 9) Turn();
    api_.Compact();
    if (life == 599) halfway = usage();
  }
  EXPECT_LE(usage().first, halfway.first + 8000);
  EXPECT_EQ(usage().second, halfway.second);
  EXPECT_TRUE(state_->Get().assignments->empty());
  EXPECT_TRUE(Subfolders(host_.path() + "/mnt/disks/a/berth-scratch").empty());
}

}  // namespace
}  // namespace berth::plugin
