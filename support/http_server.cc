#include "support/http_server.h"

#include <charconv>
#include <list>
#include <mutex>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "support/http_connection.h"
#include "support/log.h"
#include "support/periodic.h"
#include "support/tls.h"

namespace berth {
namespace {

using TlsContext = std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)>;

absl::StatusOr<TlsContext> MakeTlsContext(const TlsIdentity& identity) {
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  // Every connection shows its certificate; none resumes a session.
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context.get(), 0);
  BERTH_RETURN_IF_ERROR(UseIdentity(context.get(), identity.certificate, identity.key));
  return context;
}

absl::StatusOr<TlsContext> LoadTls(const HttpOptions& options) {
  if (!options.identity.certificate.empty()) return MakeTlsContext(options.identity);
  const TlsFiles& files = options.tls;
  if (files.certificate.empty()) return TlsContext(nullptr, SSL_CTX_free);
  TlsIdentity identity;
  BERTH_ASSIGN_OR_RETURN(identity.certificate, ReadFile(files.certificate));
  BERTH_ASSIGN_OR_RETURN(identity.key, ReadFile(files.key));
  BERTH_ASSIGN_OR_RETURN(TlsContext context,
                         Within(files.certificate + " and " + files.key, MakeTlsContext(identity)));
  if (!files.client_ca.empty()) {
    BERTH_ASSIGN_OR_RETURN(const std::string authority, ReadFile(files.client_ca));
    BERTH_RETURN_IF_ERROR(Within(files.client_ca, TrustOnly(context.get(), authority)));
  }
  return context;
}

