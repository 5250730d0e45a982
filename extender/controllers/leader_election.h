// Chooses the one replica of the extender that evicts pods, wakes the scheduler and removes taints.
// Every replica answers the scheduler's calls, whether it leads or not.
//
// The replicas compete for a Lease, as Kubernetes' own controllers do, with one addition. Only the
// replica that the leading scheduler calls knows which pods were refused, so only it can wake them.
// A replica that is called therefore takes the Lease at once, even from a healthy holder. It writes
// a higher number than any that it has seen into the Lease's annotation berth.dev/precedence, and
// with that it also takes the Lease back after an outage, from any replica with a lower number.
//
// The Lease is the extender's own and not the scheduler's. So some replica leads even if the
// scheduler runs on other hosts, runs without leader election, or is down.
#pragma once

#include <atomic>
#include <string>

#include "extender/clock.h"
#include "kube/api/api.h"

namespace berth::extender {

struct LeaseOptions {
  std::string ns;
  std::string name;
  // Differs between replicas. If it stays the same when a replica crashes and restarts, that
  // replica goes on leading without waiting for its own Lease to expire.
  std::string identity;
  // How often the leader renews the Lease, and the other replicas read it.
  std::chrono::milliseconds period = std::chrono::seconds(2);
  // A leader that has not been able to renew for this long stops acting.
  std::chrono::milliseconds renew_deadline = std::chrono::seconds(10);
  // Another replica takes a Lease that has not changed for this long.
  std::chrono::seconds duration{15};
};

// Reads "NAMESPACE/NAME", the value of --leader-lease.
absl::StatusOr<LeaseOptions> ParseLeaseOptions(std::string_view lease, std::string identity);

// After a takeover, the previous leader goes on until its next renewal, so two replicas can act for
// one `period`. Every action of the controllers is safe to repeat.
//
// leading() and NoteSchedulerCall() are thread-safe and never block. One thread calls the rest.
class LeaderElection {
 public:
  // `api` must outlive this object.
  LeaderElection(kube::Api& api, LeaseOptions options, TimeSource now)
      : api_(api), options_(std::move(options)), now_(std::move(now)) {}

  bool leading() const { return now_() < leads_until_.load(); }
  void NoteSchedulerCall() { called_ = true; }

  // Renews, reads or takes the Lease if that is due. Call it several times in each `period`.
  void Step(const std::stop_token& stop = {});
  // Gives up the Lease, so that another replica need not wait for it to expire.
  void Release();

 private:
  absl::Status TryToLead(Clock::time_point now, const std::stop_token& stop);
  // Creates the Lease, or replaces it if it has not changed since it was last read.
  absl::Status Write(const std::string& holder, const std::stop_token& stop);
  std::string CollectionPath() const;

  kube::Api& api_;
  const LeaseOptions options_;
  const TimeSource now_;
  std::atomic<Clock::time_point> leads_until_ = Clock::time_point::min();
  std::atomic<bool> called_ = false;

  bool called_since_read_ = false;
  std::int64_t precedence_ = 0;
  std::int64_t highest_precedence_ = 0;
  Clock::time_point next_attempt_ = Clock::time_point::min();
  std::string version_;  // The Lease's resourceVersion. Empty if there is no Lease.
  Clock::time_point version_seen_at_;
  bool was_leading_ = false;
  bool failing_ = false;
};

}  // namespace berth::extender
