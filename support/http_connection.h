// One accepted socket, as the stream from which cpp-httplib reads requests. It adds the deadlines
// and the size limits that the library lacks. Only the HTTP server's own sources include this
// header.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <optional>

#include "support/files.h"
#include "support/httplib_internals.h"

namespace berth {

// It owns the socket. One thread uses it, except that any thread may call waiting_since() and
// Interrupt().
class HttpConnection final : public BlockingStream {
 public:
  using Clock = std::chrono::steady_clock;

  // `socket` is non-blocking. `tls` is null for plain HTTP; the handshake is part of the first
  // read.
  HttpConnection(Descriptor socket, SSL_CTX* tls, std::chrono::milliseconds timeout);

  // Returns false if no request begins within `idle`. Otherwise the request's timeout starts to
  // run.
  bool AwaitRequest(std::chrono::milliseconds idle);
  // Makes reading fail once this many more bytes have been read.
  void Allow(std::size_t bytes) { allowance_ = bytes; }
  // Ends the connection. It first reads and discards input for a moment, because closing a socket
  // with unread input resets it, and the client could then lose the reply or the TLS alert.
  void Linger();

  // Returns since when the server has been waiting for the client, or none if it is not waiting.
  std::optional<Clock::time_point> waiting_since() const;
  // Makes a blocked read or write return. `how` is as for shutdown(2).
  void Interrupt(int how) { shutdown(socket_.get(), how); }

  bool is_readable() const override { return !broken_; }
  ssize_t read(char* data, size_t size) override;
  ssize_t write(const char* data, size_t size) override;
  socket_t socket() const override { return socket_.get(); }

 private:
  bool Fill();
  // Call this after a read or write that returned `result`. It waits for the socket if that can
  // help, and returns whether to try again.
  bool ShouldRetry(ssize_t result, short events, Clock::time_point deadline);

  Descriptor socket_;
  std::unique_ptr<SSL, decltype(&SSL_free)> ssl_;
  const std::chrono::milliseconds timeout_;
  std::atomic<Clock::time_point> phase_start_ = Clock::now();
  std::atomic<bool> waiting_ = true;
  Clock::time_point read_deadline_;
  std::size_t allowance_ = 0;
  bool broken_ = false;
  std::array<char, 32 << 10> buffer_;
  std::string_view unread_;  // In buffer_.
};

}  // namespace berth
