// Keeps each pod's cgroup as its placement says.
#pragma once

#include <mutex>

#include "deviceplugin/host/cgroup_controls.h"
#include "deviceplugin/host/folder_watch.h"
#include "deviceplugin/ledger.h"
#include "deviceplugin/observers.h"

namespace berth::plugin {

// Thread-safe. Writes nothing outside enforce mode, and no cpuset where the report refuses `numa`.
class Enforcer {
 public:
  explicit Enforcer(const Observers& observers) : observers_(observers) {}

  // Whether the pod's pin is in force, if it is to have one. Limits are applied too.
  absl::Status BeforeStart(const Outlook& outlook, const Node& node, const Ledger::Entry& entry);

  // Takes over what every pod should have, and applies what is new; with `verify`, it looks for
  // drift in the rest too. Returns why, by pod UID, something is not in force.
  std::map<std::string, std::string> Reconcile(const Outlook& outlook, const Ledger& ledger,
                                               bool verify);

  // Some containers start with no call to the plugin, and on cgroup v1 a limit needs the
  // container's own cgroup. This looks at the pods that are about to start one, and returns whether
  // there are any; call it every few tens of milliseconds while there are.
  bool WatchStartingPods();

 private:
  struct Tracked {
    PodPtr pod;
    Pin pin;  // No CPUs: no pin.
    std::vector<DeviceLimit> limits;
    std::optional<std::string> cgroup;
    Clock::time_point starting_until;
    std::optional<Clock::time_point> verified;  // None until its folders are watched.
    bool applied = false;                       // So a further write repairs drift.
    absl::Status pinned;
    absl::Status limited;
  };
  Tracked& Track(const Outlook& outlook, const Node& node, const Ledger::Entry& entry);
  void Apply(Tracked& tracked);
  void Verify(Tracked& tracked);

  const Observers& observers_;
  std::mutex mutex_;
  absl::StatusOr<Cgroups> cgroups_;
  FolderWatch watch_;
  std::map<std::string, Tracked> tracked_;  // By Pod::kubelet_uid.
};

}  // namespace berth::plugin
