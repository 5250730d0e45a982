// Where the plugin tells what it does.
#pragma once

#include <functional>

#include "kube/api/events.h"
#include "kube/objects/pod.h"
#include "support/metrics.h"

namespace berth::plugin {

// Thread-safe, and never blocks.
struct Observers {
  std::string node;
  std::function<void(kube::Event)> record;
  Counter admissions;     // followed, placed, overbooked or unidentified
  Counter drift_repairs;  // pin or disk_limit
  Counter report_writes;  // written or failed

  void Tell(const kube::Pod& pod, std::string reason, std::string message,
            kube::Event::Type type = kube::Event::Type::kWarning) const {
    record({kube::Event::OnPod(pod.ns, pod.name, pod.uid), type, std::move(reason),
            std::move(message)});
  }
  void TellNode(std::string reason, std::string message,
                kube::Event::Type type = kube::Event::Type::kWarning) const {
    record({kube::Event::OnNode(node), type, std::move(reason), std::move(message)});
  }
};

}  // namespace berth::plugin
