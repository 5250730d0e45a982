// The files of /proc, /sys and cgroups.
#include "deviceplugin/host/kernel_text.h"
#include "deviceplugin/host/mounts.h"
#include "tests/fuzz/fuzz.h"

namespace berth::plugin {

void Exercise(const std::string& input) {
  constexpr std::string_view kNames[] = {"anon", "shmem"};
  Require(SumCounters(input, kNames).value_or(0) >= 0, "counters are not negative");
  Require(ParseCounter(input, "MemTotal").value_or(0) >= 0, "a counter is not negative");
  for (const auto& by_id : {SumNumaCounters(input, kNames), ParseIdleTicks(input)}) {
    if (!by_id.ok()) continue;
    for (const auto& [id, amount] : *by_id)
      Require(id >= 0 && amount >= 0, "no id or sum is negative");
  }
  for (const IoByDevice& by_device : {ParseDiskStats(input).value_or(IoByDevice()),
                                      ParseIoStat(input).value_or(DirectedIo()).Together(),
                                      ParseBlkio(input, input).value_or(DirectedIo()).Together()}) {
    for (const auto& [device, io] : by_device) {
      Require(io.bytes >= 0 && io.operations >= 0, "I/O is not negative");
    }
  }
  const std::vector<Mount> mounts = ParseMounts(input).value_or(std::vector<Mount>());
  for (const Mount& mount : mounts) Require(!mount.point.empty(), "a mount has a point");
  const MountTree tree(mounts, true);
  Require(!tree.IsMountPoint("/mnt/a") || tree.Holding("/mnt/a")->point == "/mnt/a",
          "a mount point is on its own mount");
}

}  // namespace berth::plugin

void berth::Fuzz(const std::string& input) { plugin::Exercise(input); }
