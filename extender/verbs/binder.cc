#include "extender/verbs/binder.h"

#include "kube/objects/volume_objects.h"
#include "support/log.h"

namespace berth::extender {
namespace {

std::string EncodeBinding(const PendingPod& pod, const Reservation& reservation) {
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

absl::StatusOr<kube::Pod> GetPod(kube::Api& api, const std::string& ns, const std::string& name,
                                 const std::string& uid, std::chrono::milliseconds timeout,
                                 const std::stop_token& stop) {
  BERTH_ASSIGN_OR_RETURN(
      const JsonDocument object,
      api.Call({.path = kube::ObjectPath(ns, "pods", name), .timeout = timeout, .stop = stop}));
  kube::Pod pod = kube::DecodePod(object.root());
  if (pod.uid != uid) return absl::NotFoundError("the pod was deleted, and another has its name");
  return pod;
}

// What a bind needs to know beyond the cache.
struct Binder::Facts {
  PendingPod pod;
  Volumes claims;  // Read just now, because the scheduler may have bound them a moment ago.
  std::vector<kube::Pod> unseen;  // Pods on the node that the watch may not have shown yet.
};

Binder::Binder(kube::Api& api, Cache& cache, Watches& watches, kube::EventRecorder& events,
               const Counters& counters, const BindTiming& timing)
    : api_(api),
      cache_(cache),
      events_(events),
      counters_(counters),
      timing_(timing),
      catch_up_(api, cache, watches, timing.pause) {}

absl::Status Binder::Bind(const BindRequest& request) {
  absl::Status status = ReserveAndPost(request);
  counters_.binds(status.ok()                          ? "bound"
                  : absl::IsFailedPrecondition(status) ? "refused"
                                                       : "failed");
  if (status.ok()) {
    LogDebug("bound {}/{} to {}", request.ns, request.name, request.node);
  } else {
    LogInfo("did not bind {}/{} to {}: {}", request.ns, request.name, request.node,
            Message(status));
    cache_.SteerAfterFailedBind(request.uid, request.node);
  }
  return status;
}

absl::Status Binder::ReserveAndPost(const BindRequest& request) {
  const absl::StatusOr<Facts> facts = Gather(request);
  if (!facts.ok()) {
    cache_.AbandonBind(request.uid);
    return facts.status();
  }
  const Clock::time_point send_by = Clock::now() + timing_.step_timeout;
  BERTH_ASSIGN_OR_RETURN(const std::optional<Reservation> reservation,
                         cache_.Reserve(facts->pod, request.node, facts->claims, facts->unseen));
  return reservation ? Post(facts->pod, *reservation, send_by) : absl::OkStatus();
}

absl::StatusOr<Binder::Facts> Binder::Gather(const BindRequest& request) {
  const Clock::time_point deadline = Clock::now() + timing_.step_timeout;
  std::optional<PendingPod> passed = cache_.FindPassedPod(request.uid);
  if (!passed || passed->ns != request.ns || passed->name != request.name) {
    BERTH_ASSIGN_OR_RETURN(const kube::Pod pod, GetPod(api_, request.ns, request.name, request.uid,
                                                       timing_.step_timeout));
    passed = cache_.ToPendingPod(pod);
  }

  Facts facts{*std::move(passed)};
  for (const std::string& key : facts.pod.demand->claims) {
    const std::string path =
        kube::ObjectPath(request.ns, "persistentvolumeclaims", key.substr(key.find('/') + 1));
    BERTH_ASSIGN_OR_RETURN(const JsonDocument claim,
                           api_.Call({.path = path, .timeout = timing_.step_timeout}));
    facts.claims.claims[key] = kube::DecodeClaim(claim.root());
  }
  BERTH_ASSIGN_OR_RETURN(facts.unseen, catch_up_.Before(request.node, deadline));
  return facts;
}

absl::Status Binder::Post(const PendingPod& pod, const Reservation& reservation,
                          Clock::time_point send_by) {
  // The API server is told to give up when the extender does.
  const std::string path =
      fmt::format("{}/binding?timeout={}ms", kube::ObjectPath(pod.ns, "pods", pod.name),
                  timing_.step_timeout.count());
  absl::Status status = api_.Call({.method = "POST",
                                   .path = path,
                                   .body = EncodeBinding(pod, reservation),
                                   .timeout = timing_.step_timeout,
                                   .send_by = send_by})
                            .status();
  if (absl::IsAborted(status)) {  // A pod that is already on this very node gets a conflict too.
    const absl::StatusOr<kube::Pod> stored =
        GetPod(api_, pod.ns, pod.name, pod.uid, timing_.step_timeout);
    if (stored.ok() && stored->node == reservation.node) status = absl::OkStatus();
  }
  cache_.FinishBinding(pod.uid, status);

  bool unpinned = false;
  if (status.ok() && pod.demand->numa_preferred) {
    cache_.VisitNode(reservation.node, [&](const CachedNode& node) {
      unpinned = RunsUnpinned(node.Ledger(), *pod.demand, reservation.placement);
    });
  }
  if (unpinned) {
    events_.Record({.subject = kube::Event::OnPod(pod.ns, pod.name, pod.uid),
                    .reason = "RunsUnpinned",
                    .message = fmt::format("No NUMA node of {} can hold the pod. It runs unpinned, "
                                           "as berth.dev/numa-policy: preferred allows.",
                                           reservation.node)});
  }
  return status;
}

}  // namespace berth::extender
