// Parsers for the files of /proc, /sys and cgroups. They take text and open nothing.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "core/units/amount.h"

namespace berth::plugin {

// The sum of the named counters in a file of "name value" lines: meminfo, a NUMA node's meminfo,
// memory.stat or cpu.stat. Values in kB come back as bytes. A name that is missing is an error.
absl::StatusOr<Amount> SumCounters(std::string_view text, std::span<const std::string_view> names);
absl::StatusOr<Amount> ParseCounter(std::string_view text, std::string_view name);

// The same for memory.numa_stat of either cgroup version, by NUMA node, in the file's own unit.
using ByNumaNode = std::map<int, Amount>;
absl::StatusOr<ByNumaNode> SumNumaCounters(std::string_view text,
                                           std::span<const std::string_view> names);

// From /proc/stat: each CPU's idle and iowait time, in clock ticks.
absl::StatusOr<std::map<int, Amount>> ParseIdleTicks(std::string_view text);

// Reads and writes together.
struct Io {
  Amount bytes = 0;
  Amount operations = 0;
  bool operator==(const Io&) const = default;
};
using IoByDevice = std::map<std::string, Io>;  // By "major:minor".

absl::StatusOr<IoByDevice> ParseDiskStats(std::string_view text);
// cgroup v2's io.stat.
absl::StatusOr<IoByDevice> ParseIoStat(std::string_view text);
// cgroup v1's blkio.throttle.io_service_bytes and io_serviced.
absl::StatusOr<IoByDevice> ParseBlkio(std::string_view bytes, std::string_view operations);

struct Mount {
  std::string device;  // "major:minor"; empty where the source does not say.
  std::string root;    // The folder of the file system that is mounted.
  std::string point;
  std::string type;
  std::string source;
  bool read_only = false;              // This mount of it.
  bool file_system_read_only = false;  // Every mount of it, as after an I/O error.
};
// /proc/PID/mountinfo or /proc/mounts, in their order.
absl::StatusOr<std::vector<Mount>> ParseMounts(std::string_view text);

}  // namespace berth::plugin