template <typename Number>
bool ParseNumber(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

bool TakesBody(const httplib::Request& request) {
  return request.method == "POST" || request.method == "PUT" || request.method == "PATCH";
}

void Encode(HttpReply reply, httplib::Response& response) {
  response.status = reply.code;
  if (!reply.stream) {
    response.body = std::move(reply.body);
    response.set_header("Content-Type", reply.content_type);
    return;
  }
  response.set_chunked_content_provider(
      reply.content_type, [stream = std::move(reply.stream)](size_t, httplib::DataSink& sink) {
        bool open = true;
        stream([&](std::string_view piece) {
          return open = open && (piece.empty() || sink.write(piece.data(), piece.size()));
        });
        if (open) sink.done();
        return open;
      });
}

// cpp-httplib parses and writes the messages. Its own connection handling is not used: that has no
// bound on headers or on a slow client, polls while idle, and delays exit by the keep-alive time.
class Server final : public HttpServer, private MessageServer {
 public:
  Server(HttpOptions options, HttpServer::Handler handler, TlsContext tls)
      : options_(std::move(options)), handler_(std::move(handler)), tls_(std::move(tls)) {
    set_tcp_nodelay(true);
    set_keep_alive_timeout(std::chrono::ceil<std::chrono::seconds>(options_.idle_timeout).count());
    set_keep_alive_max_count(std::numeric_limits<int>::max());
    // The default is SO_REUSEPORT, with which a second process would share the port unnoticed.
    set_socket_options([](int socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      std::optional<HttpReply> refusal = Screen(request);
      if (!refusal && TakesBody(request)) return HandlerResponse::Unhandled;
      Encode(refusal ? *std::move(refusal) : Answer(request, ""), response);
      return HandlerResponse::Handled;
    });
    const HandlerWithContentReader with_body = [this](const auto& request, auto& response,
                                                      const auto& reader) {
      Encode(ReadAndAnswer(request, reader), response);
    };
    Post(".*", with_body).Put(".*", with_body).Patch(".*", with_body);
  }

  ~Server() override {
    if (!acceptor_.joinable()) return;
    acceptor_.request_stop();
    shutdown(listening_socket(), SHUT_RDWR);
    acceptor_.join();
    {
      const std::lock_guard lock(mutex_);
      for (Client& client : clients_) {
        if (client.connection) client.connection->Interrupt(SHUT_RD);
      }
    }
    clients_.clear();
    close(listening_socket());
  }

  absl::Status Listen() {
    const Endpoint& at = options_.listen;
    errno = EADDRNOTAVAIL;  // For a name that does not resolve.
    const auto bind_to = [&](const std::string& host) {
      return at.port == 0 ? bind_to_any_port(host) : bind_to_port(host, at.port) ? at.port : -1;
    };
    // An IPv6 socket takes IPv4 too, but a kernel can be without IPv6.
    port_ = bind_to(at.host.empty() ? "::" : at.host);
    if (port_ < 0 && at.host.empty()) port_ = bind_to("0.0.0.0");
    if (port_ < 0) {
      return SystemError(fmt::format("listen on {} port {}",
                                     at.host.empty() ? "every address," : at.host, at.port));
    }
    ::listen(listening_socket(), SOMAXCONN);  // The library's backlog is 5.
    acceptor_ = std::jthread([this](const std::stop_token& stop) { Accept(stop); });
    return absl::OkStatus();
  }

  int port() const override { return port_; }

  absl::Status ReplaceIdentity(const TlsIdentity& identity) override {
    if (options_.identity.certificate.empty())
      return absl::FailedPreconditionError("the server was not started with an identity");
    BERTH_ASSIGN_OR_RETURN(TlsContext context, MakeTlsContext(identity));
    const std::lock_guard lock(mutex_);
    tls_ = std::move(context);  // Each open connection keeps a reference to the old one.
    return absl::OkStatus();
  }

 private:
  struct Client {
    std::unique_ptr<HttpConnection> connection;  // Null once it is closed.
    bool dismissed = false;
    std::jthread thread;
  };

  void Accept(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      Descriptor socket(
          accept4(listening_socket(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (!socket) {
        SleepFor(std::chrono::milliseconds(10), stop);  // Out of descriptors, or stopping.
        continue;
      }
      const std::lock_guard lock(mutex_);
      if (!MakeRoom()) continue;
      Client& client = clients_.emplace_back();
      client.connection =
          std::make_unique<HttpConnection>(std::move(socket), tls_.get(), options_.client_timeout);
      client.thread = std::jthread([this, &client] {
        Serve(*client.connection);
        const std::lock_guard closing(mutex_);
        client.connection.reset();
      });
    }
  }

  // At the limit of connections, closes the one that has kept the server waiting longest. Returns
  // false if every connection is in a handler.
  bool MakeRoom() {
    clients_.remove_if([](const Client& client) { return !client.connection; });
    size_t open = 0;
    Client* slowest = nullptr;
    auto earliest = HttpConnection::Clock::time_point::max();
    for (Client& client : clients_) {
      if (client.dismissed) continue;
      ++open;
      if (const auto since = client.connection->waiting_since(); since && *since < earliest) {
        earliest = *since;
        slowest = &client;
      }
    }
    if (open < options_.max_connections) return true;
    if (slowest == nullptr) return false;
    slowest->dismissed = true;
    slowest->connection->Interrupt(SHUT_RDWR);
    return true;
  }

  void Serve(HttpConnection& connection) {
    for (auto patience = options_.client_timeout; connection.AwaitRequest(patience);
         patience = options_.idle_timeout) {
      bool reusable = false;
      connection.Allow(kMaxHeaderBytes);
      const bool answered = AnswerOne(connection, [&](httplib::Request& request) {
        reusable = Prepare(request);
        connection.Allow(2 * options_.max_body_bytes + kMaxHeaderBytes);  // With chunk sizes.
      });
      if (!answered || !reusable || body_abandoned_) break;
    }
    connection.Linger();
  }

  // Turns off ranges, compression and form parsing. Says whether the request will surely be read to
  // its end, so that another can follow it.
  bool Prepare(httplib::Request& request) const {
    request.ranges.clear();
    request.headers.erase("Accept-Encoding");
    request.headers.erase("Content-Type");
    if (!request.has_header("Content-Length")) request.set_header("Content-Length", "0");
    const bool reusable = !Screen(request) && !request.has_header("Transfer-Encoding") &&
                          (TakesBody(request) || request.get_header_value("Content-Length") == "0");
    if (!reusable) request.set_header("Connection", "close");
    return reusable;
  }

  std::optional<HttpReply> Screen(const httplib::Request& request) const {
    if (request.has_header("Content-Encoding")) {
      return HttpReply{.code = 415, .body = "compressed requests are not accepted\n"};
    }
    size_t length = 0;
    if (!ParseNumber(request.get_header_value("Content-Length"), length)) {
      return HttpReply{.code = 400, .body = "Content-Length is not a number of bytes\n"};
    }
    return length > options_.max_body_bytes ? std::optional(TooLarge()) : std::nullopt;
  }

  HttpReply TooLarge() const {
    return {.code = 413,
            .body = fmt::format("the body is longer than {} bytes\n", options_.max_body_bytes)};
  }

  HttpReply ReadAndAnswer(const httplib::Request& request, const httplib::ContentReader& reader) {
    std::string body;
    if (size_t length = 0; ParseNumber(request.get_header_value("Content-Length"), length))
      body.reserve(length);
    size_t counted = 0;
    const absl::Cleanup release = [&] { bytes_of_all_bodies_ -= counted; };
    std::optional<HttpReply> refusal;
    const bool whole = reader([&](const char* data, size_t size) {
      counted += size;
      if ((bytes_of_all_bodies_ += size) > options_.max_bytes_of_all_bodies)
        refusal = {.code = 503, .body = "too many large requests at once\n"};
      if (counted > options_.max_body_bytes) refusal = TooLarge();
      if (!refusal) body.append(data, size);
      return !refusal;
    });
    // The rest of the body is unread, and must not be taken for the next request.
    body_abandoned_ = !whole;
    if (refusal) return *refusal;
    if (!whole) return {.code = 400, .body = "the body did not arrive whole and in time\n"};
    return Answer(request, std::move(body));
  }

  HttpReply Answer(const httplib::Request& request, std::string body) {
    return handler_({request.method, request.path, request.target,
                     request.get_header_value("Authorization"), std::move(body)});
  }

  const HttpOptions options_;
  const HttpServer::Handler handler_;
  int port_ = -1;
  std::atomic<size_t> bytes_of_all_bodies_ = 0;
  static inline thread_local bool body_abandoned_ = false;  // Each connection has its own thread.
  std::mutex mutex_;                                        // Guards the next two.
  TlsContext tls_;
  std::list<Client> clients_;
  std::jthread acceptor_;
};

}  // namespace

bool Endpoint::IsLoopback() const {
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return host == "localhost";
}

absl::StatusOr<Endpoint> ParseEndpoint(std::string_view text) {
  const size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  std::uint16_t port = 0;
  if (colon == std::string_view::npos || host.empty() ||
      (!bracketed && host.find(':') != std::string_view::npos) ||
      !ParseNumber(text.substr(colon + 1), port)) {
    return Invalid(fmt::format("\"{}\" is not HOST:PORT, like 127.0.0.1:8888 or [::1]:8888", text));
  }
  return Endpoint{std::string(host), port};
}

absl::StatusOr<Endpoint> ParseListenAddress(std::string_view text) {
  std::uint16_t port = 0;
  if (text.starts_with(':') && ParseNumber(text.substr(1), port)) return Endpoint{"", port};
  return ParseEndpoint(text);
}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const HttpOptions& options,
                                                              Handler handler) {
  BERTH_ASSIGN_OR_RETURN(TlsContext tls, LoadTls(options));
  auto server = std::make_unique<Server>(options, std::move(handler), std::move(tls));
  BERTH_RETURN_IF_ERROR(server->Listen());
  return std::unique_ptr<HttpServer>(std::move(server));
}

}  // namespace berth
