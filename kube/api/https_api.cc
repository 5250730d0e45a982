// The Api of a real cluster.
#include <atomic>
#include <mutex>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/time/time.h"
#include "core/text.h"
#include "kube/api/api.h"
#include "kube/api/credentials.h"
#include "support/files.h"
#include "support/httplib_internals.h"
#include "support/log.h"
#include "support/tls.h"
#include "support/version.h"

namespace berth::kube {
namespace {

using Clock = std::chrono::steady_clock;
using Client = std::unique_ptr<httplib::SSLClient>;

constexpr size_t kMaxIdleConnections = 256;
// Well before the API server or a load balancer closes an idle connection.
constexpr std::chrono::seconds kMaxIdleTime{30};
constexpr std::chrono::seconds kTokenLifetime{30};
constexpr std::chrono::milliseconds kMaxConnectTime{3000};

// Newer versions of cpp-httplib empty OpenSSL's queue of errors before they return.
thread_local unsigned long handshake_error = 0;

void NoteHandshakeError(const SSL* /*tls*/, int where, int /*result*/) {
  if ((where & SSL_CB_EXIT) != 0) handshake_error = ERR_peek_error();
}

absl::Status Failure(httplib::Error error, const Endpoint& server) {
  const std::string name = fmt::format("the API server at {} port {}", server.host, server.port);
  switch (error) {
    case httplib::Error::Connection:
    case httplib::Error::ConnectionTimeout:
      return absl::UnavailableError("cannot connect to " + name);
    case httplib::Error::SSLConnection: {
      const char* reason = ERR_reason_error_string(handshake_error);
      return absl::UnavailableError(
          fmt::format("TLS handshake with {}: {}", name, reason != nullptr ? reason : "no answer"));
    }
    default:
      return absl::UnknownError("the connection to " + name + " broke or timed out");
  }
}

void ReadHead(const httplib::Response& response, ApiReply& reply) {
  reply.code = response.status;
  reply.retry_after = std::chrono::seconds(std::clamp<int64_t>(
      ParseInteger(response.get_header_value("Retry-After")).value_or(0), 0, 60));
  if (absl::Time date; absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT",
                                       response.get_header_value("Date"), &date, nullptr)) {
    reply.date = absl::ToChronoTime(date);
  }
}

class HttpsApi final : public Api {
 public:
  explicit HttpsApi(Credentials credentials) : credentials_(std::move(credentials)) {}

  absl::Status Check() {
    BERTH_RETURN_IF_ERROR(Token(/*reread=*/true).status());
    return NewClient().status();
  }

  absl::StatusOr<ApiReply> Send(const ApiRequest& request) override {
    absl::StatusOr<std::string> token = Token(/*reread=*/false);
    if (!token.ok()) return absl::UnavailableError(Message(token.status()));
    absl::StatusOr<ApiReply> reply = SendWith(*token, request);
    if (!reply.ok() || reply->code != 401) return reply;
    const absl::StatusOr<std::string> rotated = Token(/*reread=*/true);
    return rotated.ok() && *rotated != *token ? SendWith(*rotated, request) : reply;
  }

 private:
  absl::StatusOr<std::string> Token(bool reread) {
    if (credentials_.token_file.empty()) return credentials_.token;
    const std::lock_guard lock(mutex_);
    if (reread || Clock::now() - token_read_ > kTokenLifetime) {
      BERTH_ASSIGN_OR_RETURN(token_, ReadFile(credentials_.token_file));
      absl::StripAsciiWhitespace(&token_);
      token_read_ = Clock::now();
    }
    return token_;
  }

