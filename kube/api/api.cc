#include "kube/api/api.h"

#include <fmt/core.h>

#include "absl/strings/ascii.h"

namespace berth::kube {
namespace {

absl::StatusCode CodeOf(int http_code) {
  switch (http_code) {
    case 401:
      return absl::StatusCode::kUnauthenticated;
    case 403:
      return absl::StatusCode::kPermissionDenied;
    case 404:
      return absl::StatusCode::kNotFound;
    case 409:
      return absl::StatusCode::kAborted;
    case 410:
      return absl::StatusCode::kOutOfRange;
    case 429:
      return absl::StatusCode::kResourceExhausted;
    default:
      return http_code / 100 == 4 ? absl::StatusCode::kInvalidArgument : absl::StatusCode::kUnknown;
  }
}

}  // namespace

absl::Status ApiReply::status() const {
  if (code / 100 == 2) return absl::OkStatus();
  // A proxy on the way answers with text of its own instead of a Status object.
  const absl::StatusOr<JsonDocument> object = JsonDocument::Parse(body);
  const std::string message =
      object.ok() ? object->root()["message"].String() : body.substr(0, 200);
  return {CodeOf(code), fmt::format("HTTP {}: {}", code, message)};
}

absl::StatusOr<JsonDocument> Api::Call(const ApiRequest& request) {
  const std::string context = request.method + " " + request.path.substr(0, request.path.find('?'));
  BERTH_ASSIGN_OR_RETURN(ApiReply reply, Within(context, Send(request)));
  BERTH_RETURN_IF_ERROR(Within(context, reply.status()));
  absl::StatusOr<JsonDocument> document =
      JsonDocument::Parse(std::move(reply.body), kMaxApiNesting);
  if (document.ok()) return document;
  return absl::UnknownError(context + ": " + Message(document.status()));
}

std::string UrlEscape(std::string_view text) {
  std::string escaped;
  for (const unsigned char c : text) {
    if (absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.' || c == '~') {
      escaped += static_cast<char>(c);
    } else {
      escaped += fmt::format("%{:02X}", c);
    }
  }
  return escaped;
}

std::string NodePath(std::string_view name) { return "/api/v1/nodes/" + UrlEscape(name); }

std::string ObjectPath(std::string_view ns, std::string_view plural, std::string_view name) {
  return fmt::format("/api/v1/namespaces/{}/{}/{}", UrlEscape(ns), plural, UrlEscape(name));
}

}  // namespace berth::kube
