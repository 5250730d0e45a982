#include "extender/controllers/leader_election.h"

#include <algorithm>

#include "core/text.h"
#include "kube/objects/node_berth.h"
#include "support/log.h"

namespace berth::extender {
namespace {

constexpr std::string_view kPrecedenceAnnotation = "berth.dev/precedence";
constexpr std::chrono::seconds kLeaseRequestTimeout{3};

// A Lease's times must have six decimal places.
std::string MicroTimeNow() {
  std::string time = kube::FormatTime(std::chrono::system_clock::now());
  return time.insert(time.size() - 1, ".000000");
}

}  // namespace

absl::StatusOr<LeaseOptions> ParseLeaseOptions(std::string_view lease, std::string identity) {
  const std::vector<std::string_view> parts = Split(lease, "/");
  if (parts.size() != 2 || parts[0].size() + parts[1].size() + 1 != lease.size()) {
    return Invalid(fmt::format(
        "--leader-lease is {}; write NAMESPACE/NAME, such as berth-system/berth-extender",
        Quoted(lease)));
  }
  return LeaseOptions{std::string(parts[0]), std::string(parts[1]), std::move(identity)};
}

std::string LeaderElection::CollectionPath() const {
  return fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases",
                     kube::UrlEscape(options_.ns));
}

void LeaderElection::Step(const std::stop_token& stop) {
  const Clock::time_point now = now_();
  const bool first_call = called_.exchange(false) && !std::exchange(called_since_read_, true);
  if (now < next_attempt_ && (!first_call || leading())) return;
  next_attempt_ = now + options_.period;

  const absl::Status status = TryToLead(now, stop);
  if (stop.stop_requested()) return;
  // A conflict only means that another replica wrote first.
  const bool failed = !status.ok() && !absl::IsAborted(status);
  if (!std::exchange(failing_, failed) && failed) {
    LogWarn("leader election: {}; only a leader evicts, wakes the scheduler and removes taints",
            Message(status));
  }
  if (const bool leads = leading(); std::exchange(was_leading_, leads) != leads) {
    LogInfo("{} the Lease {}/{}", leads ? "leading: took" : "not leading: lost", options_.ns,
            options_.name);
  }
}

absl::Status LeaderElection::TryToLead(Clock::time_point now, const std::stop_token& stop) {
  const absl::StatusOr<JsonDocument> reply =
      api_.Call({.path = CollectionPath() + "/" + kube::UrlEscape(options_.name),
                 .timeout = kLeaseRequestTimeout,
                 .stop = stop});
  if (!reply.ok() && !absl::IsNotFound(reply.status())) return reply.status();
  const Json lease = reply.ok() ? reply->root() : Json();
  const std::string_view holder = lease["spec"]["holderIdentity"].Text();
  const bool mine = holder == options_.identity;
  // Expiry goes by when this replica saw the Lease change, so the hosts' clocks need not agree.
  if (const std::string version = lease["metadata"]["resourceVersion"].String();
      version != version_) {
    version_ = version;
    version_seen_at_ = now_();
  }

  const std::int64_t written = std::clamp<std::int64_t>(
      lease["metadata"]["annotations"][kPrecedenceAnnotation].Integer().value_or(0), 0,
      INT64_MAX / 2);
  highest_precedence_ = std::max(highest_precedence_, written);
  if (mine) precedence_ = std::max(precedence_, written);  // Written before a restart, perhaps.
  const bool outranks_all = mine && precedence_ > 0 && precedence_ == highest_precedence_;
  if (std::exchange(called_since_read_, false) && !outranks_all) {
    precedence_ = ++highest_precedence_;
  }

  if (!mine) {
    leads_until_ = Clock::time_point::min();
    const bool vacant = holder.empty() || now - version_seen_at_ >= options_.duration;
    if (!vacant && precedence_ <= written) return absl::OkStatus();
  }
  BERTH_RETURN_IF_ERROR(Write(options_.identity, stop));
  leads_until_ = now + options_.renew_deadline;
  return absl::OkStatus();
}

absl::Status LeaderElection::Write(const std::string& holder, const std::stop_token& stop) {
  const bool exists = !version_.empty();
  JsonWriter json;
  json.BeginObject().Field("apiVersion", "coordination.k8s.io/v1").Field("kind", "Lease");
  json.Key("metadata").BeginObject().Field("name", options_.name);
  if (exists) json.Field("resourceVersion", version_);
  json.Key("annotations").BeginObject().Field(kPrecedenceAnnotation, std::to_string(precedence_));
  json.EndObject().EndObject();
  json.Key("spec").BeginObject().Field("holderIdentity", holder).Field("renewTime", MicroTimeNow());
  json.Key("leaseDurationSeconds").Int(options_.duration.count());
  BERTH_ASSIGN_OR_RETURN(
      const JsonDocument stored,
      api_.Call({.method = exists ? "PUT" : "POST",
                 .path = CollectionPath() + (exists ? "/" + kube::UrlEscape(options_.name) : ""),
                 .body = json.EndObject().EndObject().Take(),
                 .timeout = kLeaseRequestTimeout,
                 .stop = stop}));
  version_ = stored.root()["metadata"]["resourceVersion"].String();
  version_seen_at_ = now_();
  return absl::OkStatus();
}

void LeaderElection::Release() {
  if (!leading()) return;
  leads_until_ = Clock::time_point::min();
  if (const absl::Status status = Write("", {}); !status.ok()) {
    LogInfo("the Lease is left to expire: {}", Message(status));
  }
}

}  // namespace berth::extender
