#include "tests/kube/api/fake_api.h"

#include <fmt/core.h>

#include <csignal>
#include <fstream>

#include "absl/cleanup/cleanup.h"
#include "core/text.h"

namespace berth::kube {
namespace {

constexpr std::size_t kMaxHistory = 4000;
constexpr std::size_t kMaxRequests = 500;

std::string KeyOf(const FakeObject& object) { return object.ns + "." + object.name; }
std::string Comma(const std::string& members) { return members.empty() ? "" : "," + members; }

// What follows `prefix` in a query, up to the next separator or escape.
std::string After(const std::string& target, std::string_view prefix) {
  const std::size_t found = target.find(prefix);
  if (found == std::string::npos) return "";
  const std::size_t start = found + prefix.size();
  return target.substr(start, target.find_first_of("&%", start) - start);
}

ApiReply Failure(int code, std::string_view message) {
  return {code, fmt::format(R"({{"kind":"Status","code":{},"message":"{}"}})", code, message)};
}

}  // namespace

std::string FakeObject::ToJson(std::int64_t version) const {
  JsonWriter notes;
  notes.BeginObject();
  for (const auto& [key, value] : annotations) notes.Field(key, value);
  return fmt::format(R"({{"metadata":{{"name":"{}","namespace":"{}","uid":"{}",)"
                     R"("resourceVersion":"{}","annotations":{}{}}},)"
                     R"("spec":{{"nodeName":"{}"{}}},"status":{{{}}}}})",
                     name, ns, uid, version, notes.EndObject().Take(), Comma(metadata), node,
                     Comma(spec), status);
}

void FakeApi::Record(const std::string& collection, std::string_view type,
                     const FakeObject& object) {
  history_.push_back({collection, fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type,
                                              object.ToJson(++version_))});
  if (history_.size() > kMaxHistory) history_.pop_front();
  changed_.notify_all();
}

void FakeApi::Put(const std::string& collection, FakeObject object) {
  const std::lock_guard lock(mutex_);
  const std::string key = KeyOf(object);
  Record(collection, collections_[collection].contains(key) ? "MODIFIED" : "ADDED", object);
  collections_[collection][key] = std::move(object);
}

void FakeApi::Delete(const std::string& collection, const FakeObject& object) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = collections_[collection].extract(KeyOf(object))) {
    Record(collection, "DELETED", entry.mapped());
  }
}

std::optional<FakeObject> FakeApi::Get(const std::string& collection, const FakeObject& like) {
  const std::lock_guard lock(mutex_);
  const auto found = collections_[collection].find(KeyOf(like));
  return found == collections_[collection].end() ? std::nullopt : std::optional(found->second);
}

void FakeApi::SetFault(Fault fault) {
  const std::lock_guard lock(mutex_);
  fault_ = std::move(fault);
}

void FakeApi::SilenceWatches() {
  const std::lock_guard lock(mutex_);
  ++silences_;
}

void FakeApi::Compact() {
  const std::lock_guard lock(mutex_);
  history_.clear();
  ++version_;
  changed_.notify_all();
}

void FakeApi::SendBookmarks() {
  const std::lock_guard lock(mutex_);
  Record("", "BOOKMARK", {});
}

std::vector<std::string> FakeApi::Requests(std::string_view part) {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> found;
  for (const auto& [line, body] : requests_) {
    if (line.find(part) != std::string::npos) found.push_back(fmt::format("{} {}", line, body));
  }
  return found;
}

absl::StatusOr<ApiReply> FakeApi::Send(const ApiRequest& request) {
  std::unique_lock lock(mutex_);
  requests_.emplace_back(request.method + " " + request.path, request.body);
  if (requests_.size() > kMaxRequests) requests_.pop_front();
  const Fault fault = fault_;
  lock.unlock();
  if (auto reply = fault ? fault(request) : std::nullopt) return *std::move(reply);
  return Serve(request);
}

absl::StatusOr<ApiReply> FakeApi::Serve(const ApiRequest& request) {
  const std::string path = request.path.substr(0, request.path.find('?'));
  if (request.receive) return Watch(path, request);
  const std::lock_guard lock(mutex_);
  if (request.method != "GET" && !path.ends_with("/binding")) return ApiReply{201, "{}"};
  return path.starts_with("/api/v1/namespaces/") ? ServeObject(request, path)
                                                 : List(path, request.path);
}

