// Works out which pod the kubelet is admitting, since its calls to a device plugin do not say.
#pragma once

#include "deviceplugin/cluster/pod_source.h"
#include "deviceplugin/host/io_queue.h"
#include "deviceplugin/kubelet/pod_resources.h"
#include "deviceplugin/state/snapshot.h"

namespace berth::plugin {

// The kubelet admits one pod at a time, and PodResources lists that pod already. So it is the one
// listed pod that asks for a resource and has no ids for it yet.
//
// Before Kubernetes 1.34, a pod that the kubelet has rejected looks the same until its status says
// Failed. Among such pods, the one that appeared last is being admitted. Not thread-safe.
class PodIdentifier {
 public:
  PodIdentifier(PodResourcesApi& kubelet, const PodSource& source)
      : kubelet_(kubelet), source_(source) {}
  ~PodIdentifier();

  // Call this when a call of the kubelet's has arrived, before the first attempt. It starts to ask
  // the API server about the pod that the watch suggests, so that the answer comes while the
  // kubelet makes its list. The kubelet knew its pod before it called, so this answer is as good as
  // a later one. An answer to a question from before the call is not, and is never used.
  void BeginCall(const Snapshot& snapshot);

  // Makes one attempt. It returns an error rather than a guess, because a wrong answer would give
  // a pod another pod's scratch folder.
  absl::StatusOr<PodPtr> Identify(const Snapshot& snapshot, Scope kind);

 private:
  // Returns the API server's pod of that name.
  absl::StatusOr<PodPtr> Confirm(const ListedPod& listed);

  PodResourcesApi& kubelet_;
  const PodSource& source_;
  std::int64_t lists_ = 0;  // How many lists have been read.
  // By UID: the number of the first list in which the pod lacked its slots.
  std::map<std::string, std::int64_t> first_lacking_;
  std::string last_;  // The UID that the last attempt found.

  IoQueue queue_;
  std::future<absl::StatusOr<PodPtr>> early_answer_;
  std::string early_key_;  // The pod that `early_answer_` is about. Empty if it must not be used.
};

}  // namespace berth::plugin
