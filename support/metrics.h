// Prometheus metrics. This wraps prometheus-cpp, so that its headers are compiled only once.
// Everything here is thread-safe.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace berth {

// A counter or histogram has at most one label. A series is exported from the start, as zero, for
// each of `values`.
struct MetricLabel {
  std::string name;
  std::vector<std::string> values;
};

// Calling one of these records an observation. They are cheap to copy, and valid as long as the
// Metrics that made them. `value` is the value of the label, or "" if there is no label.
using Counter = std::function<void(const std::string& value)>;
using Histogram = std::function<void(const std::string& value, double seconds)>;

// Records the time from its construction to its destruction in a histogram, which must outlive it.
class Stopwatch {
 public:
  Stopwatch(const Histogram& histogram, std::string value)
      : histogram_(histogram), value_(std::move(value)) {}
  Stopwatch(const Stopwatch&) = delete;
  ~Stopwatch() {
    histogram_(value_,
               std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
  }

 private:
  const Histogram& histogram_;
  std::string value_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

struct Gauge {
  struct Sample {
    // The names must be string literals.
    std::vector<std::pair<std::string_view, std::string>> labels;
    double value = 0;
  };
  std::string name;
  std::string help;
  std::vector<Sample> samples;
  bool is_counter = false;  // Its samples are totals that are counted elsewhere, and only grow.
};

class Metrics {
 public:
  Metrics();
  ~Metrics();

  // Each call of the result adds one to the counter.
  Counter AddCounter(const std::string& name, const std::string& help,
                     const MetricLabel& label = {});
  // The buckets run from 0.1 ms to 10 s.
  Histogram AddHistogram(const std::string& name, const std::string& help,
                         const MetricLabel& label);
  // `collect` is called in each Render(). So the series for a node, say, disappears with the node.
  void AddGauges(std::function<std::vector<Gauge>()> collect);

  // Returns every metric in Prometheus's text format.
  std::string Render() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace berth
