#include "tests/deviceplugin/fake_host.h"

#include <fmt/core.h>

#include "core/text.h"
#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {

namespace fs = std::filesystem;

FakeHost::FakeHost() {
  Write("sys/devices/system/cpu/online", "0-3\n");
  Write("sys/devices/system/node/online", "0-1\n");
  for (int cpu = 0; cpu < 4; ++cpu) {
    const std::string folder = fmt::format("sys/devices/system/cpu/cpu{}/topology/", cpu);
    Write(folder + "thread_siblings", fmt::format("{:x}\n", 1 << cpu));
    Write(folder + "core_siblings", cpu < 2 ? "3\n" : "c\n");
  }
  for (const int node : {0, 1}) {
    const std::string folder = fmt::format("sys/devices/system/node/node{}/", node);
    Write(folder + "cpumap", node == 0 ? "3\n" : "c\n");
    Write(folder + "cpulist", node == 0 ? "0-1\n" : "2-3\n");
    Write(folder + "distance", node == 0 ? "10 21\n" : "21 10\n");
  }
  SetHeldMemory(0, 0);
  Write("proc/cpuinfo", "");
  Write("proc/stat", "cpu0 0 0 0 0 0 0 0 0\n");
  Write("proc/diskstats", "8 0 sda 0 0 0 0 0 0 0 0 0 0 0\n259 0 nvme0n1 0 0 0 0 0 0 0 0 0 0 0\n");

  AddDevice("sda", "8:0", "pci0/ata1");
  Write("sys/block/sda/sda1/dev", "8:1\n");
  Write("sys/block/sda/sda2/dev", "8:2\n");
  Write("sys/block/sda/device/wwid", "naa.5000c500a1b2c3d4\n");
  Write("sys/devices/pci0/numa_node", "0\n");
  AddDevice("nvme0n1", "259:0", "pci1/nvme/nvme0");
  Write("sys/block/nvme0n1/wwid", "eui.01\n");
  Write("sys/devices/pci1/numa_node", "1\n");
  fs::create_directories(path() + "/mnt/disks/a");
  fs::create_directories(path() + "/var/lib/berth");
  SetMounts({"259:0 / /mnt/disks/a"});

  Write("sys/fs/cgroup/cgroup.controllers", "cpuset cpu io memory\n");
  for (const char* file : {"/cpuset.cpus", "/io.max", "/io.stat"})
    Write(kPodsCgroup + std::string(file), "");
  Write(kPodsCgroup + std::string("/cpu.stat"), "usage_usec 0\n");
  SetCgroupMemory(kPodsCgroup, 0, 0);
}

Machine FakeHost::Survey(const Profile& profile) const {
  return Surveyor(paths()).Survey(profile, {}, {}, true).value();
}

std::string FakeHost::Read(const std::string& name) const {
  return ReadAttribute(path() + "/" + name);
}
bool FakeHost::Has(const std::string& name) const { return Exists(path() + "/" + name); }
void FakeHost::Remove(const std::string& name) const { fs::remove_all(path() + "/" + name); }

void FakeHost::AddDevice(const std::string& name, const std::string& number,
                         const std::string& parent) const {
  const std::string folder = fmt::format("devices/{}/block/{}", parent, name);
  Write("sys/" + folder + "/dev", number + "\n");
  fs::create_directories(path() + "/sys/block");
  fs::create_directory_symlink("../" + folder, path() + "/sys/block/" + name);
}

void FakeHost::SetMounts(const std::vector<std::string>& lines) const {
  std::string text = "1 0 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n";
  std::vector<std::string> points = {""};
  for (const std::string& line : lines) {
    const std::vector<std::string_view> fields = Split(line);
    const std::string point(fields[2]);
    std::size_t parent = points.size();
    while (!(point + "/").starts_with(points[parent - 1] + "/")) --parent;
    points.push_back(point);
    text += fmt::format("{} {} {} {} {} rw - ext4 none {}\n", points.size(), parent, fields[0],
                        fields[1], point, fields.size() > 3 ? "ro,errors=remount-ro" : "rw");
  }
  Write("proc/1/mountinfo", text);
}

void FakeHost::Link(const std::string& name, const std::string& target) const {
  const fs::path link = path() + "/" + name;
  fs::create_directories(link.parent_path());
  fs::create_symlink(target, link);
}

void FakeHost::SetHeldMemory(int node0, int node1) const {
  // Page cache fills the rest, and must not count.
  const auto meminfo = [](const std::string& prefix, int gibibytes, int held) {
    return fmt::format(
        "{0}MemTotal: {1} kB\n{0}MemFree: 0 kB\n{0}Active(anon): {2} kB\n{0}Inactive(anon): {2} "
        "kB\n"
        "{0}Active(file): {3} kB\n{0}Unevictable: 0 kB\n",
        prefix, gibibytes << 20, held * 512, (gibibytes << 20) - held * 1024);
  };
  Write("proc/meminfo", meminfo("", 16, node0 + node1));
  Write("sys/devices/system/node/node0/meminfo", meminfo("Node 0 ", 8, node0));
  Write("sys/devices/system/node/node1/meminfo", meminfo("Node 1 ", 8, node1));
}

void FakeHost::SetCgroupMemory(const std::string& cgroup, int node0, int node1) const {
  const Amount first = Amount{node0} << 20;
  const Amount second = Amount{node1} << 20;
  Write(
      cgroup + "/memory.stat",
      fmt::format("file 999999999\nactive_file 0\ninactive_anon 0\nactive_anon {}\nunevictable 0\n",
                  first + second));
  Write(cgroup + "/memory.numa_stat",
        fmt::format("inactive_anon N0=0 N1=0\nactive_anon N0={} N1={}\nunevictable N0=0 N1=0\n",
                    first, second));
}

std::string FakeHost::AddPodCgroup(const std::string& uid, std::string_view qos) const {
  std::string cgroup =
      fmt::format("{0}/kubepods-{1}.slice/kubepods-{1}-pod{2}.slice", kPodsCgroup, qos, uid);
  for (const char* file : {"/cpuset.cpus", "/cpuset.mems", "/io.max"}) Write(cgroup + file, "\n");
  return cgroup;
}

}  // namespace berth::plugin
