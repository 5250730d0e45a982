#include <gtest/gtest.h>

#include <condition_variable>

#include "core/text.h"
#include "deviceplugin/commands/calibrate.h"
#include "deviceplugin/report/describe.h"
#include "tests/deviceplugin/fake_host.h"
#include "tests/support/eventually.h"

namespace berth::plugin {
namespace {

constexpr const char* kBoot = "wwn-0x5000c500a1b2c3d4";

class DiskFinderTest : public testing::Test {
 protected:
  // "id=fault" for each disk.
  std::string Find(const std::set<std::string>& held = {}) {
    found_ = finder_.Find(settings_, volumes_, held, false);
    std::string text;
    for (const HostDisk& disk : found_.disks) {
      if (disk.id != kBoot) text += (text.empty() ? "" : " ") + disk.id + "=" + disk.Fault();
    }
    return text;
  }
  void Stack(const std::string& name, const std::string& number,
             const std::vector<std::string>& below) {
    host_.AddDevice(name, number);
    for (const std::string& slave : below)
      host_.Write("sys/block/" + name + "/slaves/" += slave + "/x", "");
  }

  FakeHost host_;
  DiskFinder finder_{host_.paths()};
  std::vector<DiskSettings> settings_ = {{.path = "/mnt/disks/*"}};
  VolumeSources volumes_;
  HostDisks found_;
};

TEST_F(DiskFinderTest, AMountPointThatIsNotUtf8IsNotOffered) {
  for (const std::string name : {"caf\xe9", "caf\xc3"}) {
    host_.Remove("mnt/disks");
    host_.Write("mnt/disks/" + name + "/x", "");
    host_.SetMounts({"259:0 / /mnt/disks/" + name});
    EXPECT_EQ(Find(), "");
    EXPECT_EQ(found_.conditions.at(0).reason, "NotUtf8");
    EXPECT_TRUE(IsUtf8(found_.conditions.at(0).message));
  }
  host_.Write("mnt/disks/caf\xc3\xa9/x", "");
  host_.SetMounts({"259:0 / /mnt/disks/caf\xc3\xa9"});
  EXPECT_EQ(Find(), "wwid-eui.01=");
}

TEST_F(DiskFinderTest, ADiskThatDoesNotAnswerTakesNoPodsAndHoldsNothingUp) {
  // Only a path that really is on the listed device gets measured.
  host_.SetMounts({DeviceNumber(host_.path()) + " / /mnt/disks/a"});
  const auto hangs = std::make_shared<std::atomic<bool>>(true);
  const auto read = [hangs](const std::string& path) {
    if (path.ends_with("/mnt/disks/a")) hangs->wait(true);
    return Space{.size = 1000, .free = 900};
  };
  DiskFinder finder(host_.paths(), {read, std::chrono::milliseconds(20), {}});
  const auto comes_to = [&](const std::string& fault) {
    return Eventually([&] {
      found_ = finder.Find(settings_, {{"pv", {"/mnt/disks/a"}}}, {}, true);
      const auto volume = found_.volumes.find("pv");
      return (volume == found_.volumes.end() ? "unknown" : found_.Find(volume->second)->Fault()) ==
             fault;
    });
  };
  const auto set_hangs = [&](bool value) {
    *hangs = value;
    hangs->notify_all();
  };

  EXPECT_TRUE(comes_to("unknown"));
  EXPECT_EQ(found_.conditions.at(0).reason, "NotAnswering");
  EXPECT_NE(found_.Find(kBoot), nullptr);
  set_hangs(false);
  EXPECT_TRUE(comes_to(""));
  set_hangs(true);
  EXPECT_TRUE(comes_to("not answering"));
  set_hangs(false);
  EXPECT_TRUE(comes_to(""));
}

// Answers for every folder at once, but for the one that it has been told to hold.
class HeldSpace {
 public:
  ~HeldSpace() { Release(); }
  DiskFinder::SpaceReader Reader() const {
    const auto read = [shared = shared_](const std::string& path) {
      std::unique_lock lock(shared->mutex);
      const Amount free = shared->free;
      shared->changed.wait(lock, [&] { return path != shared->held || shared->released > 0; });
      if (path == shared->held) --shared->released;
      return Space{.size = 1000, .free = free};
    };
    return {read, std::chrono::milliseconds(200), {}};
  }
  void Hold(const std::string& path, Amount free = 900) {
    const std::lock_guard lock(shared_->mutex);
    shared_->held = path;
    shared_->free = free;
  }
  void Release(int answers = 1000) {
    const std::lock_guard lock(shared_->mutex);
    shared_->released = answers;
    shared_->changed.notify_all();
  }

