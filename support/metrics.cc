#include "support/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <mutex>

namespace berth {
namespace {

prometheus::Labels LabelsOf(const std::string& name, const std::string& value) {
  return name.empty() ? prometheus::Labels() : prometheus::Labels{{name, value}};
}

prometheus::MetricFamily FamilyOf(const Gauge& gauge) {
  prometheus::MetricFamily family{
      gauge.name,
      gauge.help,
      gauge.is_counter ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge,
      {}};
  family.metric.reserve(gauge.samples.size());
  for (const Gauge::Sample& sample : gauge.samples) {
    prometheus::ClientMetric& metric = family.metric.emplace_back();
    metric.label.reserve(sample.labels.size());
    for (const auto& [name, value] : sample.labels)
      metric.label.push_back({std::string(name), value});
    std::ranges::sort(metric.label, {}, &prometheus::ClientMetric::Label::name);
    (gauge.is_counter ? metric.counter.value : metric.gauge.value) = sample.value;
  }
  return family;
}

}  // namespace

struct Metrics::State {
  prometheus::Registry registry;
  std::mutex mutex;
  std::vector<std::function<std::vector<Gauge>()>> collectors;
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}
Metrics::~Metrics() = default;

Counter Metrics::AddCounter(const std::string& name, const std::string& help,
                            const MetricLabel& label) {
  auto& family = prometheus::BuildCounter().Name(name).Help(help).Register(state_->registry);
  if (label.name.empty()) family.Add({});
  for (const std::string& value : label.values) family.Add(LabelsOf(label.name, value));
  return [&family, key = label.name](const std::string& value) {
    family.Add(LabelsOf(key, value)).Increment();
  };
}

Histogram Metrics::AddHistogram(const std::string& name, const std::string& help,
                                const MetricLabel& label) {
  static const prometheus::Histogram::BucketBoundaries kBuckets = {
      0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.02,
      0.05,   0.1,     0.25,   0.5,   1,      2.5,   5,    10};
  auto& family = prometheus::BuildHistogram().Name(name).Help(help).Register(state_->registry);
  for (const std::string& value : label.values) family.Add(LabelsOf(label.name, value), kBuckets);
  return [&family, key = label.name](const std::string& value, double seconds) {
    family.Add(LabelsOf(key, value), kBuckets).Observe(seconds);
  };
}

void Metrics::AddGauges(std::function<std::vector<Gauge>()> collect) {
  const std::lock_guard lock(state_->mutex);
  state_->collectors.push_back(std::move(collect));
}

std::string Metrics::Render() const {
  const prometheus::TextSerializer text;
  const prometheus::Serializer& serializer = text;
  std::string rendered = serializer.Serialize(state_->registry.Collect());
  const std::lock_guard lock(state_->mutex);
  for (const auto& collect : state_->collectors) {
    // One at a time, since the library needs ten times as much memory for a sample as its text.
    for (const Gauge& gauge : collect()) rendered += serializer.Serialize({FamilyOf(gauge)});
  }
  return rendered;
}

}  // namespace berth
