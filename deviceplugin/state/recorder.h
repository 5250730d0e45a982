// Where the plugin's parts send their Events and count what they do.
#pragma once

#include <functional>

#include "kube/api/events.h"
#include "kube/objects/pod.h"
#include "support/metrics.h"

namespace berth::plugin {

inline kube::Event PodWarning(const kube::Pod& pod, std::string reason, std::string message) {
  return {kube::Event::OnPod(pod.ns, pod.name, pod.uid), kube::Event::Type::kWarning,
          std::move(reason), std::move(message)};
}

inline kube::Event NodeWarning(const std::string& node, std::string reason, std::string message) {
  return {kube::Event::OnNode(node), kube::Event::Type::kWarning, std::move(reason),
          std::move(message)};
}

// Every function here is thread-safe, and returns without waiting.
struct Recorder {
  std::string node;  // This node's name.
  std::function<void(kube::Event)> record;
  Counter admissions;     // By outcome: followed, placed, overbooked or unidentified.
  Counter drift_repairs;  // By kind: pin, disk_limit or spare_caps.
  Counter report_writes;  // By outcome: written or failed.
};

}  // namespace berth::plugin
