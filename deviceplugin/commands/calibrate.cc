#include "deviceplugin/commands/calibrate.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <filesystem>
#include <random>
#include <thread>
#include <vector>

#include "core/units/quantity.h"
#include "deviceplugin/host/file_system.h"
#include "deviceplugin/host/mounts.h"
#include "deviceplugin/host/sysfs.h"
#include "support/json.h"

namespace berth::plugin {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Amount kPage = 4096;
constexpr Amount kLargeBlock = 1 << 20;
constexpr Amount kLeastSize = 16 << 20;

struct alignas(kPage) Page {
  std::uint32_t words[kPage / 4];
};

struct Run {
  const char* name;
  bool write;
  bool random;
  int threads;  // Requests in flight.

  Amount block() const { return random ? kPage : kLargeBlock; }
};

// Operations a second within the first `span` bytes of the file.
absl::StatusOr<double> Measure(const Descriptor& file, const Run& run, Amount span,
                               Seconds length) {
  // A cache or a burst allowance flatters the start.
  const Clock::time_point warm =
      Clock::now() + std::chrono::duration_cast<Clock::duration>(length / 5);
  const Clock::time_point end = warm + std::chrono::duration_cast<Clock::duration>(length * 4 / 5);
  std::atomic<Amount> next = 0;
  std::atomic<int> error = 0;
  std::atomic<Amount> counted = 0;
  const auto work = [&](int thread) {
    std::mt19937_64 random(thread);
    // Random bytes, which no drive can compress.
    std::vector<Page> buffer(run.block() / kPage);
    for (Page& page : buffer)
      std::generate(std::begin(page.words), std::end(page.words), std::ref(random));
    for (Clock::time_point now = Clock::now(); now < end && error == 0;) {
      const Amount index = run.random ? static_cast<Amount>(random() >> 1) : next++;
      const Amount offset = index % (span / run.block()) * run.block();
      const ssize_t done = run.write ? pwrite(file.get(), buffer.data(), run.block(), offset)
                                     : pread(file.get(), buffer.data(), run.block(), offset);
      if (done != run.block()) error = done < 0 ? errno : EIO;
      now = Clock::now();
      if (now >= warm && now < end) ++counted;
    }
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(run.threads);
    for (int thread = 0; thread < run.threads; ++thread) threads.emplace_back(work, thread);
  }
  if (error != 0) return absl::ErrnoToStatus(error, run.name);
  return static_cast<double>(counted) / Seconds(end - warm).count();
}

// Down to three digits.
Amount Rounded(double figure) {
  Amount step = 1;
  while (figure >= 1000.0 * static_cast<double>(step)) step *= 10;
  return static_cast<Amount>(figure) / step * step;
}

// `path` is canonical. In a container every folder of the host is a mount, so the question there is
// whether the host has mounted it too.
bool IsDiskMountPoint(const std::filesystem::path& path, const std::string& host_path) {
  if (host_path.empty())
    return path == "/" || DeviceNumber(path) != DeviceNumber(path.parent_path());
  const auto mounts = ParseFile("/proc/self/mountinfo", ParseMounts);
  return mounts.ok() && std::ranges::any_of(*mounts, [&](const Mount& mount) {
           return mount.point == path && mount.IsMountedOnHostAt(host_path);
         });
}

}  // namespace

absl::StatusOr<std::string> Calibrate(const CalibrateOptions& options,
                                      const std::function<void(const std::string&)>& progress) {
  BERTH_ASSIGN_OR_RETURN(const Amount size, Within("--size", ParseAmount(options.size, Unit::kBytes,
                                                                         Rounding::kDown)));
  if (size < kLeastSize) return Invalid("--size must be at least 16Mi");
  const std::string& name = options.host_path.empty() ? options.path : options.host_path;
  const Descriptor file(
      open(options.path.c_str(), O_TMPFILE | O_RDWR | O_DIRECT | O_CLOEXEC, 0600));
  if (!file) return SystemError("make a file for direct I/O in " + name);
  BERTH_ASSIGN_OR_RETURN(const Space space, ReadSpace(options.path));
  if (size > space.free / 2) {
    return Invalid(fmt::format("{} has only {} free; give a --size of at most half that", name,
                               FormatAmount(space.free, Unit::kBytes)));
  }
  // Writes that extend a file go one at a time.
  if (ftruncate(file.get(), size) != 0) return SystemError("size the file in " + name);

  constexpr Run kRuns[] = {{"sequential write", true, false, 4},
                           {"sequential read", false, false, 4},
                           {"random write", true, true, 32},
                           {"random read", false, true, 32}};
  double bandwidth = HUGE_VAL;
  double iops = HUGE_VAL;
  Amount span = size;
  for (const Run& run : kRuns) {
    progress(fmt::format("[{}/4] {}... ", &run - kRuns + 1, run.name));
    BERTH_ASSIGN_OR_RETURN(const double rate,
                           Measure(file, run, span, Seconds(options.seconds / 4)));
    // A slow disk has not filled the file, and reading a hole would not touch the disk.
    span = std::min<Amount>(span, lseek(file.get(), 0, SEEK_HOLE));
    if (rate == 0 || span < kLargeBlock)
      return Invalid("the disk is too slow for so few --seconds");
    double& least = run.random ? iops : bandwidth;
    const double figure = run.random ? rate : rate * kLargeBlock;
    least = std::min(least, figure);
    progress(run.random ? FormatAmount(Rounded(figure), Unit::kCount) + " IOPS\n"
                        : FormatAmount(Rounded(figure), Unit::kBytesPerSecond) + "\n");
  }

  std::error_code checked_by_open;
  const std::filesystem::path path = std::filesystem::canonical(options.path, checked_by_open);
  const bool mount_point = IsDiskMountPoint(path, options.host_path);
  return fmt::format(
      "# Under a profile's disks:\n"
      "- path: {}\n{}"
      "  resources:\n"
      "    berth.dev/disk-bandwidth: {{capacity: {} MB/s}}\n"
      "    berth.dev/disk-iops: {{capacity: {}}}\n",
      JsonWriter().String(options.host_path.empty() ? path.native() : options.host_path).Take(),
      mount_point ? "" : "  folder: true\n", FormatFactor({Rounded(bandwidth)}), Rounded(iops));
}

}  // namespace berth::plugin
