// One node as the extender knows it: its Node, its report, and the pods that have a claim on it.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/placement/place.h"
#include "extender/demand_pool.h"
#include "kube/objects/node_berth.h"
#include "kube/objects/node_object.h"

namespace berth::extender {

using Clock = std::chrono::steady_clock;

// There is one for every pod of the cluster, so it holds no more than deciding takes.
struct Tenant {
  enum class Standing : std::uint8_t { kBound, kReserved, kNominated };

  std::string uid;
  SharedDemand demand;
  std::shared_ptr<const Placement> proposal;  // May be null.
  Standing standing = Standing::kBound;
  bool deleting = false;
  std::uint32_t listing = 0;  // The latest list of pods that it was in or came after.
};

// The pod that a decision is about.
struct Applicant {
  std::string ns;
  std::string name;
  std::string uid;
  SharedDemand demand;
  // It wants seats, and the scheduler will bind a claim of it before it calls bind. That takes
  // seconds, and may tie the pod to that node for good.
  bool awaits_volume = false;
};

// Any of the three parts may be missing, as each has its own watch. The ledger is built when it is
// asked for, so a burst of changes costs one build. Not thread-safe, const methods included.
class CachedNode {
 public:
  // `policy` and `volumes` must outlive it.
  CachedNode(std::string name, std::uint32_t id, const Policy& policy, const Volumes& volumes)
      : name_(std::move(name)), id_(id), policy_(policy), volumes_(volumes) {}

  const std::string& name() const { return name_; }
  // Small, and used again once this node is forgotten.
  std::uint32_t id() const { return id_; }
  Clock::time_point known_since() const { return known_since_; }
  const std::string& zone() const { return zone_; }
  bool softly_tainted() const { return softly_tainted_; }
  int startup_taint() const { return startup_taint_; }
  bool exists() const { return exists_; }  // As a Node.
  bool empty() const { return !exists_ && !berth_.report && tenants_.empty(); }

  // Null if there is none, or if it belongs to an earlier Node of this name.
  const Report* report() const;
  Clock::time_point reported_at() const { return berth_.at; }
  bool stale() const { return facts_.stale; }
  std::span<const Tenant> tenants() const { return tenants_; }
  bool has_nominees() const { return has_nominees_; }
  const Tenant* FindTenant(std::string_view uid) const;

  // Each change returns whether it may have made room for some pod.
  bool SetNode(const kube::NodeObject& object);
  bool ClearNode();
  // `age` is none where only this very write tells the time. Seeing a report again, as in a new
  // list, does not make it younger.
  bool SetReport(kube::NodeBerth berth, std::optional<Clock::duration> age, Clock::time_point now);
  bool ClearReport();
  bool ExpireReportBefore(Clock::time_point limit);
  bool PutTenant(Tenant tenant);
  bool RemoveTenants(absl::FunctionRef<bool(const Tenant&)> which);

  // The ledger that `pod` is judged by: the bound and reserved pods, and the other nominated pods
  // of no lower priority. `leaving` are left out, and `joining` count too, unless they do already.
  Node LedgerFor(const Applicant& pod, std::span<const std::string> leaving = {},
                 std::span<const Tenant> joining = {}) const;
  // Judges by LedgerFor(pod). The latest answer is remembered until the node changes.
  Rating Rate(const Applicant& pod) const;

 private:
  struct Berth {
    std::shared_ptr<const Report> report;
    std::string owner;
    std::optional<kube::WallTime> observed_at;
    Clock::time_point at;
  };

  Node Build(absl::FunctionRef<bool(const Tenant&)> leaves, std::span<const Tenant> joining) const;
  const Node& Ledger() const;
  // Always true.
  bool Changed();

  // First what a scan over thousands of nodes reads.
  mutable SharedDemand rated_;
  mutable Rating rating_;
  bool has_nominees_ = false;
  bool softly_tainted_ = false;
  mutable std::optional<Node> ledger_;

  const std::string name_;
  const std::uint32_t id_;
  const Clock::time_point known_since_ = Clock::now();
  const Policy& policy_;
  const Volumes& volumes_;
  bool exists_ = false;
  std::string uid_;
  std::string zone_;
  int startup_taint_ = -1;
  NodeFacts facts_;
  Berth berth_;
  std::vector<Tenant> tenants_;
};

}  // namespace berth::extender
