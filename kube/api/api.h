// The client of the Kubernetes API server. It sends requests as JSON, and turns HTTP errors into
// statuses. Api is an interface so that tests can put a fake server in its place.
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
  std::string path;  // It includes the query, and is already escaped.
  std::string body;
  std::string content_type = "application/json";
  // The limit for the whole exchange. With `receive`, it limits each silence instead.
  std::chrono::milliseconds timeout = std::chrono::seconds(10);
  // If connecting takes until after this time, the body is not sent, and the result is Unavailable.
  // It is for a write that would do harm if it came late.
  std::optional<std::chrono::steady_clock::time_point> send_by;
  std::stop_token stop;  // A request to stop abandons the exchange.
  // For a watch. If this is set, the body of a 200 reply is passed to it piece by piece as it
  // arrives. The first piece is empty. Returning false ends the exchange without an error.
  std::function<bool(std::string_view)> receive;
};

struct ApiReply {
  int code = 0;
  std::string body;
  std::chrono::seconds retry_after{0};
  std::optional<std::chrono::system_clock::time_point> date;  // The Date header.

  // Returns OK for 2xx. Otherwise it returns the server's message, as NotFound (404), Aborted
  // (409), OutOfRange (410), ResourceExhausted (429), Unauthenticated (401), PermissionDenied
  // (403), InvalidArgument (any other 4xx) or Unknown (5xx).
  absl::Status status() const;
};

// Thread-safe. A request blocks only the thread that sends it.
class Api {
 public:
  virtual ~Api() = default;

  // Any reply from the server counts as a success here, whatever its HTTP code. The error
  // Unavailable means that the request was not sent. After Unknown, a write may or may not have
  // happened.
  virtual absl::StatusOr<ApiReply> Send(const ApiRequest& request) = 0;

  // Sends the request and parses the reply. An HTTP error becomes ApiReply::status(). Every error
  // names the request's method and path.
  absl::StatusOr<JsonDocument> Call(const ApiRequest& request);
};

// Returns a client for the cluster of a kubeconfig file's current context. If the path is empty, it
// uses this pod's service account. It checks the credentials, but does not contact the server.
absl::StatusOr<std::unique_ptr<Api>> ConnectToCluster(const std::string& kubeconfig);

// Percent-encodes one path segment or query value.
std::string UrlEscape(std::string_view text);

// These return "/api/v1/nodes/NAME" and "/api/v1/namespaces/NS/PLURAL/NAME", with the parts
// escaped.
std::string NodePath(std::string_view name);
std::string ObjectPath(std::string_view ns, std::string_view plural, std::string_view name);

// A field selector for the pods that have not ended.
inline constexpr const char* kLivePods = "status.phase!=Succeeded,status.phase!=Failed";

}  // namespace berth::kube
