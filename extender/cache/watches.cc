#include "extender/cache/watches.h"

#include "kube/objects/disruption_budget.h"
#include "kube/objects/node_selector.h"
#include "kube/objects/rate_quota.h"
#include "kube/objects/volume_objects.h"
#include "support/log.h"

namespace berth::extender {
namespace {

kube::WatchOptions At(kube::WatchOptions options, std::string_view path,
                      std::string selector = "") {
  options.path = path;
  options.field_selector = std::move(selector);
  return options;
}

// Handlers for objects that are kept by "name" or "namespace/name". What a new list lacks is
// removed.
kube::WatchHandlers ByKey(std::function<void(const std::string&, Json)> put,
                          const std::function<void(const std::string&)>& remove) {
  const auto key_of = [](Json object) {
    const std::string ns = object["metadata"]["namespace"].String();
    return (ns.empty() ? "" : ns + "/") + object["metadata"]["name"].String();
  };
  const auto listed = std::make_shared<std::map<std::string, bool>>();
  return {.begin_list =
              [listed] {
                for (auto& entry : *listed) entry.second = false;
              },
          .put =
              [listed, key_of, put = std::move(put)](Json object) {
                put(listed->insert_or_assign(key_of(object), true).first->first, object);
              },
          .remove =
              [=](Json object) {
                listed->erase(key_of(object));
                remove(key_of(object));
              },
          .end_list =
              [=] {
                std::erase_if(*listed, [&](const auto& entry) {
                  if (!entry.second) remove(entry.first);
                  return !entry.second;
                });
              }};
}

// The condition by which the scheduler says that the pod is unschedulable, or null.
Json UnschedulableCondition(Json pod) {
  for (const Json condition : pod["status"]["conditions"]) {
    if (condition["reason"].Text() == "Unschedulable") return condition;
  }
  return {};
}

}  // namespace

Watches::Watches(kube::Api& api, Cache& cache, const kube::WatchOptions& base, const Config& config)
    : cache_(cache),
      local_classes_(config.LocalStorageClasses()),
      nodes_(api, At(base, "/api/v1/nodes"), NodeHandlers()),
      reports_(api, At(base, kube::kNodeBerthsPath), ReportHandlers()),
      pods_(api, At(base, "/api/v1/pods", kube::kLivePods), PodHandlers()),
      volumes_(api, At(base, "/api/v1/persistentvolumes"), VolumeHandlers()),
      claims_(api, At(base, "/api/v1/persistentvolumeclaims"), ClaimHandlers()) {
  if (!cache.policy().shortlist) {
    services_ =
        std::make_unique<kube::ListWatch>(api, At(base, "/api/v1/services"), ServiceHandlers());
  }
  if (config.policy.preemption || config.policy.lends ||
      std::ranges::any_of(config.profiles, &Profile::load_evicts)) {
    budgets_ =
        std::make_unique<kube::ListWatch>(api, At(base, kube::kBudgetsPath), BudgetHandlers());
  }
  if (config.ChargesSlots()) {
    quotas_ = std::make_unique<kube::ListWatch>(api, At(base, kube::kQuotasPath), QuotaHandlers());
  }
}

absl::Status Watches::Listed() const {
  for (const kube::ListWatch* watch : {&nodes_, &reports_, &pods_, &volumes_, &claims_}) {
    if (!watch->listed()) return absl::UnavailableError("Berth has not yet read " + watch->path());
  }
  return absl::OkStatus();
}

absl::Status Watches::InSync() const {
  for (const kube::ListWatch* watch : {&nodes_, &reports_, &pods_}) {
    if (!watch->in_sync()) return absl::UnavailableError("Berth cannot watch " + watch->path());
  }
  return absl::OkStatus();
}

kube::WatchHandlers Watches::NodeHandlers() {
  return ByKey(
      [this](const std::string& name, Json object) {
        const absl::StatusOr<kube::NodeObject> node = kube::DecodeNode(object);
        if (!node.ok()) return LogWarn("ignoring Node {}: {}", name, Message(node.status()));
        cache_.PutNode(*node);
      },
      [this](const std::string& name) { cache_.RemoveNode(name); });
}

kube::WatchHandlers Watches::ReportHandlers() {
  // The annotation with each node's holds, as it was last seen. Most writes leave it as it is.
  const auto holds = std::make_shared<std::map<std::string, std::string>>();
  const auto remove = [this, holds](const std::string& name) {
    holds->erase(name);
    cache_.RemoveReport(name);
  };
  const auto put = [this, holds, remove](const std::string& name, Json object) {
    absl::StatusOr<kube::NodeBerth> berth = kube::DecodeNodeBerth(object);
    if (!berth.ok()) {
      LogWarn("ignoring NodeBerth {}: {}", name, Message(berth.status()));
      return remove(name);
    }
    // Both times are the API server's. The node's own clock counts only where nothing else tells:
    // for a report that comes in a list and has lost its managed fields.
    std::optional<kube::WallTime> written = berth->written_at;
    if (!written && !reports_.in_sync()) written = berth->observed_at;
    std::optional<Clock::duration> age;
    if (written) age = reports_.ServerTime() - std::min(*written, reports_.ServerTime());
    const auto [seen, is_new] = holds->try_emplace(name);
    if (is_new || seen->second != berth->holds) {
      seen->second = berth->holds;
      cache_.PutStoredHolds(name,
                            kube::DecodeHolds(berth->holds, {cache_.Now(), reports_.ServerTime()}));
    }
    cache_.PutReport(*std::move(berth), age);
  };
  return ByKey(put, remove);
}

kube::WatchHandlers Watches::PodHandlers() {
  return {.begin_list = [this] { cache_.BeginPodList(); },
          .put =
              [this](Json object) {
                const kube::Pod pod = kube::DecodePod(object);
                cache_.PutPod(pod);
                if (!pod.node.empty()) return;
                const Json condition = UnschedulableCondition(object);
                if (condition.IsNull()) return;
                if (!pods_.listed()) cache_.AdoptWaitingPod(pod);
                const kube::WallTime now = pods_.ServerTime();
                const kube::WallTime since =
                    kube::ParseTime(condition["lastTransitionTime"].Text()).value_or(now);
                cache_.PutUnschedulablePod(
                    pod, kube::DecodeSchedulingNeeds(object),
                    now - std::clamp(since, now - std::chrono::days(365), now));
              },
          .remove = [this](Json object) { cache_.RemovePod(kube::DecodePod(object)); },
          .end_list = [this] { cache_.EndPodList(); }};
}

std::unique_ptr<kube::ListWatch> AdoptWaitingPods(kube::Api& api, Cache& cache,
                                                  kube::WatchOptions options) {
  options.path = "/api/v1/pods";
  options.field_selector = "spec.nodeName=,status.phase=Pending";
  const auto put = [&cache](Json object) {
    if (!UnschedulableCondition(object).IsNull()) cache.AdoptWaitingPod(kube::DecodePod(object));
  };
  return std::make_unique<kube::ListWatch>(
      api, std::move(options),
      kube::WatchHandlers{
          .put = put, .remove = [](Json) {}, .end_list = [&cache] { cache.ReconsiderAllNodes(); }});
}

kube::WatchHandlers Watches::VolumeHandlers() {
  return ByKey(
      [this](const std::string& name, Json object) {
        std::optional<kube::LocalVolume> local = kube::DecodeLocalVolume(object, local_classes_);
        // While the watch was down, a volume of another kind may have taken a local one's name.
        if (!local) return cache_.RemoveVolume(name);
        cache_.PutVolume(std::move(local->volume));
      },
      [this](const std::string& name) { cache_.RemoveVolume(name); });
}

kube::WatchHandlers Watches::ClaimHandlers() {
  return ByKey([this](const std::string& key,
                      Json object) { cache_.PutClaim(key, kube::DecodeClaim(object)); },
               [this](const std::string& key) { cache_.RemoveClaim(key); });
}

kube::WatchHandlers Watches::ServiceHandlers() {
  const auto put = [this](const std::string& key, Json object) {
    cache_.PutService(key.substr(0, key.find('/')), key.substr(key.find('/') + 1),
                      kube::DecodeRequiredLabels(object["spec"]["selector"]));
  };
  return ByKey(put, [put](const std::string& key) { put(key, Json()); });
}

kube::WatchHandlers Watches::QuotaHandlers() {
  const auto put = [this](const std::string& key, Json object) {
    cache_.PutQuota(key.substr(0, key.find('/')), key.substr(key.find('/') + 1),
                    kube::DecodeRateQuota(object));
  };
  return ByKey(put, [put](const std::string& key) { put(key, Json()); });
}

kube::WatchHandlers Watches::BudgetHandlers() {
  const auto remove = [this](const std::string& key) {
    cache_.RemoveBudget(key.substr(0, key.find('/')), key.substr(key.find('/') + 1));
  };
  const auto put = [this, remove](const std::string& key, Json object) {
    std::optional<DisruptionBudget> budget = kube::DecodeDisruptionBudget(object);
    if (!budget) return remove(key);
    cache_.PutBudget(*std::move(budget));
  };
  kube::WatchHandlers handlers = ByKey(put, remove);
  handlers.end_list = [this, remove_unlisted = handlers.end_list] {
    remove_unlisted();
    cache_.NoteBudgetsListed();
  };
  return handlers;
}

}  // namespace berth::extender
