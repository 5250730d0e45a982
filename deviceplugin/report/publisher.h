// Every write that the plugin makes to the API server, Events aside.
#pragma once

#include "deviceplugin/node_state.h"
#include "deviceplugin/observers.h"
#include "kube/api/api.h"

namespace berth::plugin {

// Writes the report when it has changed or a heartbeat is due, and the Node's capacities when they
// are wrong. Not thread-safe; it blocks on the network, so it gets a thread of its own.
class Publisher {
 public:
  // `owned_file` lists the resources that the plugin has put on the Node, one a line, so that a
  // type which is no longer declared can be told from another program's.
  Publisher(kube::Api& api, std::string owned_file, const Observers& observers);

  // After an error, call it again.
  absl::Status Publish(const Snapshot& snapshot, const Report& report,
                       std::chrono::milliseconds heartbeat, Clock::time_point now);

 private:
  absl::Status PatchCapacities(const Snapshot& snapshot);
  absl::Status SaveOwned(std::set<Resource> owned);
  absl::Status WriteReport(const kube::NodeObject& node, const Report& report);
  absl::Status FindOrCreate(const kube::NodeObject& node);

  kube::Api& api_;
  const std::string owned_file_;
  const Observers& observers_;
  std::set<Resource> owned_ = {kDiskBandwidth, kDiskIops, kDiskSpace};

  std::string resource_version_;  // Of the NodeBerth; empty where it must be looked up.
  std::string node_uid_;
  std::optional<Report> written_;
  Clock::time_point written_at_;
};

}  // namespace berth::plugin
