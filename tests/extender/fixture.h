// A test fixture that runs an Extender against a FakeApi, and plays the scheduler's part.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>
#include <string>
#include <vector>

#include "extender/extender.h"
#include "tests/kube/api/fake_api.h"
#include "tests/support/eventually.h"

namespace berth::extender {

using Names = std::vector<std::string>;
inline const std::string kReportsPath(kube::kNodeBerthsPath);

// A pod that wants `cpus` on one NUMA node. `limits` are more JSON members, with a leading comma.
kube::FakeObject NumaPod(const std::string& name, int cpus, const std::string& limits = "");
kube::FakeObject On(const std::string& node, kube::FakeObject pod);
kube::FakeObject WithSpec(kube::FakeObject object, const std::string& members);
kube::FakeObject WithPriority(int priority, const kube::FakeObject& pod);
kube::FakeObject NodeNamed(const std::string& name);
// NUMA nodes with these many CPUs, and the disks a and b. `more` is as `limits` above.
kube::FakeObject ReportOf(const std::string& node, const std::vector<int>& cpus,
                          const std::string& more = "");

// A clock that moves only when the test moves it. Thread-safe.
class FakeClock {
 public:
  // The clock must outlive the result.
  TimeSource source() {
    return [this] { return now_.load(); };
  }
  void Advance(Clock::duration time) { now_ = now_.load() + time; }

 private:
  std::atomic<Clock::time_point> now_ = Clock::time_point(std::chrono::hours(1000));
};

class ExtenderTest : public testing::Test {
 protected:
  struct Answer {
    Names passed;
    std::map<std::string, std::string> refused;
    std::string error;
  };

  ExtenderTest();

  void AddNode(const std::string& name, const std::vector<int>& cpus);
  // Creates the pod in the API server.
  kube::FakeObject Create(const kube::FakeObject& pod);
  // Starts the extender, anew if it is running, and waits until it watches.
  void Start();

  HttpReply Post(const std::string& path, const std::string& body);
  static std::string ArgsOf(const kube::FakeObject& pod, const Names& nodes);
  Answer Filter(const kube::FakeObject& pod, const Names& nodes);
  bool Fits(const kube::FakeObject& pod, const std::string& node) {
    return !Filter(pod, {node}).passed.empty();
  }
  // The error; empty for success.
  std::string Bind(const kube::FakeObject& pod, const std::string& node);
  // As the API server has it.
  kube::FakeObject Stored(const kube::FakeObject& pod) {
    return api_.Get(kube::kPodsPath, pod).value_or(kube::FakeObject{});
  }
  // Answers requests whose path contains `part` with `reply`, after serving them if `lands`.
  void Intercept(const std::string& part, const absl::StatusOr<kube::ApiReply>& reply,
                 bool lands = false);
  // Leaves requests whose path contains `part` unanswered until the extender stops.
  void Hang(const std::string& part);
  // Waits until `times` requests have been sent whose "METHOD path" contains `request`.
  bool Sees(const std::string& request, std::size_t times = 1) {
    return Eventually([&] { return api_.Requests(request).size() >= times; });
  }
  double Metric(const std::string& series);

  Config config_;
  FakeClock clock_;  // A test may put it into `timing_`.
  ExtenderTiming timing_;
  std::optional<LeaseOptions> lease_;
  SchedulerSettings scheduler_;
  kube::FakeApi api_;
  std::unique_ptr<Extender> extender_;
};

}  // namespace berth::extender
