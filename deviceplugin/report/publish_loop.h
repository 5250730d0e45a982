// The thread that passes the reconcile loop's reports to the API server, so that the loop itself
// never waits for the network.
#pragma once

#include <condition_variable>
#include <thread>

#include "deviceplugin/report/publisher.h"
#include "deviceplugin/state/assignment_store.h"

namespace berth::plugin {

// Only the newest report is kept. Each turn of the reconcile loop brings one, so a failed write is
// soon tried again. The same goes for assignments.json, which this thread also brings up to date.
// Runs from construction to destruction. Thread-safe.
class PublishLoop {
 public:
  struct Update {
    Snapshot snapshot;
    Report report;
    std::chrono::milliseconds heartbeat;
  };

  PublishLoop(kube::Api& api, std::string capacities_file, AssignmentStore& assignments,
              const Recorder& recorder);

  void Submit(Update update);

  // OK once a report has been written. It stays OK while the API server is away, since the plugin
  // goes on doing its job.
  absl::Status Published() const;
  // Returns whether the report in the API server says that the plugin is stopping, and waits for
  // that for at most `timeout`.
  bool AwaitStoppingPublished(std::chrono::milliseconds timeout);

 private:
  void Run(const std::stop_token& stop);

  AssignmentStore& assignments_;
  Publisher publisher_;  // Only the thread uses it.

  mutable std::mutex mutex_;  // Guards these three.
  std::condition_variable_any changed_;
  std::optional<Update> next_;
  absl::Status published_ = absl::UnavailableError("waiting for the Node and its pods");
  bool stopping_published_ = false;

  std::jthread thread_;
};

}  // namespace berth::plugin
