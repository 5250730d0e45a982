// An API server in memory. Tests use it for faults that a real one will not produce on demand.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "kube/api/api.h"
#include "support/http_server.h"
#include "tests/support/certificates.h"

namespace berth::kube {

inline constexpr const char* kPodsPath = "/api/v1/pods";
inline constexpr const char* kNodesPath = "/api/v1/nodes";

// `metadata`, `spec` and `status` are JSON members, without the braces around them.
struct FakeObject {
  std::string name;
  std::string ns;
  std::string uid;
  std::string node;  // spec.nodeName
  std::map<std::string, std::string> annotations;
  std::string metadata;
  std::string spec;
  std::string status;

  std::string ToJson(std::int64_t version = 1) const;
};

// Serves lists, watches, gets and Bindings; any other write succeeds and changes nothing. Of field
// selectors it knows only spec.nodeName. Thread-safe.
class FakeApi : public Api {
 public:
  // Answers in the server's place, or passes the request on to Serve() by returning none.
  using Fault = std::function<std::optional<absl::StatusOr<ApiReply>>(const ApiRequest&)>;

  void Put(const std::string& collection, FakeObject object);
  void Delete(const std::string& collection, const FakeObject& object);
  std::optional<FakeObject> Get(const std::string& collection, const FakeObject& like);

  void SetFault(Fault fault);
  // Open watches stay open and say nothing, as behind a broken link. New ones work.
  void SilenceWatches();
  // Ends open watches, and forgets all history: resuming gets a 410 event.
  void Compact();
  void SendBookmarks();
  int OpenWatches() const { return watches_; }
  // The latest requests whose "METHOD path" contains `part`, as "METHOD path body".
  std::vector<std::string> Requests(std::string_view part);

  absl::StatusOr<ApiReply> Send(const ApiRequest& request) override;
  absl::StatusOr<ApiReply> Serve(const ApiRequest& request);

 private:
  struct Change {
    std::string collection;  // Empty for a bookmark.
    std::string line;
  };

  void Record(const std::string& collection, std::string_view type, const FakeObject& object);
  ApiReply List(const std::string& collection, const std::string& target);
  absl::StatusOr<ApiReply> Watch(const std::string& collection, const ApiRequest& request);
  ApiReply ServeObject(const ApiRequest& request, const std::string& path);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, std::map<std::string, FakeObject>> collections_;
  std::int64_t version_ = 1;
  std::deque<Change> history_;  // The last is of version_.
  int silences_ = 0;
  std::atomic<int> watches_ = 0;
  Fault fault_;
  std::deque<std::pair<std::string, std::string>> requests_;
};

// A FakeApi behind HTTPS on loopback. Its files go in `folder`.
class FakeApiServer {
 public:
  FakeApiServer(FakeApi& api, const std::string& folder);
  ~FakeApiServer() { stop_.request_stop(); }

  const std::string& kubeconfig() const { return kubeconfig_; }
  // Rewrites the token file, and refuses the old token from now on.
  void RotateToken(const std::string& token);

 private:
  HttpReply Handle(const HttpRequest& request);

  FakeApi& api_;
  const std::string folder_;
  const std::string kubeconfig_;
  std::mutex mutex_;
  std::string token_;
  std::stop_source stop_;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace berth::kube
