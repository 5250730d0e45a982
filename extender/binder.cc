#include "extender/binder.h"

#include "kube/objects/volume_objects.h"
#include "support/log.h"

namespace berth::extender {
namespace {

using Outcome = Reservation::Outcome;

std::string EncodeBinding(const Reservation& reservation) {
  const Applicant& pod = reservation.pod;
  JsonWriter json;
  json.BeginObject().Field("apiVersion", "v1").Field("kind", "Binding");
  // The UID is a precondition, so a later pod of the same name is never bound by mistake.
  json.Key("metadata").BeginObject().Field("name", pod.name).Field("uid", pod.uid);
  json.Key("annotations").BeginObject();
  json.Field(kube::kPlacementAnnotation, kube::EncodePlacement(reservation.placement))
      .EndObject()
      .EndObject();
  json.Key("target").BeginObject().Field("kind", "Node").Field("name", reservation.node);
  return json.EndObject().EndObject().Take();
}

}  // namespace

// What a bind needs beyond the cache.
struct Binder::Facts {
  Applicant pod;
  Volumes volumes;  // Its claims, read just now: the scheduler may have bound them a moment ago.
  std::vector<kube::Pod> neighbours;
};

Binder::Binder(kube::Api& api, State& state, Watches& watches, kube::EventRecorder& events,
               const Counters& counters, const BindTiming& timing)
    : api_(api),
      state_(state),
      watches_(watches),
      events_(events),
      counters_(counters),
      timing_(timing),
      catch_up_(api, state, watches, timing.pause) {}

absl::Status Binder::Bind(const BindRequest& request) {
  absl::Status status = [&]() -> absl::Status {
    const absl::StatusOr<Facts> facts = Gather(request);
    std::unique_lock lock(state_.mutex);
    const auto reserved = facts.ok() ? Reserve(request, *facts) : facts.status();
    state_.offers.Close(request.uid);
    lock.unlock();
    state_.offer_closed.notify_all();
    BERTH_ASSIGN_OR_RETURN(const std::optional<Reservation> reservation, reserved);
    return reservation ? Post(*reservation) : absl::OkStatus();
  }();

  counters_.binds(status.ok()                          ? "bound"
                  : absl::IsFailedPrecondition(status) ? "refused"
                                                       : "failed");
  if (status.ok()) {
    LogDebug("bound {}/{} to {}", request.ns, request.name, request.node);
  } else {
    LogInfo("did not bind {}/{} to {}: {}", request.ns, request.name, request.node,
            Message(status));
  }
  return status;
}

absl::StatusOr<kube::Pod> Binder::Fetch(const std::string& ns, const std::string& name,
                                        const std::string& uid) {
  BERTH_ASSIGN_OR_RETURN(
      const JsonDocument object,
      api_.Call({.path = kube::ObjectPath(ns, "pods", name), .timeout = timing_.step_timeout}));
  kube::Pod pod = kube::DecodePod(object.root());
  if (pod.uid != uid) return absl::NotFoundError("the pod was deleted, and another has its name");
  return pod;
}

absl::StatusOr<Binder::Facts> Binder::Gather(const BindRequest& request) {
  const Clock::time_point deadline = Clock::now() + timing_.step_timeout;
  std::unique_lock lock(state_.mutex);
  std::optional<Applicant> offered = state_.offers.Find(request.uid);
  lock.unlock();
  if (!offered || offered->ns != request.ns || offered->name != request.name) {
    BERTH_ASSIGN_OR_RETURN(const kube::Pod pod, Fetch(request.ns, request.name, request.uid));
    lock.lock();
    offered = state_.cluster.ApplicantOf(pod);
    lock.unlock();
  }

  Facts facts{*std::move(offered)};
  for (const std::string& key : facts.pod.demand->claims) {
    const std::string path =
        kube::ObjectPath(request.ns, "persistentvolumeclaims", key.substr(key.find('/') + 1));
    BERTH_ASSIGN_OR_RETURN(const JsonDocument claim,
                           api_.Call({.path = path, .timeout = timing_.step_timeout}));
    facts.volumes.claims[key] = kube::DecodeClaim(claim.root());
  }
  BERTH_ASSIGN_OR_RETURN(facts.neighbours, catch_up_.Before(request.node, deadline));
  return facts;
}

absl::StatusOr<std::optional<Reservation>> Binder::Reserve(const BindRequest& request,
                                                           const Facts& facts) {
  Cluster& cluster = state_.cluster;
  if (Reservation* earlier = cluster.FindReservation(request.uid)) {
    if (earlier->node != request.node || earlier->outcome == Outcome::kSending) {
      return absl::AbortedError("an earlier bind to " + earlier->node + " is not settled");
    }
    if (earlier->outcome == Outcome::kBound) return std::nullopt;
    earlier->outcome = Outcome::kSending;
    return *earlier;
  }

  const CachedNode& node = cluster.node(request.node);
  const Tenant* self = node.FindTenant(request.uid);
  if (self != nullptr && self->standing == Tenant::Standing::kBound) return std::nullopt;
  std::vector<Tenant> joining;
  for (const kube::Pod& neighbour : facts.neighbours) {
    if (neighbour.uid == request.uid) return std::nullopt;
    joining.push_back(cluster.TenantOf(neighbour));
  }

  const Demand& demand = *facts.pod.demand;
  const Verdict verdict =
      Place(node.LedgerFor(facts.pod, {}, joining), demand, cluster.policy(), facts.volumes);
  if (const Refusal* refusal = std::get_if<Refusal>(&verdict)) {
    return absl::FailedPreconditionError(
        fmt::format("{} no longer fits the pod: {}", request.node, Describe(*refusal, demand)));
  }
  cluster.Reserve(facts.pod, request.node, std::get<Fit>(verdict).placement);
  return *cluster.FindReservation(request.uid);
}

absl::Status Binder::Post(const Reservation& reservation) {
  const Applicant& pod = reservation.pod;
  // The API server is told to give up when we do.
  const std::string path =
      fmt::format("{}/binding?timeout={}ms", kube::ObjectPath(pod.ns, "pods", pod.name),
                  timing_.step_timeout.count());
  absl::Status status = api_.Call({.method = "POST",
                                   .path = path,
                                   .body = EncodeBinding(reservation),
                                   .timeout = timing_.step_timeout})
                            .status();
  if (absl::IsAborted(status)) {  // Also the answer for a pod that is on this very node.
    const absl::StatusOr<kube::Pod> now = Fetch(pod.ns, pod.name, pod.uid);
    if (now.ok() && now->node == reservation.node) status = absl::OkStatus();
  }
  Conclude(pod.uid, status);

  if (status.ok() && !pod.demand->slots[Scope::kNuma].empty() &&
      reservation.placement.numa_nodes.empty()) {
    events_.Record({.subject = kube::Event::OnPod(pod.ns, pod.name, pod.uid),
                    .reason = "RunsUnpinned",
                    .message = fmt::format("No NUMA node of {} can hold the pod. It runs unpinned, "
                                           "as berth.dev/numa-policy: preferred allows.",
                                           reservation.node)});
  }
  return status;
}

void Binder::Conclude(const std::string& uid, const absl::Status& outcome) {
  const std::lock_guard lock(state_.mutex);
  Reservation* reservation = state_.cluster.FindReservation(uid);
  if (reservation == nullptr) return;  // The watch was quicker.
  if (absl::IsUnknown(outcome)) {
    reservation->in_doubt = true;
    reservation->seen_unbound = false;
  }
  if (!outcome.ok() && !reservation->in_doubt) return state_.cluster.Release(uid);
  reservation->outcome = outcome.ok() ? Outcome::kBound : Outcome::kUnknown;
  reservation->since = Clock::now();
}

void Binder::SettleOverdue() {
  std::vector<Reservation> overdue;
  {
    const std::lock_guard lock(state_.mutex);
    for (const auto& [uid, reservation] : state_.cluster.reservations()) {
      if (reservation.outcome != Outcome::kSending &&
          Clock::now() - reservation.since > timing_.overdue) {
        overdue.push_back(reservation);
      }
    }
  }
  const std::int64_t version = watches_.pods().version();
  bool unseen = false;
  for (const Reservation& asked : overdue) {
    const absl::StatusOr<kube::Pod> pod = Fetch(asked.pod.ns, asked.pod.name, asked.pod.uid);
    if (!pod.ok() && !absl::IsNotFound(pod.status())) break;

    const std::lock_guard lock(state_.mutex);
    Reservation* reservation = state_.cluster.FindReservation(asked.pod.uid);
    if (reservation == nullptr || reservation->outcome == Outcome::kSending ||
        reservation->since != asked.since) {
      continue;
    }
    reservation->since = Clock::now();
    const bool live = pod.ok() && pod->phase != kube::Pod::Phase::kEnded;
    if (live && pod->node == asked.node) {
      reservation->outcome = Outcome::kBound;
      unseen = true;
      continue;
    }
    // One look is not enough: a server that was frozen takes up the Binding and the look together.
    if (live && pod->node.empty() && !std::exchange(reservation->seen_unbound, true)) continue;
    state_.cluster.Release(asked.pod.uid);
  }
  // A watch that moves is only slow. One that stands still with an event overdue is dead.
  if (unseen && version == std::exchange(last_version_, version)) watches_.pods().Reconnect();
}

}  // namespace berth::extender
