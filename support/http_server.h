// An HTTP/1.1 server that limits the memory, the time and the connections that a client can use up.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/status.h"

namespace berth {

struct Endpoint {
  std::string host;  // A name, or an address without brackets.
  int port = 0;      // To a server, 0 means any free port.

  bool IsLoopback() const;
};

// Reads "HOST:PORT" or "[IPV6]:PORT".
absl::StatusOr<Endpoint> ParseEndpoint(std::string_view text);
// Also reads ":PORT", which means every address, both IPv4 and IPv6. Its host is empty.
absl::StatusOr<Endpoint> ParseListenAddress(std::string_view text);

struct HttpRequest {
  std::string method;
  std::string path;
  std::string target;  // The path and query, as they were sent.
  std::string authorization;
  std::string body;
};

struct HttpReply {
  int code = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
  // If this is set, it is called to send the body piece by piece, and `body` is not used. `write`
  // returns false once the client has gone.
  std::function<void(const std::function<bool(std::string_view)>& write)> stream;
};

// The paths of PEM files, which are read when the server starts. If `client_ca` is set, every
// client must present a certificate that this authority signed.
struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string client_ca;
};

// A certificate and its private key, as PEM text.
struct TlsIdentity {
  std::string certificate;
  std::string key;
};

inline constexpr std::size_t kMaxHeaderBytes = 32 << 10;

struct HttpOptions {
  Endpoint listen;
  // The server speaks plain HTTP if neither of these has a certificate.
  TlsFiles tls;
  TlsIdentity identity;
  // A longer body gets 413, chunked or not. A compressed one gets 415.
  std::size_t max_body_bytes = 0;
  // A request gets 503 if its body would take the bodies of all open requests past this size.
  std::size_t max_bytes_of_all_bodies = SIZE_MAX;
  // When one more client connects, the server closes the connection that has kept it waiting
  // longest.
  std::size_t max_connections = 16;
  // How long a client may take to send a whole request, and again to accept each piece of the
  // reply.
  std::chrono::milliseconds client_timeout = std::chrono::seconds(10);
  // How long a connection is kept open between two requests.
  std::chrono::milliseconds idle_timeout = std::chrono::seconds(2);
};

// Each connection has a thread, so handlers run concurrently and may block. The destructor closes
// the connections that wait for their client, and lets running handlers answer.
class HttpServer {
 public:
  using Handler = std::function<HttpReply(HttpRequest)>;
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const HttpOptions& options,
                                                           Handler handler);
  virtual ~HttpServer() = default;
  virtual int port() const = 0;
  // Presents another certificate to the clients that connect from now on. Thread-safe.
  virtual absl::Status ReplaceIdentity(const TlsIdentity& identity) = 0;
};

}  // namespace berth
