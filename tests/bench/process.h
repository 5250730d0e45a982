// Starts and observes the programs that a benchmark runs. A benchmark that cannot go on throws
// std::runtime_error.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace berth::bench {

// A child process, which is killed when this object is destroyed. Its output is appended to `log`.
class Process {
 public:
  Process(std::vector<std::string> command, const std::string& log);
  Process(const Process&) = delete;
  ~Process();

  double PeakResidentMib() const;
  double CpuSeconds() const;

 private:
  pid_t pid_ = -1;
};

// The CPU time that all processes have used since the machine started.
double MachineCpuSeconds();

// Returns a loopback port that was free a moment ago.
int FreePort();

// Sends a GET to a loopback port. Returns the body of a 200 reply, and otherwise an empty string.
std::string Get(int port, const std::string& path);

// Polls `condition` until it holds. After five minutes it throws an error that names `what`.
void Await(const std::string& what, const std::function<bool()>& condition);

double SecondsSince(std::chrono::steady_clock::time_point start);
// Returns the value below which `share` of the values lie. A share of 0.5 gives the median.
double Quantile(std::vector<double> values, double share);

// Runs the real berth-extender. The constructor returns once the extender is ready.
struct RunningExtender {
  RunningExtender(const std::string& program, const std::string& kubeconfig,
                  const std::string& config, int verbs_port, const std::string& log,
                  const std::vector<std::string>& flags = {});
  double Metric(const std::string& series) const;

  const int status_port = FreePort();
  const std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
  Process process;
  double seconds_to_ready = 0;
};

}  // namespace berth::bench