  absl::StatusOr<Client> NewClient() const {
    auto client =
        std::make_unique<httplib::SSLClient>(credentials_.server.host, credentials_.server.port);
    client->set_keep_alive(true);
    client->set_tcp_nodelay(true);
    SendPathsAsTheyAre(*client);
    // OpenSSL verifies during the handshake instead. The library's own check comes after it, and
    // would trust the system's authorities beside the cluster's.
    client->enable_server_certificate_verification(false);
    SSL_CTX* tls = TlsContextOf(*client);
    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, nullptr);
    SSL_CTX_set_info_callback(tls, NoteHandshakeError);
    const char* name = credentials_.server_name.c_str();
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_CTX_get0_param(tls), name) != 1 &&
        X509_VERIFY_PARAM_set1_host(SSL_CTX_get0_param(tls), name, 0) != 1) {
      return Invalid(fmt::format("\"{}\" is no server name", name));
    }
    if (credentials_.authority.empty()) {
      SSL_CTX_set_default_verify_paths(tls);
    } else {
      BERTH_RETURN_IF_ERROR(TrustOnly(tls, credentials_.authority));
    }
    if (!credentials_.certificate.empty()) {
      BERTH_RETURN_IF_ERROR(Within("client certificate",
                                   UseIdentity(tls, credentials_.certificate, credentials_.key)));
    }
    return client;
  }

  absl::StatusOr<Client> TakeClient() {
    std::unique_lock lock(mutex_);
    std::erase_if(idle_, [](const Idle& idle) { return Clock::now() - idle.since > kMaxIdleTime; });
    if (idle_.empty()) {
      lock.unlock();
      return NewClient();
    }
    Client client = std::move(idle_.back().client);
    idle_.pop_back();
    return client;
  }

  absl::StatusOr<ApiReply> SendWith(const std::string& token, const ApiRequest& request) {
    if (request.stop.stop_requested()) return absl::UnavailableError("stopping");
    BERTH_ASSIGN_OR_RETURN(Client client, TakeClient());
    std::atomic<bool> finished = false;
    absl::StatusOr<ApiReply> reply;
    {
      // stop() does nothing to an exchange that is only about to begin, so it is repeated.
      const std::stop_callback abandon(request.stop, [&, sender = std::this_thread::get_id()] {
        for (; !finished && std::this_thread::get_id() != sender;
             std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
          client->stop();
        }
      });
      reply = request.stop.stop_requested() ? absl::UnavailableError("stopping")
                                            : Exchange(*client, token, request);
      finished = true;
    }
    const std::lock_guard lock(mutex_);
    if (!reply.ok()) {
      idle_.clear();  // Whatever broke this one has probably broken them.
    } else if (idle_.size() < kMaxIdleConnections) {
      idle_.push_back({std::move(client), Clock::now()});
    }
    return reply;
  }

  absl::StatusOr<ApiReply> Exchange(httplib::SSLClient& client, const std::string& token,
                                    const ApiRequest& request) const {
    const Clock::time_point deadline = Clock::now() + request.timeout;
    client.set_connection_timeout(std::min(request.timeout, kMaxConnectTime));
    client.set_read_timeout(request.timeout);
    client.set_write_timeout(request.timeout);

    httplib::Request message;
    message.method = request.method;
    message.path = credentials_.path_prefix + request.path;
    bool too_late = false;
    if (request.send_by) {
      ProvideBody(message, request.body.size(), [&](size_t offset, size_t length, auto& sink) {
        too_late = Clock::now() > *request.send_by;
        return !too_late && sink.write(request.body.data() + offset, length);
      });
    } else {
      message.body = request.body;
    }
    message.set_header("Accept", "application/json");
    message.set_header("User-Agent", fmt::format("berth/{}", Version()));
    if (!token.empty()) message.set_header("Authorization", "Bearer " + token);
    if (!request.body.empty()) message.set_header("Content-Type", request.content_type);

    ApiReply reply;
    bool streaming = false;
    bool wanted = true;
    message.response_handler = [&](const httplib::Response& response) {
      ReadHead(response, reply);
      streaming = request.receive && response.status == 200;
      return wanted = !streaming || request.receive("");
    };
    message.content_receiver = [&](const char* data, size_t size, uint64_t, uint64_t) {
      if (streaming) return wanted = request.receive({data, size});
      reply.body.append(data, size);
      return Clock::now() < deadline;
    };
    httplib::Response response;
    httplib::Error error = httplib::Error::Success;
    ERR_clear_error();
    handshake_error = 0;
    const bool answered = client.send(message, response, error);
    if (too_late) return absl::UnavailableError("connecting to the API server took too long");
    if (!answered && wanted) return Failure(error, credentials_.server);
    if (reply.code == 0) ReadHead(response, reply);  // A reply with no body skips the handler.
    return reply;
  }

  struct Idle {
    Client client;
    Clock::time_point since;
  };

  const Credentials credentials_;
  std::mutex mutex_;
  std::string token_;
  Clock::time_point token_read_;
  std::vector<Idle> idle_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Api>> ConnectToCluster(const std::string& kubeconfig) {
  BERTH_ASSIGN_OR_RETURN(Credentials credentials,
                         kubeconfig.empty() ? InClusterCredentials() : LoadKubeconfig(kubeconfig));
  auto api = std::make_unique<HttpsApi>(std::move(credentials));
  BERTH_RETURN_IF_ERROR(Within(kubeconfig.empty() ? "service account" : kubeconfig, api->Check()));
  return std::unique_ptr<Api>(std::move(api));
}

}  // namespace berth::kube