 private:
  struct Shared {
    std::mutex mutex;
    std::condition_variable changed;
    std::string held;
    Amount free = 900;
    int released = 0;
  };
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

TEST_F(DiskFinderTest, ADiskThatHangsKeepsTheVolumesOfItsClass) {
  HeldSpace space;
  DiskFinder finder(host_.paths(), space.Reader());
  settings_ = {{.path = "/mnt/disks/a", .storage_classes = {"fast"}}};
  volumes_ = {{"pv", {.storage_class = "fast"}}};
  EXPECT_TRUE(Eventually(
      [&] { return finder.Find(settings_, volumes_, {}, true).volumes.contains("pv"); }));
  space.Hold(host_.paths().At("/mnt/disks/a"));
  EXPECT_TRUE(finder.Find(settings_, volumes_, {}, true).volumes.contains("pv"));
}

TEST_F(DiskFinderTest, TheKubeletsDiskKeepsItsSettingsWhileItHangs) {
  HeldSpace space;
  DiskFinder finder(host_.paths(), space.Reader());
  settings_ = {{.path = std::string(kStateFolder), .folder = true}};
  const auto is_default_with_scratch = [&] {
    const HostDisk* disk = finder.Find(settings_, {}, {}, true).Find(kBoot);
    return disk != nullptr && disk->is_default && disk->settings.scratch;
  };
  EXPECT_TRUE(Eventually(is_default_with_scratch));
  space.Hold(host_.paths().At("/"));
  EXPECT_TRUE(is_default_with_scratch());
}

TEST_F(DiskFinderTest, ALateAnswerStillGivesTheDisksSpace) {
  host_.SetMounts({DeviceNumber(host_.path()) + " / /mnt/disks/a"});
  HeldSpace space;
  DiskFinder finder(host_.paths(), space.Reader());
  const auto has_free = [&](Amount free) {
    return std::ranges::any_of(
        finder.Find(settings_, {}, {}, false).disks,
        [&](const HostDisk& disk) { return disk.space && disk.space->free == free; });
  };
  EXPECT_TRUE(Eventually([&] { return has_free(900); }));
  space.Hold(host_.paths().At("/mnt/disks/a"), 100);
  EXPECT_TRUE(has_free(900));
  space.Release(1);
  EXPECT_TRUE(Eventually([&] { return has_free(100); }));
}

TEST_F(DiskFinderTest, AnUnmountedDiskDoesNotMakeEveryCallScan) {
  Find();
  host_.SetMounts({});
  const std::string unmounted = std::string("wwid-eui.01=") + kNotMounted;
  ASSERT_EQ(Find(), unmounted);
  host_.Remove("mnt/disks/a");  // Only a scan notices this.
  EXPECT_EQ(Find(), unmounted);
}

TEST(HostDiskFault, FewFreeInodesMakeADiskFull) {
  Space space{.size = 1000, .free = 900, .inodes = 100, .free_inodes = 6};
  EXPECT_EQ(HostDisk{.space = space}.Fault(), "");
  space.free_inodes = 5;
  EXPECT_EQ(HostDisk{.space = space}.Fault(), "full: out of inodes");
}

TEST_F(DiskFinderTest, ByDefaultOnlyTheDiskUnderTheStateFolderIsUsed) {
  const Report report = DescribeMachine(host_.Survey(), {}, {}, {});
  ASSERT_EQ(report.disks.size(), 1);
  const Disk& disk = report.disks[0];
  EXPECT_EQ(disk.id, kBoot);
  EXPECT_TRUE(disk.is_default && disk.scratch && disk.healthy);
  EXPECT_TRUE(FindResource(disk.resources, kDiskBandwidth)->assumed);
}

TEST_F(DiskFinderTest, NamedDisksReplaceItAndTheKubeletsIsStillListed) {
  const Profile profile{
      .resources = {{kDiskIops, {.capacity = 7}}},
      .disks = {{.path = "/mnt/disks/*", .resources = {{kDiskBandwidth, {.capacity = 5}}}}}};
  const Report report = DescribeMachine(host_.Survey(profile), profile, {}, {});
  ASSERT_EQ(report.disks.size(), 2);
  const Disk& named = report.disks[0];
  EXPECT_EQ(named.disk_class, "nvme");
  EXPECT_EQ(named.numa_nodes, std::vector{1});
  EXPECT_TRUE(*FindResource(named.resources, kDiskBandwidth) == (Supply{kDiskBandwidth, 5}));
  EXPECT_EQ(FindResource(named.resources, kDiskIops)->physical, 7);
  EXPECT_TRUE(report.disks[1].is_default && !report.disks[1].scratch);
}

TEST_F(DiskFinderTest, AnIdSurvivesRenaming) {
  EXPECT_EQ(Find(), "wwid-eui.01=");
  host_.Remove("sys/block/nvme0n1");
  host_.AddDevice("nvme3n1", "259:9");
  host_.Write("sys/block/nvme3n1/wwid", "eui.01\n");
  host_.SetMounts({"259:9 / /mnt/disks/a"});
  EXPECT_EQ(Find(), "wwid-eui.01=");
}

TEST_F(DiskFinderTest, PartitionsAndVolumesOnOneDriveAreOneDisk) {
  Stack("dm-0", "253:0", {"sda2"});
  host_.Write("mnt/disks/b/x", "");
  host_.SetMounts({"253:0 / /mnt/disks/a", "8:2 / /mnt/disks/b"});
  EXPECT_EQ(Find(), "");
  ASSERT_EQ(found_.disks.size(), 1);
  EXPECT_EQ(found_.disks[0].entries, (std::set<std::string>{"253:0", "8:0"}));
  EXPECT_TRUE(found_.disks[0].is_default);
}

TEST_F(DiskFinderTest, AnArrayIsOneDiskEvenWhenDegraded) {
  Stack("md0", "9:0", {"nvme0n1", "sda2"});
  host_.Write("sys/block/md0/md/uuid", "ab-cd\n");
  Stack("dm-0", "253:0", {"md0"});
  host_.SetMounts({"253:0 / /mnt/disks/a"});
  EXPECT_EQ(Find(), "md-ab-cd=");
  EXPECT_EQ(found_.disks[0].block->numa_nodes, (IdSet{0, 1}));
  EXPECT_EQ(found_.disks[0].block->kind, DiskKind::kHdd);
  host_.Remove("sys/block/md0/slaves/sda2");
  EXPECT_EQ(host_.Survey({.disks = settings_}).disks.disks.at(0).id, "md-ab-cd");
}

TEST_F(DiskFinderTest, VolumesOverTheSameDrivesNeedTheirShareOfTheBandwidthStated) {
  for (const std::string id : {"0", "1"}) {
    Stack("dm-" + id, "253:" + id, {"nvme0n1", "sda2"});
    host_.Write("sys/block/dm-" + id + "/dm/uuid", id);
  }
  host_.Write("mnt/disks/b/x", "");
  host_.SetMounts({"253:0 / /mnt/disks/a", "253:1 / /mnt/disks/b"});
  Find();
  EXPECT_EQ(found_.conditions.at(0).reason, "SharedDrive");
  // A capacity on the glob may well be that of the whole drives.
  settings_[0].resources[kDiskBandwidth].capacity = 5;
  Find();
  EXPECT_EQ(found_.conditions.at(0).reason, "SharedDrive");
  const SettingsByResource share = settings_[0].resources;
  settings_ = {{.path = "/mnt/disks/a", .resources = share},
               {.path = "/mnt/disks/b", .resources = share}};
  Find();
  EXPECT_TRUE(found_.conditions.at(0).message.find("/var/lib/kubelet") != std::string::npos);
  settings_.push_back({.path = "/var/lib/kubelet", .folder = true, .resources = share});
  Find();
  EXPECT_TRUE(found_.conditions.empty());
}

TEST_F(DiskFinderTest, OfTwoPathsOnOneDriveThatWithPodsFoldersCounts) {
  host_.Write("mnt/disks/b/berth-scratch/pod-a/data/file", "");
  host_.SetMounts({"259:0 / /mnt/disks/a", "259:0 / /mnt/disks/b"});
  EXPECT_EQ(Find(), "wwid-eui.01=");
  EXPECT_EQ(found_.disks[0].settings.path, "/mnt/disks/b");
}

TEST_F(DiskFinderTest, AMultipathNvmeDriveKeepsItsWwidAndHasItsPathsCounters) {
  host_.AddDevice("nvme0c0n1", "");
  host_.Write("sys/block/nvme0c0n1/hidden", "1\n");
  host_.Write("sys/block/nvme0c0n1/wwid", "eui.01\n");
  EXPECT_EQ(Find(), "wwid-eui.01=");
  const std::string paths =
      "0 0 nvme0c0n1 1 0 1 0 0 0 0 0 0 0 0\n0 0 nvme0c1n1 2 0 3 0 0 0 0 0 0 0 0\n";
  for (const char* head :
       {"259 0 nvme0n1 0 0 0 0 0 0 0 0 0 0 0", "259 0 nvme0n1 3 0 4 0 0 0 0 0 0 0 0"}) {
    EXPECT_EQ(ParseDiskStats(paths + head).value(), (IoByDevice{{"259:0", {2048, 3}}}));
  }
}

TEST_F(DiskFinderTest, AnUnmountedMountPointIsNeverItsDisk) {
  // The second is how a container sees a host folder with nothing mounted on it.
  for (const std::vector<std::string>& mounts :
       {std::vector<std::string>{}, {"8:1 /mnt/disks/a /mnt/disks/a"}}) {
    host_.SetMounts(mounts);
    EXPECT_EQ(Find(), "");
    EXPECT_FALSE(found_.disks.at(0).settings.scratch);
    EXPECT_EQ(found_.conditions.at(0).reason, "NotMounted");
  }
}

TEST_F(DiskFinderTest, ADiskThatFailsComesBackWhenMended) {
  EXPECT_EQ(Find(), "wwid-eui.01=");
  host_.SetMounts({"259:0 / /mnt/disks/a ro"});
  EXPECT_EQ(Find(), "wwid-eui.01=read-only");
  host_.Write("proc/1/mountinfo", "2 1 259:0 / /mnt/disks/a rw - ext4 none rw,emergency_ro\n");
  EXPECT_EQ(Find(), "wwid-eui.01=read-only");
  host_.SetMounts({});
  EXPECT_EQ(Find(), "wwid-eui.01=gone: not mounted");
  host_.SetMounts({"259:0 / /mnt/disks/a"});
  EXPECT_EQ(Find(), "wwid-eui.01=");
  host_.Remove("sys/block/nvme0n1");
  EXPECT_EQ(Find(), "wwid-eui.01=gone: the device has been removed");
  EXPECT_EQ(Find(), "wwid-eui.01=gone: the device has been removed");
}

TEST_F(DiskFinderTest, AFileSystemThatOutlivesItsDriveIsNoNewDiskButAnotherInItsPlaceIs) {
  volumes_["pv"].path = "/mnt/disks/a";
  Find();
  host_.Remove("sys/block/nvme0n1");
  Find();
  EXPECT_EQ(Find(), "wwid-eui.01=gone: the device has been removed");
  EXPECT_EQ(found_.volumes.at("pv"), "wwid-eui.01");
  host_.SetMounts({"0:9999 / /mnt/disks/a"});
  EXPECT_EQ(Find(), "path_mnt_disks_a=");
}

TEST_F(DiskFinderTest, AFileSystemThatOtherMachinesMayShareIsNoDisk) {
  for (const std::string type : {"nfs4", "fuse.glusterfs"}) {
    host_.Write("proc/1/mountinfo", "2 1 0:9999 / /mnt/disks/a rw - " + type + " filer:/a rw\n");
    EXPECT_EQ(Find(), "");
    EXPECT_EQ(found_.conditions.at(0).message,
              "/mnt/disks/a is on " + type +
                  ", which other machines may share; only local disks are used");
  }
}

TEST_F(DiskFinderTest, ADiskThatIsNoLongerConfiguredStaysWhileItIsHeld) {
  Find();
  settings_.clear();
  EXPECT_EQ(Find({"wwid-eui.01"}), "wwid-eui.01=gone: no longer at a configured path");
  EXPECT_EQ(Find(), "");
}

TEST_F(DiskFinderTest, AVolumeIsOnTheDiskThatReallyHoldsIt) {
  host_.AddDevice("sdz", "8:99");
  for (const char* folder : {"mnt/disks/a/plain/x", "mnt/disks/a/nested/x", "srv/x"})
    host_.Write(folder, "");
  std::filesystem::create_directory_symlink("../../../srv", host_.path() + "/mnt/disks/a/link");
  host_.SetMounts({"259:0 / /mnt/disks/a", "8:99 / /mnt/disks/a/nested"});
  for (const char* name : {"plain", "nested", "link", "absent"})
    volumes_[name].path = std::string("/mnt/disks/a/") + name;
  Find();
  EXPECT_EQ(found_.volumes,
            (std::map<std::string, std::string>{{"plain", "wwid-eui.01"}, {"link", kBoot}}));
}

TEST_F(DiskFinderTest, AVolumeStaysOnItsUnmountedDiskUntilThatIsReplaced) {
  host_.Write("mnt/disks/a/volume/x", "");
  volumes_["pv"].path = "/mnt/disks/a/volume";
  Find();
  host_.SetMounts({});
  Find({"wwid-eui.01"});
  EXPECT_EQ(found_.volumes.at("pv"), "wwid-eui.01");
  host_.AddDevice("nvme1n1", "259:9");
  host_.Write("sys/block/nvme1n1/wwid", "eui.02\n");
  host_.SetMounts({"259:9 / /mnt/disks/a"});
  Find({"wwid-eui.01"});
  EXPECT_EQ(found_.volumes.at("pv"), "wwid-eui.02");
}

TEST(HostDisk, IsFullAtItsFloor) {
  HostDisk disk{.space = Space{.size = 1000, .free = 51}};
  EXPECT_EQ(disk.Fault(), "");
  disk.space->free = 50;
  EXPECT_TRUE(disk.Fault().starts_with("full"));
}

TEST(Calibrate, NamesWhatIsWrongBeforeItWrites) {
  const TempFolder folder;
  const auto error = [](const CalibrateOptions& options) {
    return Message(Calibrate(options, [](const std::string&) { ADD_FAILURE(); }).status());
  };
  EXPECT_EQ(error({folder.path(), "1Mi"}), "--size must be at least 16Mi");
  EXPECT_TRUE(error({folder.path() + "/absent"}).ends_with("/absent: No such file or directory"));
}

TEST_F(DiskFinderTest, ProvisionedVolumesAreFoundByTheirPathTheirDeviceOrTheirClass) {
  host_.AddDevice("nvme1n1", "259:1");
  host_.Write("sys/block/nvme1n1/wwid", "eui.02\n");
  settings_.push_back({.path = "/dev/nvme1n1", .scratch = false, .storage_classes = {"lvm"}});
  volumes_ = {{"not-made-yet", {.path = "/mnt/disks/a/pvc-1", .made_on_use = true}},
              {"raw", {.path = "/dev/disk/by-id/nvme-eui.02-part1"}},
              {"logical", {.storage_class = "lvm"}},
              {"remote", {.storage_class = "ebs"}}};
  EXPECT_EQ(Find(), "wwid-eui.01= wwid-eui.02=");
  EXPECT_EQ(found_.volumes, (std::map<std::string, std::string>{{"not-made-yet", "wwid-eui.01"},
                                                                {"raw", "wwid-eui.02"},
                                                                {"logical", "wwid-eui.02"}}));

  settings_[0].storage_classes = {"lvm"};
  Find();
  EXPECT_FALSE(found_.volumes.contains("logical"));
  EXPECT_EQ(found_.conditions.at(0).reason, "AmbiguousStorageClass");
}

}  // namespace
}  // namespace berth::plugin
