// Works out which pod the kubelet is admitting, since its calls do not say.
#pragma once

#include "deviceplugin/cluster.h"
#include "deviceplugin/kubelet/kubelet.h"

namespace berth::plugin {

// The kubelet admits one pod at a time and lists it meanwhile, so that pod is the one that asks for
// a resource and lacks its ids. Pods that were rejected look the same on kubelets before 1.34,
// until their status says Failed; among such, the one that appeared last is being admitted. Not
// thread-safe.
class Identifier {
 public:
  Identifier(Kubelet& kubelet, const PodSource& source) : kubelet_(kubelet), source_(source) {}

  // One attempt. It gives an error rather than a guess: a wrong answer would hand a pod another's
  // scratch folder.
  absl::StatusOr<PodPtr> Identify(const Snapshot& snapshot, Resource kind);

 private:
  Kubelet& kubelet_;
  const PodSource& source_;
  std::int64_t lists_ = 0;
  std::map<std::string, std::int64_t> first_lacking_;  // UID -> the list that first showed it so.
  std::string last_;                                   // The UID that the last attempt found.
};

}  // namespace berth::plugin
