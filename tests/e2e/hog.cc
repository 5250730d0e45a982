// berth-hog: loads CPU, memory and a disk at stated rates, and prints the rates that it achieved.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <optional>
#include <random>
#include <thread>

namespace berth {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct Options {
  double seconds = 3600;
  double cores = 0;
  std::size_t memory = 0;
  std::size_t growth = 0;
  double serve = 0;
  std::string file;
  std::size_t rate = 0;
  std::size_t block = 256 << 10;
  std::size_t file_size = 32 << 20;
  bool read = false;
  bool buffered = false;
};

[[noreturn]] void Die(const std::string& action) {
  std::perror(("berth-hog: " + action).c_str());
  std::_Exit(1);
}

double CpuSeconds() {
  timespec now{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

// Resident until the process ends, and aligned as O_DIRECT needs.
void* TouchedPages(std::size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) Die("map memory");
  std::memset(pages, 0xB5, bytes);
  return pages;
}

// Takes `bytes` of memory at `rate` bytes a second, or at once if that is 0.
void Grow(std::size_t bytes, std::size_t rate) {
  const std::size_t step = rate == 0 ? bytes : 1 << 20;
  const auto start = Clock::now();
  for (std::size_t held = 0; held < bytes; held += step) {
    if (rate > 0)
      std::this_thread::sleep_until(start +
                                    Seconds(static_cast<double>(held) / static_cast<double>(rate)));
    TouchedPages(step);
  }
}

// Acts as a service of one thread, whose requests arrive at random and need 0.5 ms of CPU each. A
// request's time runs from its arrival, so it includes the wait for a CPU and for earlier requests.
void Serve(const Options& options) {
  constexpr double kWorkSeconds = 0.0005;
  std::mt19937 random(1);
  std::exponential_distribution<double> gap(options.serve);
  std::vector<double> milliseconds;
  const auto start = Clock::now();
  for (Seconds arrival(0); arrival.count() < options.seconds; arrival += Seconds(gap(random))) {
    std::this_thread::sleep_until(start + arrival);
    for (const double done = CpuSeconds() + kWorkSeconds; CpuSeconds() < done;) continue;
    milliseconds.push_back(1000 * Seconds(Clock::now() - start - arrival).count());
  }
  std::sort(milliseconds.begin(), milliseconds.end());
  std::printf(R"({"requests":%zu,"median_ms":%.3f,"p99_ms":%.3f})"
              "\n",
              milliseconds.size(), milliseconds[milliseconds.size() / 2],
              milliseconds[milliseconds.size() * 99 / 100]);
}

// Paces by the whole process's CPU time, so the disk thread's work counts towards `cores`.
void BurnCpu(const std::stop_token& stop, double cores) {
  const auto start = Clock::now();
  const double before = CpuSeconds();
  while (!stop.stop_requested()) {
    if (CpuSeconds() - before > cores * Seconds(Clock::now() - start).count()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
}

// Goes round and round one file, a block at a time. Only `bytes` may be called during `Run`.
class DiskHog {
 public:
  explicit DiskHog(const Options& options)
      : options_(options),
        block_(TouchedPages(options.block)),
        fd_(open(options.file.c_str(), O_RDWR | O_CREAT | (options.buffered ? 0 : O_DIRECT),
                 0644)) {
    if (fd_ < 0) Die("open " + options.file);
    if (!options.read) return;
    // A hole would be read without touching the disk.
    for (std::size_t at = lseek(fd_, 0, SEEK_END); at < options.file_size; at += options.block) {
      Transfer(/*read=*/false, at);
    }
  }
  DiskHog(const DiskHog&) = delete;
  DiskHog& operator=(const DiskHog&) = delete;
  ~DiskHog() { close(fd_); }

  void Run(const std::stop_token& stop) {
    const auto start = Clock::now();
    const std::size_t span = std::max<std::size_t>(options_.file_size / options_.block, 1);
    while (!stop.stop_requested()) {
      Transfer(options_.read, bytes_ % (span * options_.block));
      bytes_ += options_.block;
      if (options_.rate == 0) continue;
      std::this_thread::sleep_until(start + Seconds(bytes() / static_cast<double>(options_.rate)));
    }
    // Buffered writes have not loaded the disk until they are on it.
    if (options_.buffered && fdatasync(fd_) != 0) Die("sync " + options_.file);
  }

  double bytes() const { return static_cast<double>(bytes_); }

 private:
  void Transfer(bool read, std::size_t offset) {
    const auto at = static_cast<off_t>(offset);
    const ssize_t done =
        read ? pread(fd_, block_, options_.block, at) : pwrite(fd_, block_, options_.block, at);
    if (done < 0) Die((read ? "read " : "write ") + options_.file);
  }

  const Options& options_;
  void* block_;
  int fd_;
  std::atomic<std::size_t> bytes_ = 0;
};

void Run(const Options& options) {
  sigset_t ending;
  sigemptyset(&ending);
  sigaddset(&ending, SIGTERM);
  sigaddset(&ending, SIGINT);
  pthread_sigmask(SIG_BLOCK, &ending, nullptr);

  Grow(options.memory, options.growth);
  std::optional<DiskHog> disk;
  if (!options.file.empty()) disk.emplace(options);
  std::fputs("started\n", stderr);

  const auto start = Clock::now();
  const double cpu_before = CpuSeconds();
  {
    std::vector<std::jthread> threads;
    if (disk) threads.emplace_back([&](const std::stop_token& stop) { disk->Run(stop); });
    for (int i = 0; i < options.cores; ++i) threads.emplace_back(BurnCpu, options.cores);
    const auto millis = static_cast<long>(options.seconds * 1000);
    const timespec limit{.tv_sec = millis / 1000, .tv_nsec = millis % 1000 * 1'000'000};
    sigtimedwait(&ending, nullptr, &limit);
  }
  const double seconds = Seconds(Clock::now() - start).count();
  const double rate = disk ? disk->bytes() / seconds : 0;
  std::printf(R"({"seconds":%.2f,"cpu":%.3f,"memory":%zu,"bytesPerSecond":%.0f,"iops":%.0f})"
              "\n",
              seconds, (CpuSeconds() - cpu_before) / seconds, options.memory, rate,
              rate / static_cast<double>(options.block));
}

void Describe(CLI::App& app, Options& options) {
  const CLI::AsSizeValue size(/*kb_is_1000=*/true);
  app.add_option("--seconds", options.seconds, "How long to run; SIGTERM ends it sooner")
      ->check(CLI::PositiveNumber);
  app.add_option("--cpu", options.cores, "Cores to use")->check(CLI::Range(0.0, 1024.0));
  app.add_option("--memory", options.memory, "Memory to hold")->transform(size);
  app.add_option("--growth", options.growth, "Bytes a second at which to take the memory")
      ->transform(size);
  app.add_option(
      "--serve", options.serve,
      "Instead of all that, answer this many requests a second, and print how long they took");
  app.add_option("--file", options.file, "File to write or read; it is left behind");
  app.add_option("--rate", options.rate, "Bytes a second; 0 is flat out")->transform(size);
  app.add_option("--block", options.block, "Bytes in one operation")
      ->transform(size)
      ->check(CLI::PositiveNumber);
  app.add_option("--size", options.file_size, "Length of the file")->transform(size);
  app.add_flag("--read", options.read, "Read, after filling the file if it is short");
  app.add_flag("--buffered", options.buffered, "Go through the page cache");
  app.footer("Example: berth-hog --seconds 20 --cpu 0.5 --memory 1GiB --file /data/f --rate 20MB");
}

}  // namespace
}  // namespace berth

int main(int argc, char** argv) try {
  berth::Options options;
  CLI::App app("Loads the machine, then prints what it achieved as one line of JSON.");
  berth::Describe(app, options);
  CLI11_PARSE(app, argc, argv);
  options.serve > 0 ? berth::Serve(options) : berth::Run(options);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "berth-hog: %s\n", error.what());
  return 1;
}
