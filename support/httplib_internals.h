// Everything that Berth uses of cpp-httplib beyond its documented interface, and all that differs
// between the versions that Berth builds with: 0.11, 0.18 and 0.41. Include it only where httplib.h
// is included anyway.
#pragma once

#include <httplib.h>

namespace berth {

// A stream that does its own waiting in read() and write(), so to the library it is always ready.
class BlockingStream : public httplib::Stream {
 public:
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
#if BERTH_HTTPLIB_MINOR < 20
  bool is_writable() const override { return true; }
#else
  bool wait_readable() const override { return is_readable(); }
  bool wait_writable() const override { return true; }
  time_t duration() const override { return 0; }
#endif
};

// The library's routing, parsing and writing, for a caller that accepts the connections itself.
class MessageServer : public httplib::Server {
 public:
  // Valid after one of the bind_to functions has succeeded.
  int listening_socket() const { return svr_sock_; }

  // Reads one request and answers it. `prepare` can change the request once its headers are read.
  // Returns whether the connection can take another.
  bool AnswerOne(httplib::Stream& stream, const std::function<void(httplib::Request&)>& prepare) {
    bool client_closes = false;
#if BERTH_HTTPLIB_MINOR < 18
    return process_request(stream, false, client_closes, prepare) && !client_closes;
#else
    return process_request(stream, "", 0, "", 0, false, client_closes, prepare) && !client_closes;
#endif
  }
};

// The library calls `provider` for the body once it has connected and has sent the headers.
inline void ProvideBody(httplib::Request& request, size_t size, httplib::ContentProvider provider) {
  request.content_length_ = size;
  request.content_provider_ = std::move(provider);
}

inline SSL_CTX* TlsContextOf(const httplib::SSLClient& client) {
#if BERTH_HTTPLIB_MINOR < 41
  return client.ssl_context();
#else
  return static_cast<SSL_CTX*>(client.tls_context());
#endif
}

// For a client whose paths are escaped already.
inline void SendPathsAsTheyAre(httplib::SSLClient& client) {
#if BERTH_HTTPLIB_MINOR < 23
  client.set_url_encode(false);
#else
  client.set_path_encode(false);
#endif
}

}  // namespace berth
