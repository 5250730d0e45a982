#include "tests/bench/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <httplib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <fstream>

#include "support/files.h"
#include "support/http_server.h"

namespace berth::bench {
namespace {

double NumberAfter(const std::string& text, const std::string& label) {
  const std::size_t found = text.find("\n" + label);
  if (found == std::string::npos) throw std::runtime_error("found no " + label);
  return std::stod(text.substr(found + 1 + label.size()));
}

}  // namespace

Process::Process(std::vector<std::string> command, const std::string& log) {
  std::vector<char*> arguments(command.size() + 1);
  std::transform(command.begin(), command.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });
  const Descriptor output(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot start " + command[0]);
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(output.get(), STDOUT_FILENO);
  dup2(output.get(), STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  execvp(arguments[0], arguments.data());
  _exit(127);
}

Process::~Process() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

double Process::PeakResidentMib() const {
  return NumberAfter(ReadFile(fmt::format("/proc/{}/status", pid_)).value(), "VmHWM:") / 1024;
}

double Process::CpuSeconds() const {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &time) != 0) {
    throw std::runtime_error("a process has ended too soon");
  }
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

int FreePort() { return HttpServer::Start({.listen = {"127.0.0.1"}}, {}).value()->port(); }

std::string Get(int port, const std::string& path) {
  const httplib::Result reply = httplib::Client("127.0.0.1", port).Get(path);
  return reply && reply->status == 200 ? reply->body : "";
}

void Await(const std::string& what, const std::function<bool()>& condition) {
  const auto start = std::chrono::steady_clock::now();
  for (; !condition(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    if (SecondsSince(start) > 300) throw std::runtime_error("gave up waiting for " + what);
  }
}

double SecondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double Quantile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  return values.at(std::lround(share * static_cast<double>(values.size() - 1)));
}

double MachineCpuSeconds() {
  std::ifstream stat("/proc/stat");
  std::string label;
  std::array<double, 7> ticks{};  // user, nice, system, idle, iowait, irq, softirq
  stat >> label;
  for (double& count : ticks) stat >> count;
  return (ticks[0] + ticks[1] + ticks[2] + ticks[5] + ticks[6]) /
         static_cast<double>(sysconf(_SC_CLK_TCK));
}

RunningExtender::RunningExtender(const std::string& program, const std::string& kubeconfig,
                                 const std::string& config, int verbs_port, const std::string& log,
                                 const std::vector<std::string>& flags)
    : process(
          [&] {
            std::vector<std::string> command = flags;
            command.insert(command.begin(),
                           {program, "--kubeconfig", kubeconfig, "--config", config, "--listen",
                            fmt::format("127.0.0.1:{}", verbs_port), "--status-listen",
                            fmt::format("127.0.0.1:{}", status_port)});
            return command;
          }(),
          log) {
  Await("the extender; see " + log, [this] { return !Get(status_port, "/readyz").empty(); });
  seconds_to_ready = SecondsSince(started);
}

double RunningExtender::Metric(const std::string& series) const {
  return NumberAfter(Get(status_port, "/metrics"), series + " ");
}

}  // namespace berth::bench
