// The extender's picture of the cluster: what the watches have shown, and its own reservations.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "extender/cached_node.h"
#include "kube/objects/pod.h"

namespace berth::extender {

// Room that is kept for a pod from its bind until the watch shows the pod bound or gone.
struct Reservation {
  enum class Outcome { kSending, kUnknown, kBound };

  Applicant pod;
  std::string node;
  Placement placement;
  Outcome outcome = Outcome::kSending;
  Clock::time_point since = Clock::now();  // Of the latest news.
  bool in_doubt = false;                   // A Binding was sent whose fate is not known.
  bool seen_unbound = false;               // By one look since that Binding.
};

// Invariant: a pod is a tenant of at most one node; being bound overrides a reservation, and that
// overrides a nomination. Not thread-safe.
class Cluster {
 public:
  explicit Cluster(const Config& config)
      : policy_(config.policy), stale_after_(config.stale_after) {}
  Cluster(const Cluster&) = delete;

  const Policy& policy() const { return policy_; }  // Never changes, so any thread may read it.
  const Volumes& volumes() const { return volumes_; }
  SharedDemand Share(const Demand& demand) { return demands_.Share(demand); }
  Applicant ApplicantOf(const kube::Pod& pod);
  Tenant TenantOf(const kube::Pod& pod);

  // Valid until the next change. For a name that is not known, an empty node with the id kNoId.
  static constexpr std::uint32_t kNoId = UINT32_MAX;
  const CachedNode& node(std::string_view name) const;
  void ForEachNode(absl::FunctionRef<void(const CachedNode&)> visit) const;
  std::size_t CountTenants() const;

  void PutNode(const kube::NodeObject& object);
  void RemoveNode(std::string_view name);
  void PutReport(kube::NodeBerth berth, std::optional<Clock::duration> age);
  void RemoveReport(std::string_view name);
  void ExpireReports(Clock::time_point now);
  Volumes& EditVolumes();

  // The scheduler withdraws a nomination when the pod is refused and it finds no more victims. With
  // `keep_until`, a nomination that `pod` has lost lasts until then.
  void PutPod(const kube::Pod& pod, std::optional<Clock::time_point> keep_until = std::nullopt);
  void ExpireNominations(Clock::time_point now);
  void RemovePod(const kube::Pod& pod);
  // Bound and nominated pods that are not put between these two calls are removed.
  void BeginPodList() { ++listing_; }
  void EndPodList();

  const std::map<std::string, Reservation>& reservations() const { return reservations_; }
  // Null if there is none. Leave its pod, node and placement as they are.
  Reservation* FindReservation(const std::string& uid);
  void Reserve(const Applicant& pod, const std::string& node, const Placement& placement);
  void Release(const std::string& uid);

  // What may have made room since the last call.
  struct Changes {
    std::set<std::string> nodes;
    bool volumes = false;
  };
  Changes TakeChanges() { return std::exchange(changes_, {}); }

 private:
  struct Nomination {
    std::string node;
    std::optional<Clock::time_point> kept_until;  // Set once the scheduler has withdrawn it.
  };

  // `change` returns whether it may have made room. Creates and forgets nodes as needed.
  void Edit(std::string_view name, absl::FunctionRef<bool(CachedNode&)> change);
  void RemoveTenant(const std::string& node, const std::string& uid);
  void Denominate(const std::string& uid);

  const Policy policy_;
  const std::chrono::milliseconds stale_after_;
  Volumes volumes_;
  DemandPool demands_;
  const CachedNode unknown_{"", kNoId, policy_, volumes_};
  absl::flat_hash_map<std::string_view, std::unique_ptr<CachedNode>> nodes_;  // By their own names.
  std::vector<std::uint32_t> free_ids_;
  std::map<std::string, Reservation> reservations_;  // By UID.
  std::map<std::string, Nomination> nominations_;    // By UID.
  std::uint32_t listing_ = 0;
  Changes changes_;
};

}  // namespace berth::extender
