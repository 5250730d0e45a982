// Requests to the Kubernetes API server.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "core/status.h"
#include "support/json.h"

namespace berth::kube {

inline constexpr const char* kMergePatch = "application/merge-patch+json";
inline constexpr const char* kJsonPatch = "application/json-patch+json";

struct ApiRequest {
  std::string method = "GET";
  std::string path;  // With its query, already escaped.
  std::string body;
  std::string content_type = "application/json";
  // For the whole exchange. With `receive`, for each silence instead.
  std::chrono::milliseconds timeout = std::chrono::seconds(10);
  std::stop_token stop;  // Abandons the request.
  // If set, the body of a 200 goes here as it arrives, beginning with one empty piece. Returning
  // false ends the exchange without an error.
  std::function<bool(std::string_view)> receive;
};

struct ApiReply {
  int code = 0;
  std::string body;
  std::chrono::seconds retry_after{0};
  std::optional<std::chrono::system_clock::time_point> date;  // By the server's clock.

  // OK for 2xx. Otherwise the server's message, as NotFound (404), Aborted (409), OutOfRange (410),
  // ResourceExhausted (429), Unauthenticated (401), PermissionDenied (403), InvalidArgument (any
  // other 4xx) or Unknown (5xx).
  absl::Status status() const;
};

// Thread-safe.
class Api {
 public:
  virtual ~Api() = default;

  // Any reply is a success, whatever its code. Of the errors, Unavailable means that nothing was
  // sent. After Unknown, a write may or may not have happened.
  virtual absl::StatusOr<ApiReply> Send(const ApiRequest& request) = 0;

  // Send(), with ApiReply::status() as the error and the body parsed. Errors name the request.
  absl::StatusOr<JsonDocument> Call(const ApiRequest& request);
};

// The cluster of a kubeconfig file's current context or, with an empty path, of this pod.
absl::StatusOr<std::unique_ptr<Api>> ConnectToCluster(const std::string& kubeconfig);

// Percent-encodes one path segment or query value.
std::string UrlEscape(std::string_view text);

// "/api/v1/nodes/NAME" and "/api/v1/namespaces/NS/PLURAL/NAME", escaped.
std::string NodePath(std::string_view name);
std::string ObjectPath(std::string_view ns, std::string_view plural, std::string_view name);

// A field selector for the pods that have not ended.
inline constexpr const char* kLivePods = "status.phase!=Succeeded,status.phase!=Failed";

}  // namespace berth::kube
