#include "deviceplugin/host/mounts.h"

#include <gtest/gtest.h>

#include "tests/deviceplugin/fake_host.h"

namespace berth::plugin {
namespace {

constexpr const char* kRootMount = "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n";

std::string SourceAt(const std::string& table, const std::string& path) {
  const MountTree tree(ParseMounts(table).value(), true);
  return tree.Holding(path)->source;
}

TEST(MountTree, APathLeadsToTheMountThatHidesTheOthers) {
  const std::string data = kRootMount + std::string("2 1 8:16 / /mnt/data rw - xfs data rw\n");
  EXPECT_EQ(SourceAt(data, "/mnt/data/x"), "data");
  EXPECT_EQ(SourceAt(data, "/mnt/database"), "/dev/sda1");
  const std::string over_parent = data + "3 1 8:32 / /mnt rw - xfs later rw\n";
  EXPECT_EQ(SourceAt(over_parent, "/mnt/data"), "later");
  EXPECT_EQ(SourceAt(over_parent + "4 2 8:48 / /mnt/data/in rw - xfs in rw\n", "/mnt/data/in"),
            "later");
  EXPECT_EQ(SourceAt(over_parent + "4 3 8:48 / /mnt/data rw - xfs anew rw\n", "/mnt/data"), "anew");
  // The kernel may list a mount before the one that it lies on.
  EXPECT_EQ(SourceAt("3 2 8:32 / /mnt/data rw - xfs top rw\n" + data, "/mnt/data"), "top");
}

TEST(MountTree, WithoutIdsTheLaterMountHidesTheEarlierUnlessItIsTheRoot) {
  const std::string table = "data /mnt/data xfs rw 0 0\nroot / ext4 rw 0 0\n";
  EXPECT_EQ(SourceAt(table, "/mnt/data"), "data");
  EXPECT_EQ(SourceAt(table + "later /mnt ext4 rw 0 0\n", "/mnt/data"), "later");
}

TEST(MountTree, MountsThatAreEachOthersParentsLeadNowhere) {
  const MountTree tree(
      ParseMounts("1 2 8:1 / / rw - ext4 a rw\n2 1 8:1 / / rw - ext4 b rw\n").value(), true);
  EXPECT_EQ(tree.Holding("/mnt"), nullptr);
}

TEST(MountTree, TellsAMountFromAFolderWhateverItsName) {
  struct Case {
    const char* mounts;
    const char* path;
    bool mounted;
  };
  const std::string container = "1 0 0:70 / / rw - overlay overlay rw\n";
  for (const Case& each : std::initializer_list<Case>{
           {"2 1 0:41 /a /mnt/a rw - btrfs /dev/sdb rw,subvol=/a", "/mnt/a", true},
           {"2 1 0:41 /data /data rw - btrfs /dev/sdb rw,subvol=/data", "/data", true},
           {"2 1 0:41 /@/mnt/a /mnt/a rw - btrfs /dev/sda2 rw,subvol=/@", "/mnt/a", false},
           {"2 1 0:41 /@/mnt/a /mnt/a rw - btrfs /dev/sda2 rw,subvol=/@/mnt/a", "/mnt/a", false},
           {"2 1 8:1 /mnt/a /mnt/a rw - ext4 /dev/sda1 rw", "/mnt/a", false},
           {"2 1 8:1 /mnt /mnt rw - ext4 /dev/sda1 rw\n3 2 8:16 /a /mnt/a rw - xfs /dev/sdb rw",
            "/mnt/a", true},
           {"2 1 8:1 /mnt /mnt rw - ext4 /dev/sda1 rw\n3 2 8:1 /mnt/a /mnt/a rw - ext4 /dev/sda1 "
            "rw",
            "/mnt/a", false}}) {
    const MountTree tree(ParseMounts(container + each.mounts).value(), false);
    EXPECT_EQ(tree.IsMountPoint(each.path), each.mounted) << each.mounts;
  }
}

TEST(HostRoot, LinksAreFollowedWithinIt) {
  const FakeHost host;
  host.Link("var/lib/kubelet", "/mnt/disks/a/kubelet");
  host.Link("up", "../../../../etc");
  host.Link("loop", "/loop");
  host.Link("disks", "/mnt/disks");
  const HostPaths paths = host.paths();
  EXPECT_EQ(paths.At("/var/lib/kubelet/../x"), host.path() + "/mnt/disks/a/x");
  EXPECT_EQ(paths.At("/up/passwd"), host.path() + "/etc/passwd");
  EXPECT_FALSE(std::filesystem::exists(paths.At("/loop/x")));

  const HostDisk disk = host.Survey({.disks = {{.path = "/disks/*"}}}).disks.disks.at(0);
  EXPECT_EQ(disk.settings.path, "/disks/a");
  EXPECT_EQ(disk.key, "nvme0n1");
  EXPECT_TRUE(disk.is_default);
}

TEST(HostRoot, TheMountTableIsFoundWhereverAToolHasKeptIt) {
  for (const char* file : {"proc/self/mountinfo", "proc/mounts", "etc/mtab"}) {
    const FakeHost host;
    host.Write("proc/1/mountinfo", "");
    EXPECT_EQ(host.Survey().disks.conditions.at(0).reason, "Unreadable");
    host.Write(file, std::string_view(file).ends_with("info") ? kRootMount
                                                              : "/dev/sda1 / ext4 rw 0 0\r\n");
    EXPECT_EQ(host.Survey().disks.disks.at(0).key, "sda") << file;
  }
}

TEST(HostRoot, DevicesAreFoundWithoutSysBlock) {
  const FakeHost host;
  host.Remove("sys/block");
  host.Link("sys/class/block/sda", "/sys/devices/pci0/ata1/block/sda");
  host.Link("sys/class/block/sda1", "sda/sda1");
  const HostDisk disk = host.Survey().disks.disks.at(0);
  EXPECT_EQ(disk.id + disk.Fault(), "wwn-0x5000c500a1b2c3d4");
  EXPECT_EQ(disk.block->numa_nodes, IdSet{0});
}

TEST(HostRoot, ARootDeviceWithNoNameIsFoundByTheKernelsCommandLine) {
  const FakeHost host;
  host.Write("proc/1/mountinfo", "1 0 0:30 / / rw - btrfs /dev/root rw\n");
  host.Link("dev/disk/by-partuuid/ab-01", "../../sda1");
  host.Link("sys/fs/btrfs/12-34/devices/sda1", "/sys/block/sda/sda1");
  for (const char* root : {"/dev/sda1", "8:1", "PARTUUID=ab-01", "UUID=12-34"}) {
    host.Write("proc/cmdline", std::string("quiet root=") + root + " ro\n");
    EXPECT_EQ(host.Survey().disks.disks.at(0).key, "sda") << root;
  }
}

}  // namespace
}  // namespace berth::plugin
