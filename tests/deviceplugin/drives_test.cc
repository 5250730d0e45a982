// Which drives lie under a disk, what kind they are, and what the disk is called.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "deviceplugin/report/describe.h"
#include "deviceplugin/report/pod_io.h"
#include "tests/deviceplugin/fake_host.h"

namespace berth::plugin {
namespace {

class DrivesTest : public testing::Test {
 protected:
  DrivesTest() { host_.Write("mnt/disks/b/x", ""); }

  HostDisks Disks() const { return host_.Survey(profile_).disks; }
  std::string MessageOf(const std::string& type) const {
    for (const Condition& each :
         DescribeMachine(host_.Survey(profile_), profile_, {}, {}).conditions)
      if (each.type == type) return each.message;
    return {};
  }
  void Mount(const std::string& lines) const {
    host_.Write("proc/1/mountinfo", "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n" + lines);
  }
  // The id of the disk at /mnt/disks/a, as a new plugin process finds it and saves it.
  std::string IdAfterRestart(const std::set<std::string>& held = {}) const {
    DiskFinder finder(host_.paths());
    std::string id = finder.Find(profile_.disks, {}, held, true).disks.at(0).id;
    host_.Write("var/lib/berth/disk-ids", finder.IdsToSave());
    return id;
  }

  FakeHost host_;
  Profile profile_{.disks = {{.path = "/mnt/disks/*"}}};
};

TEST_F(DrivesTest, ABtrfsOnTwoDrivesIsOneDiskWithTheCountersOfBoth) {
  host_.AddDevice("nvme1n1", "259:1", "pci0/nvme/nvme1");
  host_.Write("sys/block/nvme1n1/wwid", "eui.02\n");
  for (const std::string name : {"nvme0n1", "nvme1n1"})
    host_.Link("sys/fs/btrfs/12-34/devices/" + name, "/sys/block/" + name);
  Mount("2 1 0:41 / /mnt/disks/a rw - btrfs /dev/nvme0n1 rw\n");
  const HostDisk disk = Disks().disks.at(0);
  EXPECT_EQ(disk.block->numa_nodes, (IdSet{0, 1}));
  EXPECT_EQ(disk.entries, (std::set<std::string>{"259:0", "259:1"}));
  EXPECT_EQ(MeteredDisk{&disk}.Gain({{"259:0", {5, 1}}, {"259:1", {7, 2}}}, {}), (Io{12, 3}));
  EXPECT_THAT(MessageOf("DiskLimits"), testing::HasSubstr("a btrfs on 2 devices"));

  // After a reboot the mount table can name the other drive.
  EXPECT_EQ(IdAfterRestart(), "wwid-eui.01");
  Mount("2 1 0:41 / /mnt/disks/a rw - btrfs /dev/nvme1n1 rw\n");
  EXPECT_EQ(IdAfterRestart(), "wwid-eui.01");
}

TEST_F(DrivesTest, ABtrfsIsFoundWholeByTheLinksThatUdevMakes) {
  host_.Write("sys/block/nvme0n1/nvme0n1p2/dev", "259:7\n");
  host_.AddDevice("nvme1n1", "259:1", "pci0/nvme/nvme1");
  host_.Link("sys/fs/btrfs/12-34/devices/nvme0n1p2", "/sys/block/nvme0n1/nvme0n1p2");
  host_.Link("sys/fs/btrfs/12-34/devices/nvme1n1", "/sys/block/nvme1n1");
  for (const std::string link : {"by-id/nvme-eui.01-part2", "by-uuid/12-34"}) {
    Mount("2 1 0:41 / /mnt/disks/a rw - btrfs /dev/disk/" + link + " rw\n");
    EXPECT_EQ(Disks().disks.at(0).entries, (std::set<std::string>{"259:0", "259:1"})) << link;
  }
}

TEST_F(DrivesTest, NamespacesShareTheirDriveUnlessTheyAreACloudsVolumes) {
  host_.AddDevice("nvme0n2", "259:1", "pci1/nvme/nvme0");
  host_.Write("sys/block/nvme0n2/wwid", "eui.02\n");
  host_.SetMounts({"259:0 / /mnt/disks/a", "259:1 / /mnt/disks/b"});
  EXPECT_THAT(MessageOf("Disks"),
              testing::StartsWith("/mnt/disks/a and /mnt/disks/b share nvme0,"));
  for (const char* model : {"nvme_card-pd", "nvme_card", "MSFT NVMe Accelerator v1.0"}) {
    for (const std::string name : {"nvme0n1", "nvme0n2"})
      host_.Write("sys/block/" + name + "/device/model", model);
    EXPECT_EQ(MessageOf("Disks"), "") << model;
  }
}

TEST_F(DrivesTest, DatasetsShareTheirPoolAndItsSpace) {
  Mount("2 1 0:50 / /mnt/disks/a rw - zfs tank/a rw\n3 1 0:51 / /mnt/disks/b rw - zfs tank/b rw\n");
  const auto is_shared = [&] {
    return std::ranges::count(Disks().conditions, "SharedDrive", &Condition::reason) != 0;
  };
  EXPECT_TRUE(is_shared());
  profile_.disks = {{.path = "/mnt/disks/a"}, {.path = "/mnt/disks/b"}};
  for (const Resource resource : {kDiskBandwidth, kDiskSpace}) {
    EXPECT_TRUE(is_shared());
    for (DiskSettings& disk : profile_.disks) disk.resources[resource].capacity = 5;
  }
  EXPECT_FALSE(is_shared());

  const HostDisks one =
      DiskFinder(host_.paths()).Find({profile_.disks[0]}, {{"pv", {"/mnt/disks/b"}}}, {}, true);
  EXPECT_EQ(one.volumes.at("pv"), one.disks.at(0).id);
}

TEST(DriveKind, GoesByTheTransportAndThenByTheVendor) {
  struct Case {
    std::string folder;  // Under /sys/devices.
    const char* file;
    const char* text;
    DiskKind kind;
  };
  using enum DiskKind;
  for (const Case& each : std::initializer_list<Case>{
           {"pci0/ata1/host0/t/d/block/sda", "device/vendor", "ATA     ", kHdd},
           {"pci0/host0/port-0:0/t/d/block/sda", "queue/rotational", "0", kSsd},
           {"pci0/host0/t/d/block/sda", "device/vendor", "VMware  ", kVirtual},
           {"pci0/ata1/host0/t/d/block/sda", "device/model", "QEMU HARDDISK", kVirtual},
           {"platform/host9/session1/t/d/block/sdb", "device/vendor", "NETAPP", kVirtual},
           {"pci0/host3/rport-3:0-1/t/d/block/sdb", "queue/rotational", "0", kVirtual},
           {"pci0/virtio2/host0/t/d/block/sda", "device/vendor", "DO", kVirtual},
           {"pci0/host7/t/d/block/sdc", "../../../../scsi_host/host7/proc_name", "ib_srp",
            kVirtual},
           {"pci0/nvme/nvme0/nvme0n1", "device/transport", "pcie", kNvme},
           {"pci0/nvme/nvme0/nvme0n1", "device/model", "Amazon EC2 NVMe Instance Storage", kNvme},
           {"pci0/nvme/nvme0/nvme0n1", "device/model", "Amazon Elastic Block Store", kVirtual},
           {"pci0/nvme/nvme0/nvme0n1", "device/device/vendor", "0x15ad", kVirtual},
           {"virtual/nvme-fabrics/ctl/nvme3/nvme3n1", "device/transport", "tcp", kVirtual},
           {"virtual/nvme-subsystem/s0/nvme0n1", "device/nvme4/transport", "rdma", kVirtual},
           {"rbd/0/block/rbd0", "queue/rotational", "0", kVirtual}}) {
    const TempFolder root;
    const std::filesystem::path folder = "sys/devices/" + each.folder;
    root.Write((folder / each.file).lexically_normal(), std::string(each.text) + "\n");
    EXPECT_EQ(KindOfDrive({.root = root.path()}, "/" / folder), each.kind)
        << each.folder << " " << each.text;
  }
}

TEST_F(DrivesTest, ADriveKeepsItsIdWhenTheKernelSpellsItsWwidAnew) {
  host_.Write("sys/block/nvme0n1/device/serial", "S1\n");
  EXPECT_EQ(IdAfterRestart(), "wwid-eui.01");
  for (const char* wwid : {"nvme.144d-5331-4d-00000001", "uuid.0-1", ""}) {
    host_.Write("sys/block/nvme0n1/wwid", wwid);
    EXPECT_EQ(IdAfterRestart(), "wwid-eui.01") << wwid;
  }
  host_.Write("sys/block/nvme0n1/device/serial", "S2\n");
  host_.Write("sys/block/nvme0n1/wwid", "eui.02\n");
  EXPECT_EQ(IdAfterRestart(), "wwid-eui.02");
}

TEST_F(DrivesTest, ACloudVolumeDoesNotInheritTheIdOfTheOneThatWasAttachedInItsPlace) {
  host_.Write("sys/block/nvme0n1/device/serial", "S1\n");
  for (const std::string model : {"nvme_card-pd", "nvme_card"}) {
    host_.Write("sys/block/nvme0n1/device/model", model);
    for (const std::string wwid : {"eui.01", "eui.02"}) {
      host_.Write("sys/block/nvme0n1/wwid", wwid);
      EXPECT_EQ(IdAfterRestart(), "wwid-" + wwid) << model;
    }
  }
}

TEST_F(DrivesTest, ADiskKeepsTheIdThatPodsHoldWhenItsDriveComesToBeFound) {
  // With the number of the real file system under it, the fake disk has that one's id.
  const std::string number = DeviceNumber(host_.path());
  const std::string by_file_system = "fs-" + FileSystemId(host_.path());
  if (by_file_system == "fs-") GTEST_SKIP() << "the temporary folder's file system has no id";
  host_.Write("sys/block/nvme0n1/dev", number);
  Mount("2 1 " + number + " / /mnt/disks/a rw - btrfs /dev/root rw\n");
  EXPECT_EQ(IdAfterRestart(), "wwid-eui.01");
  EXPECT_EQ(IdAfterRestart({by_file_system}), by_file_system);
  EXPECT_EQ(IdAfterRestart(), by_file_system);
}

TEST_F(DrivesTest, ARememberedIdIsNeverTakenFromTheDriveThatHasIt) {
  host_.Write("sys/block/nvme0n1/device/serial", "S1\n");
  IdAfterRestart();
  host_.Write("sys/block/nvme0n1/wwid", "eui.02\n");
  host_.AddDevice("nvme1n1", "259:1");
  host_.Write("sys/block/nvme1n1/wwid", "eui.01\n");
  EXPECT_EQ(IdAfterRestart(), "wwid-eui.02");
}

TEST(DiskIds, ReadsItsStoredFormAndSkipsDamage) {
  const DiskIds ids("fs-01 wwid-eui.01\r\nhalf\nfs-02 a/b\nserial_M_S1_1 wwid-eui.03");
  EXPECT_EQ(ids.Text(), "fs-01 wwid-eui.01\nserial_M_S1_1 wwid-eui.03\n");
  EXPECT_EQ(ids.Recall({"fs-02", "serial M S1 1"}, [](const std::string&) { return false; }),
            "wwid-eui.03");
}

TEST_F(DrivesTest, ALongIdIsShortenedUnlessPodsHoldIt) {
  const std::string wwid = "nvme.1d0f-" + std::string(40, '7') + "-" + std::string(40, '4');
  host_.Write("sys/block/nvme0n1/wwid", wwid + "-00000001");
  const std::string whole = "wwid-" + wwid + "-00000001";
  const std::string shortened = IdAfterRestart();
  EXPECT_EQ(shortened, "wwid-nvme.1d0f-77777777777777777777777777-5c16f7b4149504c6");
  EXPECT_EQ((shortened + "/1023").size(), 63);
  EXPECT_EQ(IdAfterRestart({whole}), whole);

  // If the assignments were lost, the kubelet tells only later what the pods hold.
  DiskFinder finder(host_.paths());
  EXPECT_EQ(finder.Find(profile_.disks, {}, {}, false).disks.at(0).id, shortened);
  EXPECT_EQ(finder.Find(profile_.disks, {}, {whole}, false).disks.at(0).id, whole);
  EXPECT_EQ(finder.Find(profile_.disks, {}, {}, true).disks.at(0).id, whole);

  host_.Write("sys/block/nvme0n1/wwid", wwid + "-00000002");
  EXPECT_NE(IdAfterRestart(), shortened);
}

TEST_F(DrivesTest, TheReportSaysWhereAQuotaCannotBeHad) {
  profile_.disks[0].quota = true;
  Mount("2 1 259:0 / /mnt/disks/a rw - xfs /dev/nvme0n1 rw,pqnoenforce\n");
  EXPECT_THAT(MessageOf("ScratchQuota"), testing::HasSubstr("mounted with prjquota"));
  Mount("2 1 259:0 / /mnt/disks/a rw - xfs /dev/nvme0n1 rw,prjquota\n");
  EXPECT_EQ(MessageOf("ScratchQuota"), "");
}

}  // namespace
}  // namespace berth::plugin
