// Writes this node's NodeBerth, and Berth's capacities on the Node. Events aside, those are all the
// plugin's writes to the API server.
#pragma once

#include "deviceplugin/state/recorder.h"
#include "deviceplugin/state/snapshot.h"
#include "deviceplugin/state/state_file.h"
#include "kube/api/api.h"

namespace berth::plugin {

// Not thread-safe. It waits for the network, so PublishLoop gives it a thread.
class Publisher {
 public:
  // `owned_file` lists the resources that the plugin has put on the Node, one on each line. With
  // it, a later process can remove a type that has left the configuration, and leave those of other
  // programs alone.
  Publisher(kube::Api& api, std::string owned_file, const Recorder& recorder);

  // Writes the report if it has changed or `heartbeat` has passed, and patches the Node's
  // capacities if they are wrong. After an error, call it again.
  absl::Status Publish(const Snapshot& snapshot, const Report& report,
                       std::chrono::milliseconds heartbeat, Clock::time_point now);

  // The last report that the API server took.
  const std::optional<Report>& written() const { return written_; }

 private:
  absl::Status PatchCapacities(const Snapshot& snapshot);
  absl::Status WriteReport(const kube::NodeObject& node, const Report& report);
  absl::Status FindOrCreate(const kube::NodeObject& node);

  kube::Api& api_;
  StateFile owned_file_;
  const Recorder& recorder_;
  std::set<Resource> owned_ = {kDiskBandwidth, kDiskIops, kDiskSpace};

  std::string resource_version_;  // The NodeBerth's, or empty if it must be looked up.
  std::string node_uid_;
  std::optional<Report> written_;
  Clock::time_point written_at_;
};

}  // namespace berth::plugin
