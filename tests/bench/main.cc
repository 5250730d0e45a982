// The measuring half of hack/bench, which prepares the folder and sums up the output.
#include <csignal>
#include <cstdio>
#include <exception>
#include <vector>

#include "tests/bench/benchmarks.h"

namespace berth::bench {
namespace {

constexpr const char* kUsage = R"(usage: berth-bench echo PORT
       berth-bench EXTENDER FOLDER NODES verbs
       berth-bench EXTENDER FOLDER NODES throughput SCHEDULER SAMPLING KIND
       berth-bench EXTENDER FOLDER NODES fill SETUP SCALE OFFERED
       berth-bench EXTENDER FOLDER NODES needles | backlog
)";

// Returns false if the arguments make no sense.
bool Run(const std::vector<std::string>& args) {
  if (args.size() == 2 && args[0] == "echo") {
    ServeEcho(std::stoi(args[1]));
    return true;
  }
  if (args.size() < 4) return false;
  const std::string& what = args[3];
  if (args.size() != (what == "throughput" || what == "fill" ? 7 : 4)) return false;
  if (what == "verbs") {
    MeasureVerbs(args[0], args[1], std::stoi(args[2]));
    return true;
  }
  Cluster cluster(args[0], args[1]);
  cluster.GrowTo(std::stoi(args[2]));
  if (what == "throughput") {
    MeasureThroughput(cluster, args[4], args[5], args[6]);
  } else if (what == "fill") {
    MeasureFill(cluster, args[4], std::stoi(args[5]), std::stod(args[6]));
  } else if (what == "needles") {
    MeasureNeedles(cluster);
  } else if (what == "backlog") {
    MeasureBacklog(cluster);
  } else {
    return false;
  }
  return true;
}

}  // namespace
}  // namespace berth::bench

int main(int argc, char** argv) try {
  std::signal(SIGPIPE, SIG_IGN);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (berth::bench::Run({argv + 1, argv + argc})) return 0;
  std::fputs(berth::bench::kUsage, stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "berth-bench: %s\n", error.what());
  return 1;
}
