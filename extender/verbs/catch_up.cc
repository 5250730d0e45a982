#include "extender/verbs/catch_up.h"

#include <fmt/core.h>

#include <algorithm>

namespace berth::extender {
namespace {

using std::chrono::milliseconds;

milliseconds Until(Clock::time_point deadline) {
  return std::max(std::chrono::ceil<milliseconds>(deadline - Clock::now()), milliseconds(1));
}

bool Await(Clock::time_point deadline, absl::FunctionRef<bool()> condition) {
  for (; !condition(); std::this_thread::sleep_for(milliseconds(2))) {
    if (Clock::now() >= deadline) return false;
  }
  return true;
}

// How long to wait for the watch before listing the node's pods instead. It is about what that list
// may cost, since some API servers read every pod from etcd for it.
milliseconds Patience(const Cache& cache) {
  return milliseconds(std::clamp<std::size_t>(cache.CountBoundPods() / 50, 20, 1000));
}

}  // namespace

absl::StatusOr<std::vector<kube::Pod>> ListPodsOn(kube::Api& api, const std::string& node,
                                                  bool fresh, milliseconds timeout,
                                                  const std::stop_token& stop) {
  const std::string selector = fmt::format("spec.nodeName={},{}", node, kube::kLivePods);
  BERTH_ASSIGN_OR_RETURN(
      const JsonDocument list,
      api.Call({.path = fmt::format("/api/v1/pods?fieldSelector={}{}", kube::UrlEscape(selector),
                                    fresh ? "" : "&resourceVersion=0"),
                .timeout = timeout,
                .stop = stop}));
  std::vector<kube::Pod> pods;
  for (const Json item : list.root()["items"]) pods.push_back(kube::DecodePod(item));
  return pods;
}

absl::StatusOr<std::vector<kube::Pod>> CatchUp::Before(const std::string& node,
                                                       Clock::time_point deadline) {
  Await(deadline, [this] { return watches_.InSync().ok(); });
  BERTH_RETURN_IF_ERROR(watches_.InSync());
  // This wait is bounded: each thread that holds the lock gives up at its own deadline.
  const std::lock_guard lock(mutex_);
  const kube::ListWatch& pods = watches_.pods();
  const std::uint64_t breaks = pods.breaks();
  if (std::exchange(breaks_, breaks) != breaks || Clock::now() - last_bind_ > pause_) {
    target_.reset();
  }
  last_bind_ = Clock::now();

  const auto caught_up = [&] { return target_ && pods.version() >= *target_; };
  if (caught_up()) return std::vector<kube::Pod>();
  if (Clock::now() >= deadline) return absl::UnavailableError("Berth is still catching up");
  if (!target_) {
    BERTH_ASSIGN_OR_RETURN(const JsonDocument list,
                           api_.Call({.path = "/api/v1/pods?limit=1", .timeout = Until(deadline)}));
    target_ = list.root()["metadata"]["resourceVersion"].Integer();
  }
  if (Await(std::min(deadline, Clock::now() + Patience(cache_)), caught_up)) {
    return std::vector<kube::Pod>();
  }
  return ListPodsOn(api_, node, /*fresh=*/true, Until(deadline));
}

}  // namespace berth::extender
