// The plugin's answers to the kubelet. The extender proposes; this decides.
#pragma once

#include "deviceplugin/admission/identify.h"
#include "deviceplugin/enforcer.h"

namespace berth::plugin {

// What one container gets for one resource.
struct Grant {
  std::map<std::string, std::string> variables;
  std::vector<std::pair<std::string, std::string>> mounts;  // In the container, and on the host.
};

// Thread-safe. An error from Prefer() or Allocate() would kill the pod and a hang would stall the
// node, so they retry until `patience` runs out and then do without knowing the pod.
class Admission {
 public:
  Admission(NodeState& state, Kubelet& kubelet, const PodSource& source, Enforcer& enforcer,
            const Observers& observers,
            std::chrono::milliseconds patience = std::chrono::seconds(3))
      : state_(state),
        kubelet_(kubelet),
        source_(source),
        enforcer_(enforcer),
        observers_(observers),
        patience_(patience),
        identifier_(kubelet, source) {}

  // `kind` is kNuma or kDisk.
  std::vector<std::string> Prefer(Resource kind, const Offer& offer);
  Grant Allocate(Resource kind, const SlotIds& ids);
  // An error keeps the container from starting until the kubelet tries again, which is better than
  // letting it run unpinned, or with a new scratch folder on the boot disk.
  absl::Status PreStart(Resource kind, const SlotIds& ids);

 private:
  PodPtr Identify(Resource kind);
  void Assign(const PodPtr& pod);
  Grant GrantDisks(const Outlook& outlook, const PodPtr& pod, const Placement& placement,
                   const SlotIds& ids);
  absl::StatusOr<std::string> MakeFolder(const Outlook& outlook, const PodPtr& pod,
                                         const std::string& slot);

  NodeState& state_;
  Kubelet& kubelet_;
  const PodSource& source_;
  Enforcer& enforcer_;
  const Observers& observers_;
  const std::chrono::milliseconds patience_;

  std::mutex mutex_;  // Guards the rest, through a whole Prefer() or Allocate().
  Identifier identifier_;
  // By kind: the pod of the last Prefer(), null if it was not identified. Every Allocate() follows
  // a Prefer() for the same pod, unless the plugin has started in between.
  std::map<Resource, PodPtr> admitting_;
  // By slot. A container that inherits an init container's slot must get the same folder.
  std::map<std::string, std::string> anonymous_folders_;
};

}  // namespace berth::plugin
