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

// Returns the sum of the named counters in a file of "name value" lines: meminfo, a NUMA node's
// meminfo, memory.stat or cpu.stat. Values in kB come back as bytes. A name that is missing is an
// error.
absl::StatusOr<Amount> SumCounters(std::string_view text, std::span<const std::string_view> names);
absl::StatusOr<Amount> ParseCounter(std::string_view text, std::string_view name);

// Sums the named counters of a memory.numa_stat file for each NUMA node. The unit is the file's
// own: pages on cgroup v1, and bytes on v2.
using ByNumaNode = std::map<int, Amount>;
absl::StatusOr<ByNumaNode> SumNumaCounters(std::string_view text,
                                           std::span<const std::string_view> names);

// Returns each CPU's idle plus iowait time from /proc/stat, in clock ticks.
absl::StatusOr<std::map<int, Amount>> ParseIdleTicks(std::string_view text);

// I/O counters, for one direction or for both together.
struct Io {
  Amount bytes = 0;
  Amount operations = 0;
  bool operator==(const Io&) const = default;
};
using IoByDevice = std::map<std::string, Io>;  // By "major:minor".

// Parses /proc/diskstats.
absl::StatusOr<IoByDevice> ParseDiskStats(std::string_view text);

// A cgroup's I/O counters. Reads and writes are kept apart, because each has its own limit.
struct DirectedIo {
  IoByDevice reads;
  IoByDevice writes;

  IoByDevice Together() const;
};
// Parses cgroup v2's io.stat.
absl::StatusOr<DirectedIo> ParseIoStat(std::string_view text);
// Parses cgroup v1's blkio.throttle.io_service_bytes and blkio.throttle.io_serviced.
absl::StatusOr<DirectedIo> ParseBlkio(std::string_view bytes, std::string_view operations);

}  // namespace berth::plugin