ApiReply FakeApi::List(const std::string& collection, const std::string& target) {
  const auto& objects = collections_[collection];
  const std::string node = After(target, "spec.nodeName%3D");
  // A token is "VERSION~KEY". Later pages show later changes, which the watch then repeats.
  const std::string token = After(target, "continue=");
  const std::int64_t version = token.empty() ? version_ : std::stoll(token);
  std::int64_t left = ParseInteger(After(target, "limit=")).value_or(INT64_MAX);
  std::string items;
  auto next = objects.lower_bound(After(token, "~"));
  for (; next != objects.end() && left > 0; ++next) {
    if (!node.empty() && next->second.node != node) continue;
    items += (items.empty() ? "" : ",") + next->second.ToJson();
    --left;
  }
  return {200,
          fmt::format(
              R"({{"metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})", version,
              next == objects.end() ? "" : fmt::format("{}~{}", version, next->first), items)};
}

absl::StatusOr<ApiReply> FakeApi::Watch(const std::string& collection, const ApiRequest& request) {
  std::int64_t seen = std::stoll(After(request.path, "resourceVersion="));
  std::unique_lock lock(mutex_);
  const int silences = silences_;
  ++watches_;
  const absl::Cleanup closing = [this] { --watches_; };
  for (std::string lines;;) {
    lock.unlock();
    if (!request.receive(lines)) return ApiReply{200};
    lock.lock();
    for (lines.clear(); lines.empty();) {
      if (!changed_.wait(lock, request.stop,
                         [&] { return silences == silences_ && seen < version_; })) {
        return absl::UnknownError("the watch was abandoned");
      }
      if (version_ - seen > std::ssize(history_)) {
        lock.unlock();
        request.receive(R"({"type":"ERROR","object":)" + Failure(410, "too old").body + "}\n");
        return ApiReply{200};
      }
      for (; seen < version_; ++seen) {
        const Change& change = history_[history_.size() - (version_ - seen)];
        if (change.collection.empty() || change.collection == collection) lines += change.line;
      }
    }
  }
}

ApiReply FakeApi::ServeObject(const ApiRequest& request, const std::string& path) {
  const auto parts = Split(path, "/");  // api v1 namespaces NS PLURAL NAME [binding]
  const std::string collection = fmt::format("/api/v1/{}", parts.at(4));
  const auto found = collections_[collection].find(fmt::format("{}.{}", parts[3], parts.at(5)));
  if (found == collections_[collection].end()) return Failure(404, "not found");
  FakeObject& object = found->second;
  if (request.method == "GET") return {200, object.ToJson()};

  const JsonDocument document = JsonDocument::Parse(request.body).value();
  const Json metadata = document.root()["metadata"];
  if (metadata["uid"].IsText() && metadata["uid"].Text() != object.uid) {
    return Failure(409, "precondition failed: UID");
  }
  if (!object.node.empty()) return Failure(409, "already assigned");
  object.node = document.root()["target"]["name"].String();
  metadata["annotations"].ForEachMember([&](std::string_view key, Json value) {
    object.annotations[std::string(key)] = value.Text();
  });
  Record(collection, "MODIFIED", object);
  return {201, "{}"};
}

FakeApiServer::FakeApiServer(FakeApi& api, const std::string& folder)
    : api_(api), folder_(folder), kubeconfig_(folder + "/kubeconfig") {
  std::signal(SIGPIPE, SIG_IGN);
  const Identity identity = MakeIdentity(folder + "/server");
  RotateToken("first");
  server_ = HttpServer::Start({.listen = {"127.0.0.1"},
                               .tls = {identity.certificate, identity.key},
                               .max_body_bytes = 1 << 20,
                               .max_connections = 200,
                               .client_timeout = std::chrono::minutes(1),
                               .idle_timeout = std::chrono::minutes(2)},
                              [this](const HttpRequest& request) { return Handle(request); })
                .value();
  std::ofstream(kubeconfig_) << fmt::format(R"(
current-context: c
contexts: [{{name: c, context: {{cluster: k, user: u}}}}]
clusters: [{{name: k, cluster: {{server: "https://127.0.0.1:{}", certificate-authority: server.crt}}}}]
users: [{{name: u, user: {{tokenFile: token}}}}]
)",
                                            server_->port());
}

void FakeApiServer::RotateToken(const std::string& token) {
  const std::lock_guard lock(mutex_);
  std::ofstream(folder_ + "/token") << token << "\n";
  token_ = token;
}

HttpReply FakeApiServer::Handle(const HttpRequest& request) {
  if (const std::lock_guard lock(mutex_); request.authorization != "Bearer " + token_) {
    return {401, Failure(401, "Unauthorized").body};
  }
  ApiRequest inner{request.method, request.target, request.body};
  inner.stop = stop_.get_token();
  if (request.target.find("watch=true") == std::string::npos) {
    ApiReply reply = api_.Send(inner).value_or(ApiReply{502, "bad gateway"});
    return {reply.code, std::move(reply.body), "application/json"};
  }
  return {.stream = [this, inner](const auto& write) mutable {
    inner.receive = write;
    api_.Send(inner).IgnoreError();
  }};
}

}  // namespace berth::kube
