#include "deviceplugin/host/kernel_text.h"

#include <fmt/core.h>

#include "core/text.h"

namespace berth::plugin {
namespace {

using Fields = std::vector<std::string_view>;

absl::Status Malformed(std::string_view line) { return Invalid("unexpected line " + Quoted(line)); }

// Adds a field that must be a number from 0 up, times `scale`.
bool Accumulate(std::string_view field, Amount& sum, Amount scale = 1) {
  const std::optional<std::int64_t> number = ParseInteger(field);
  if (!number || *number < 0) return false;
  sum = SaturatingAdd(sum, SaturatingMultiply(*number, scale));
  return true;
}

// The number of a CPU or a NUMA node.
std::optional<int> ParseId(std::string_view field) {
  const std::optional<std::int64_t> id = ParseInteger(field);
  if (!id || *id < 0 || *id > UINT16_MAX) return std::nullopt;
  return static_cast<int>(*id);
}

// What follows `name` on its line, where it stands as a whole word.
absl::StatusOr<Fields> FieldsAfter(std::string_view text, std::string_view name) {
  for (std::size_t at = text.find(name); at != std::string_view::npos;
       at = text.find(name, at + 1)) {
    const std::string_view rest = text.substr(at + name.size());
    if ((at == 0 || text[at - 1] == '\n' || text[at - 1] == ' ') && !rest.empty() &&
        (rest[0] == ':' || rest[0] == ' ' || rest[0] == '=')) {
      return Split(rest.substr(1, rest.find('\n') - 1), " ");
    }
  }
  return Invalid(fmt::format("no counter {}", name));
}

// "nvme0n1" for "nvme0c3n1", one of its hidden paths under native multipath. Otherwise empty.
std::string NvmeHeadOf(std::string_view name) {
  const std::size_t controller = name.find('c');
  const std::size_t space = name.find('n', controller);
  if (!name.starts_with("nvme") || space == std::string_view::npos) return {};
  return fmt::format("{}{}", name.substr(0, controller), name.substr(space));
}

}  // namespace

absl::StatusOr<Amount> SumCounters(std::string_view text, std::span<const std::string_view> names) {
  Amount sum = 0;
  for (const std::string_view name : names) {
    BERTH_ASSIGN_OR_RETURN(const Fields fields, FieldsAfter(text, name));
    if (fields.empty() || !Accumulate(fields[0], sum, fields.back() == "kB" ? 1024 : 1)) {
      return Malformed(name);
    }
  }
  return sum;
}

absl::StatusOr<Amount> ParseCounter(std::string_view text, std::string_view name) {
  return SumCounters(text, {&name, 1});
}

absl::StatusOr<ByNumaNode> SumNumaCounters(std::string_view text,
                                           std::span<const std::string_view> names) {
  ByNumaNode sums;
  for (const std::string_view name : names) {
    BERTH_ASSIGN_OR_RETURN(const Fields fields, FieldsAfter(text, name));
    for (const std::string_view field : fields) {
      if (!field.starts_with('N')) continue;
      const std::size_t equals = field.find('=');
      const std::optional<int> id = ParseId(field.substr(1, equals - 1));
      if (!id || !Accumulate(field.substr(equals + 1), sums[*id])) {
        return Malformed(field);
      }
    }
  }
  return sums;
}

absl::StatusOr<std::map<int, Amount>> ParseIdleTicks(std::string_view text) {
  std::map<int, Amount> idle;
  for (const std::string_view line : Split(text, "\n")) {
    if (!line.starts_with("cpu") || line.starts_with("cpu ")) continue;
    const Fields fields = Split(line, " ");
    const std::optional<int> cpu = ParseId(fields[0].substr(3));
    if (!cpu || fields.size() < 6) return Malformed(line);
    Amount& ticks = idle[*cpu];
    if (!Accumulate(fields[4], ticks) || !Accumulate(fields[5], ticks)) return Malformed(line);
  }
  if (idle.empty()) return Invalid("no CPU is listed");
  return idle;
}

absl::StatusOr<IoByDevice> ParseDiskStats(std::string_view text) {
  constexpr Amount kSector = 512;  // Whatever the disk's own sector size.
  IoByDevice devices;
  std::map<std::string_view, Io*> by_name;
  std::map<std::string, Io> paths;  // By the name of their head.
  for (const std::string_view line : Split(text, "\n")) {
    const Fields fields = Split(line, " ");
    if (fields.size() < 14) return Malformed(line);
    const std::string head = NvmeHeadOf(fields[2]);
    Io& io = head.empty() ? devices[fmt::format("{}:{}", fields[0], fields[1])] : paths[head];
    by_name[fields[2]] = &io;
    if (!Accumulate(fields[3], io.operations) || !Accumulate(fields[7], io.operations) ||
        !Accumulate(fields[5], io.bytes, kSector) || !Accumulate(fields[9], io.bytes, kSector)) {
      return Malformed(line);
    }
  }
  // Older kernels count on the paths alone.
  for (const auto& [name, io] : paths) {
    const auto head = by_name.find(name);
    if (head != by_name.end() && head->second->bytes == 0) *head->second = io;
  }
  return devices;
}

IoByDevice DirectedIo::Together() const {
  IoByDevice sums = reads;
  for (const auto& [device, io] : writes) {
    Io& sum = sums[device];
    sum = {SaturatingAdd(sum.bytes, io.bytes), SaturatingAdd(sum.operations, io.operations)};
  }
  return sums;
}

absl::StatusOr<DirectedIo> ParseIoStat(std::string_view text) {
  DirectedIo devices;
  for (const std::string_view line : Split(text, "\n")) {
    std::string device;
    // Some kernels leave the newline out after a device that has no counters yet.
    for (const std::string_view field : Split(line, " ")) {
      const std::size_t equals = field.find('=');
      const std::string_view key = field.substr(0, equals);
      if (equals == std::string_view::npos) {
        devices.reads.try_emplace(device = field);
      } else if (key == "rbytes" || key == "wbytes" || key == "rios" || key == "wios") {
        Io& io = (key.starts_with('r') ? devices.reads : devices.writes)[device];
        if (device.empty() || !Accumulate(field.substr(equals + 1),
                                          key.ends_with("ios") ? io.operations : io.bytes)) {
          return Malformed(line);
        }
      }
    }
  }
  return devices;
}

absl::StatusOr<DirectedIo> ParseBlkio(std::string_view bytes, std::string_view operations) {
  DirectedIo devices;
  for (const auto& [text, counter] :
       {std::pair(bytes, &Io::bytes), std::pair(operations, &Io::operations)}) {
    for (const std::string_view line : Split(text, "\n")) {
      const Fields fields = Split(line, " ");
      if (fields.size() != 3 || (fields[1] != "Read" && fields[1] != "Write")) continue;
      Io& io = (fields[1] == "Read" ? devices.reads : devices.writes)[std::string(fields[0])];
      if (!Accumulate(fields[2], io.*counter)) return Malformed(line);
    }
  }
  return devices;
}

}  // namespace berth::plugin
