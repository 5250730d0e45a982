#include "extender/webhook/review.h"

#include "absl/strings/escaping.h"
#include "kube/objects/scratch_volumes.h"
#include "kube/objects/spare_requests.h"

namespace berth::webhook {
namespace {

bool IsExempt(Json request) {
  // A mirror pod only describes one that the kubelet runs already.
  return request["operation"].Text() != "CREATE" || request["kind"]["kind"].Text() != "Pod" ||
         !request["subResource"].Text().empty() || request["namespace"].Text() == "kube-system" ||
         !request["object"]["metadata"]["annotations"]["kubernetes.io/config.mirror"].IsNull();
}

absl::Status Mutate(Json pod, const ReviewSettings& settings, kube::PodChanges& changes) {
  // The API server has filled in its default by now.
  const std::string_view named = pod["spec"]["schedulerName"].Text();
  if (!settings.scheduler.empty() && (named.empty() || named == "default-scheduler"))
    changes.patch.SetText("/spec", "schedulerName", settings.scheduler);
  if (settings.lends) BERTH_RETURN_IF_ERROR(kube::ConvertToSpare(pod, changes));
  return kube::ReplaceScratchVolumes(pod, changes);
}

}  // namespace

absl::StatusOr<Review> ReviewPod(std::string body, const ReviewSettings& settings) {
  BERTH_ASSIGN_OR_RETURN(const JsonDocument document, JsonDocument::Parse(std::move(body)));
  const Json request = document.root()["request"];
  if (document.root()["kind"].Text() != "AdmissionReview" || request["uid"].Text().empty())
    return Invalid("the body is not an AdmissionReview with a request.uid");
  kube::PodChanges changes;
  const absl::Status status =
      IsExempt(request) ? absl::OkStatus() : Mutate(request["object"], settings, changes);

  Review review;
  JsonWriter out;
  out.BeginObject().Field("apiVersion", "admission.k8s.io/v1").Field("kind", "AdmissionReview");
  out.Key("response").BeginObject().Field("uid", request["uid"].Text());
  out.Key("allowed").Bool(status.ok());
  if (!status.ok()) {
    review.outcome = Review::Outcome::kDenied;
    out.Key("status")
        .BeginObject()
        .Key("code")
        .Int(400)
        .Field("message", Message(status))
        .EndObject();
  } else if (!changes.patch.empty()) {
    review.outcome = Review::Outcome::kChanged;
    out.Field("patchType", "JSONPatch").Field("patch", absl::Base64Escape(changes.patch.Encode()));
    out.Key("warnings").Strings(changes.warnings);
  }
  review.reply = out.EndObject().EndObject().Take();
  return review;
}

}  // namespace berth::webhook
