#include <gtest/gtest.h>
#include <unistd.h>

#include "deviceplugin/enforcement/cgroup_controls.h"
#include "deviceplugin/enforcement/folder_watch.h"
#include "tests/deviceplugin/fake_host.h"

namespace berth::plugin {
namespace {

TEST(Cgroups, FindsPodsUnderEveryDriverAndRoot) {
  const struct {
    const char* marker;
    const char* mount;
    const char* pod;
  } rows[] = {{"cgroup.controllers", "", "/kubepods/poda-b"},
              {"cgroup.controllers", "",
               "/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-poda_b.slice"},
              {"cgroup.controllers", "",
               "/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-poda_b.slice"},
              {"memory/tasks", "/memory", "/custom/root/kubepods/burstable/poda-b"},
              {"memory/tasks", "/memory",
               "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-poda_b.slice"}};
  for (const auto& row : rows) {
    const TempFolder root;
    root.Write(std::string("sys/fs/cgroup/") + row.marker, "");
    EXPECT_TRUE(absl::IsNotFound(Cgroups::Find({.root = root.path()}).status()));
    root.Write(std::string("sys/fs/cgroup") + row.mount + row.pod + "/tasks", "");
    const Cgroups cgroups = Cgroups::Find({.root = root.path()}).value();
    EXPECT_EQ(cgroups.OfPod("a-b"), row.pod);
    EXPECT_FALSE(cgroups.OfPod("other"));
    EXPECT_FALSE(cgroups.OfPod("a-b/.."));
  }
}

class CgroupV1 : public testing::Test {
 protected:
  CgroupV1() {
    host_.Remove("sys/fs/cgroup");
    Write("memory", "/memory.stat",
          "active_anon 1\ntotal_inactive_anon 10\ntotal_active_anon 20\ntotal_unevictable 3\n");
    cgroups_ = Cgroups::Find(host_.paths()).value();
  }
  void Write(const std::string& controller, const std::string& file, const std::string& text) {
    host_.Write("sys/fs/cgroup/" + controller + "/kubepods" + file, text);
  }

