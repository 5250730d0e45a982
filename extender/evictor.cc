#include "extender/evictor.h"

#include "core/units/quantity.h"
#include "extender/catch_up.h"
#include "support/log.h"

namespace berth::extender {
namespace {

std::string EncodeEviction(const kube::Pod& pod) {
  JsonWriter json;
  json.BeginObject().Field("apiVersion", "policy/v1").Field("kind", "Eviction");
  json.Key("metadata").BeginObject().Field("name", pod.name).EndObject();
  json.Key("deleteOptions").BeginObject().Key("preconditions").BeginObject().Field("uid", pod.uid);
  return json.EndObject().EndObject().EndObject().Take();
}

std::string Explain(const Overrun& overrun) {
  const std::string use =
      fmt::format("its scratch folder on disk {} holds {}, and it requested {} of {} there",
                  overrun.disk, FormatAmount(overrun.used, Unit::kBytes),
                  FormatAmount(overrun.requested, Unit::kBytes), kDiskSpace.name());
  return overrun.below_floor
             ? "Evicted as the pod furthest over its request on a disk that is short of space: " +
                   use
             : "Evicted because " + use;
}

}  // namespace

void Evictor::Step() {
  const Clock::time_point now = Clock::now();
  std::erase_if(tried_, [&](const auto& entry) { return now - entry.second >= retry_; });
  std::vector<std::pair<std::string, Overrun>> due;
  {
    const std::lock_guard lock(state_.mutex);
    state_.cluster.ForEachNode([&](const CachedNode& node) {
      if (node.report() == nullptr || node.stale()) return;
      for (const Overrun& overrun : node.report()->overruns) {
        const Tenant* tenant = node.FindTenant(overrun.uid);
        if (tenant != nullptr && !tenant->deleting &&
            !tenant->demand->slots[Scope::kDisk].empty() &&
            tried_.emplace(overrun.uid, now).second) {
          due.emplace_back(node.name(), overrun);
        }
      }
    });
  }
  for (const auto& [node, overrun] : due) {
    if (const absl::Status status = Evict(node, overrun); !status.ok()) {
      LogWarn("cannot evict a pod from {} over its scratch space: {}", node, Message(status));
    }
  }
}

absl::Status Evictor::Evict(const std::string& node, const Overrun& overrun) {
  // The cache keeps no names.
  BERTH_ASSIGN_OR_RETURN(const std::vector<kube::Pod> pods,
                         ListPodsOn(api_, node, /*fresh=*/false, std::chrono::seconds(10)));
  for (const kube::Pod& pod : pods) {
    if (pod.uid != overrun.uid || pod.deleting) continue;
    BERTH_RETURN_IF_ERROR(
        api_.Call({.method = "POST",
                   .path = kube::ObjectPath(pod.ns, "pods", pod.name) + "/eviction",
                   .body = EncodeEviction(pod)})
            .status());
    counters_.evictions("");
    events_.Record({.subject = kube::Event::OnPod(pod.ns, pod.name, pod.uid),
                    .reason = "ScratchEvicted",
                    .message = Explain(overrun)});
  }
  return absl::OkStatus();
}

}  // namespace berth::extender
