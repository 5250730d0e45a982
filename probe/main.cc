// berth-probe: a workload that tells where it runs.
#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "core/units/quantity.h"
#include "probe/bandwidth.h"
#include "probe/location.h"
#include "support/version.h"

namespace berth {
namespace {

constexpr const char* kExamples =
    R"(With no command, checks that a pod that asks for berth.dev/numa and berth.dev/disk got them.

Examples:
  berth-probe report --memory 256Mi --hold   keep 256 MiB and report every second
  berth-probe bandwidth                      compare local and remote memory, outside a pinned pod)";

void PrintLocation(const Location& location) {
  rapidjson::StringBuffer text;
  rapidjson::Writer<rapidjson::StringBuffer> json(text);
  const auto write_ids = [&json](const char* key, const IdSet& ids) {
    json.Key(key);
    json.StartArray();
    for (int id : ids) json.Int(id);
    json.EndArray();
  };
  json.StartObject();
  write_ids("cpusAtStart", location.cpus_at_start);
  write_ids("cpus", location.cpus);
  write_ids("memoryNodes", location.memory_nodes);
  json.Key("anonymousBytes");
  json.StartObject();
  for (const auto& [node, bytes] : location.anonymous_bytes) {
    json.Key(std::to_string(node).c_str());
    json.Int64(bytes);
  }
  json.EndObject();
  for (const char* name : {"BERTH_NUMA_NODES", "BERTH_CPUS", "BERTH_DISKS"}) {
    if (const char* value = std::getenv(name)) {
      json.Key(name);
      json.String(value);
    }
  }
  json.EndObject();
  std::puts(text.GetString());
  std::fflush(stdout);
}

int Fail(const std::string& message) {
  fmt::print(stderr, "berth-probe: {}\n", message);
  return 1;
}

int Report(Amount memory, bool huge_pages, bool hold) {
  // A container's first process gets no signal that it neither handles nor blocks.
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTERM);
  sigaddset(&stop, SIGINT);
  sigprocmask(SIG_BLOCK, &stop, nullptr);
  if (!TouchMemory(memory, huge_pages)) return Fail("cannot allocate --memory");
  const timespec interval{.tv_sec = 1};
  do {
    PrintLocation(FindLocation());
  } while (hold && sigtimedwait(&stop, nullptr, &interval) < 0);
  return 0;
}

int Check(Amount memory) {
  if (const int status = Report(memory, /*huge_pages=*/false, /*hold=*/false)) return status;
  int status = 0;
  for (const std::string& problem : CheckPromises(FindLocation())) status = Fail(problem);
  return status;
}

int PrintBandwidth(Amount memory, std::chrono::seconds duration) {
  const absl::StatusOr<std::vector<Bandwidth>> results = MeasureBandwidth(memory, duration);
  if (!results.ok()) return Fail(std::string(results.status().message()));
  fmt::print("CPUS ON  MEMORY ON  ACCESS  THREADS  READ\n");
  for (const Bandwidth& result : *results) {
    fmt::print("{:<9}{:<11}{:<8}{:<9}{:.1f} GB/s\n", result.cpu_node, result.memory_node,
               result.cpu_node == result.memory_node ? "local" : "remote", result.threads,
               result.bytes_per_second / 1e9);
  }
  return 0;
}

int Main(int argc, char** argv) {
  CLI::App app("Tells which CPUs it may run on and which NUMA nodes hold its memory.");
  app.set_version_flag("--version", std::string("berth-probe ") + Version());
  app.require_subcommand(0, 1);

  std::string held = "16Mi";
  bool huge_pages = false;
  bool hold = false;
  CLI::App* report = app.add_subcommand("report", "Print where it is, as a line of JSON");
  report->add_option("--memory", held, "Memory to fill first")->capture_default_str();
  report->add_flag("--huge-pages", huge_pages, "Take that memory from the huge page pool");
  report->add_flag("--hold", hold, "Keep the memory, and report every second until stopped");

  std::string read = "1Gi";
  int seconds = 3;
  CLI::App* bandwidth = app.add_subcommand("bandwidth", "Time local and remote memory reads");
  bandwidth->add_option("--memory", read, "Memory to read; far more than the CPU caches hold")
      ->capture_default_str();
  bandwidth->add_option("--seconds", seconds, "Time for each pair of NUMA nodes")
      ->capture_default_str()
      ->check(CLI::Range(1, 3600));
  app.footer(kExamples);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  const absl::StatusOr<Amount> memory =
      ParseAmount(bandwidth->parsed() ? read : held, Unit::kBytes, Rounding::kUp);
  if (!memory.ok()) {
    Fail("--memory: " + std::string(memory.status().message()));
    return 2;
  }
  if (bandwidth->parsed()) return PrintBandwidth(*memory, std::chrono::seconds(seconds));
  return report->parsed() ? Report(*memory, huge_pages, hold) : Check(*memory);
}

}  // namespace
}  // namespace berth

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only where its options are misdeclared.
int main(int argc, char** argv) { return berth::Main(argc, argv); }