  FakeHost host_;
  Cgroups cgroups_;
};

TEST_F(CgroupV1, ReadsTheHierarchicalCounters) {
  Write("memory", "/memory.numa_stat",
        "anon=1 N0=1 N1=0\nhierarchical_anon=5 N0=2 N1=3\nhierarchical_unevictable=1 N0=0 N1=1\n");
  Write("blkio", "/blkio.throttle.io_service_bytes_recursive",
        "8:0 Read 5\n8:0 Write 7\n8:0 Sync 12\n8:0 Total 12\nTotal 12\n");
  Write("blkio", "/blkio.throttle.io_serviced_recursive", "8:0 Read 1\n8:0 Write 2\n");
  EXPECT_EQ(cgroups_.Memory("/kubepods").value(), 33);
  EXPECT_EQ(cgroups_.MemoryByNumaNode("/kubepods").value(),
            (ByNumaNode{{0, 2 * getpagesize()}, {1, 4 * getpagesize()}}));
  EXPECT_TRUE(cgroups_.DiskIo("/kubepods").value() == (IoByDevice{{"8:0", {12, 3}}}));
}

TEST_F(CgroupV1, APinReachesEachContainerAndMovesItsPages) {
  for (const std::string group : {"/pod", "/pod/sandbox"}) {
    Write("cpuset", group + "/cpuset.cpus", "0-3\n");
    Write("cpuset", group + "/cpuset.mems", "0-1\n");
    Write("cpuset", group + "/cpuset.memory_migrate", "0\n");
  }
  EXPECT_TRUE(ApplyPin(cgroups_, "/kubepods/pod", {{2, 3}, {1}}).value());
  for (const std::string group :
       {"sys/fs/cgroup/cpuset/kubepods/pod/", "sys/fs/cgroup/cpuset/kubepods/pod/sandbox/"}) {
    EXPECT_EQ(host_.Read(group + "cpuset.cpus"), "2-3");
    EXPECT_EQ(host_.Read(group + "cpuset.mems"), "1");
    EXPECT_EQ(host_.Read(group + "cpuset.memory_migrate"), "1");
  }
  EXPECT_FALSE(ApplyPin(cgroups_, "/kubepods/pod", {{2, 3}, {1}}).value());
}

TEST_F(CgroupV1, ALimitGoesOnEachContainer) {
  for (const std::string file : {"read_bps", "write_bps", "read_iops", "write_iops"}) {
    Write("blkio", "/pod/app/blkio.throttle." + file + "_device", "");
  }
  EXPECT_TRUE(ApplyLimits(cgroups_, "/kubepods/pod", {{"8:0", 5000}}).value());
  EXPECT_EQ(host_.Read("sys/fs/cgroup/blkio/kubepods/pod/app/blkio.throttle.write_bps_device"),
            "8:0 5000");
  EXPECT_EQ(host_.Read("sys/fs/cgroup/blkio/kubepods/pod/app/blkio.throttle.write_iops_device"),
            "");
  EXPECT_FALSE(ApplyLimits(cgroups_, "/kubepods/pod", {{"8:0", 5000}}).value());
}

TEST(FolderWatch, IsQuietUntilAFileIsWrittenOrAFolderMade) {
  const TempFolder root;
  FolderWatch watch;
  for (const std::string name : {"read", "written", "grown"}) {
    root.Write(name + "/file", "");
    watch.Add(name, root.path() + "/" + name);
  }
  watch.Add("absent", root.path() + "/absent");
  EXPECT_TRUE(ReadFile(root.path() + "/read/file").ok());
  root.Write("written/file", "x");
  root.Write("grown/child/file", "");
  watch.Poll();
  for (const std::string name : {"read", "written", "grown", "absent", "unknown"}) {
    EXPECT_EQ(watch.IsQuiet(name), name == "read") << name;
  }
}

TEST(FolderWatch, ASharedFolderCountsForAllAndTheKernelsEventFilesForNone) {
  const TempFolder root;
  FolderWatch watch;
  for (const std::string name : {"a", "b"}) root.Write(name + "/memory.events", "");
  for (const std::string name : {"a", "b"}) {
    watch.Add(name, root.path() + "/" + name);
    watch.AddShared(name, root.path());
  }
  root.Write("a/memory.events", "high 1");
  watch.Poll();
  EXPECT_TRUE(watch.IsQuiet("a"));
  watch.Forget("a");
  root.Write("cgroup.subtree_control", "-cpuset");
  watch.Poll();
  EXPECT_FALSE(watch.IsQuiet("b"));
}

TEST(KernelText, ReadsOddButRealFiles) {
  EXPECT_TRUE(
      ParseIoStat("7:0 8:0 rbytes=1 wbytes=2 rios=3 wios=4 dbytes=99 dios=9\n")->Together() ==
      (IoByDevice{{"7:0", {}}, {"8:0", {3, 7}}}));
  const Mount mount =
      ParseMounts("36 1 8:1 /a /mnt/my\\040disk ro,relatime master:1 shared:2 - xfs /dev/sda1 rw\n")
          .value()
          .at(0);
  EXPECT_EQ(mount.point, "/mnt/my disk");
  EXPECT_EQ(mount.type, "xfs");
  EXPECT_TRUE(mount.read_only && !mount.file_system_read_only);
}

TEST(KernelText, WhatIsMalformedOrMissingIsNotZero) {
  EXPECT_FALSE(ParseDiskStats("8 0 sda 1 2\n").ok());
  EXPECT_FALSE(ParseIdleTicks("intr 5\n").ok());
  EXPECT_FALSE(ParseCounter("inactive_anon 5\n", "active_anon").ok());
  EXPECT_FALSE(ParseCounter("usage_usec -5\n", "usage_usec").ok());
  EXPECT_FALSE(ParseIdleTicks("cpu4294967296 0 0 0 9 0\n").ok());
  const std::string_view anon[] = {"anon"};
  EXPECT_FALSE(SumNumaCounters("anon N4294967295=1\n", anon).ok());
  EXPECT_FALSE(ParseMounts("nonsense\n").ok());
}

}  // namespace
}  // namespace berth::plugin
