#include "support/http_server.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <httplib.h>
#include <poll.h>

#include <csignal>
#include <latch>

#include "support/files.h"
#include "tests/support/certificates.h"
#include "tests/support/eventually.h"
#include "tests/support/footprint.h"
#include "tests/support/temp_folder.h"

namespace berth {
namespace {

using namespace std::chrono_literals;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view kPing = "GET /ping HTTP/1.1\r\nConnection: close\r\n\r\n";

std::unique_ptr<HttpServer> StartEcho(HttpOptions options) {
  std::signal(SIGPIPE, SIG_IGN);
  options.listen = {"127.0.0.1"};
  options.max_body_bytes = 1000;
  const auto echo = [](const HttpRequest& request) {
    return HttpReply{.body = request.path + " " + request.body};
  };
  return HttpServer::Start(options, echo).value();
}

// Sends bytes as they are.
class RawClient {
 public:
  explicit RawClient(const HttpServer& server) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in address{AF_INET, htons(server.port()), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
              0);
  }
  bool Send(std::string_view bytes) {
    return send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) > 0;
  }
  // All that comes until the server closes the connection.
  std::string Ask(std::string_view bytes) {
    Send(bytes);
    std::string reply;
    char piece[4096];
    for (ssize_t size = 0; (size = recv(socket_.get(), piece, sizeof piece, 0)) > 0;) {
      reply.append(piece, size);
    }
    return reply;
  }
  int descriptor() const { return socket_.get(); }

 private:
  Descriptor socket_;
};

std::string Repeat(std::string_view text, int times) {
  std::string repeated;
  while (times-- > 0) repeated += text;
  return repeated;
}

TEST(HttpServer, AnswersOrRefusesEachRequestAndCarriesOn) {
  const std::string post = "POST /a HTTP/1.1\r\nConnection: close\r\n";
  const std::string chunked = post + "Transfer-Encoding: chunked\r\n\r\n";
  const struct {
    const char* name;
    std::string request;
    int code;
    std::string ending;
  } cases[] = {
      {"BodyAtTheLimit", post + "Content-Length: 1000\r\n\r\n" + Repeat("x", 1000), 200, "xxx"},
      {"BodyPastTheLimit", post + "Content-Length: 1001\r\n\r\n", 413, "longer than 1000 bytes\n"},
      {"ChunkedBody", chunked + "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n", 200, "/a abc"},
      {"ChunkedPastTheLimit", chunked + Repeat("4\r\nabcd\r\n", 300), 413, "1000 bytes\n"},
      {"EndlessChunkSize", chunked + Repeat("0", 50'000), 400, "whole and in time\n"},
      {"Compressed", post + "Content-Encoding: gzip\r\nContent-Length: 1\r\n\r\nx", 415,
       "accepted\n"},
      {"NegativeLength", post + "Content-Length: -1\r\n\r\n", 400, "number of bytes\n"},
      {"NoLength", post + "\r\n", 200, "/a "},
      {"FormsStayText", post + "Content-Type: multipart/form-data\r\nContent-Length: 1\r\n\r\nx",
       200, "/a x"},
      {"RepliesAreWholeAndPlain",
       post + "Accept-Encoding: gzip\r\nRange: bytes=0-0" + Repeat(",0-", 1000) + "\r\n\r\n", 200,
       "/a "},
      {"EndlessHeaders", post + Repeat("A: b\r\n", 10'000), 400, ""},
      {"EndlessPath", "GET /" + Repeat("a", 20'000) + " HTTP/1.1\r\n\r\n", 414, ""},
      {"NotHttp", "\x16\x03\x01 hello\r\n\r\n", 400, ""},
  };
  const auto server = StartEcho({});
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const std::string reply = RawClient(*server).Ask(c.request);
    EXPECT_THAT(reply, StartsWith(fmt::format("HTTP/1.1 {}", c.code)));
    EXPECT_THAT(reply, EndsWith(c.ending));
  }
}

TEST(HttpServer, KeepsAConnectionButNeverReadsABodyAsARequest) {
  const auto server = StartEcho({});
  EXPECT_THAT(RawClient(*server).Ask(fmt::format("GET /a HTTP/1.1\r\n\r\n{}", kPing)),
              EndsWith("/ping "));
  EXPECT_THAT(RawClient(*server).Ask(fmt::format("GET /a HTTP/1.1\r\nContent-Length: {}\r\n\r\n{}",
                                                 kPing.size(), kPing)),
              Not(HasSubstr("/ping")));
}

TEST(HttpServer, DropsAClientThatTrickles) {
  const auto server = StartEcho({.client_timeout = 50ms});
  RawClient slow(*server);
  slow.Send("GET / HTTP/1.1\r\nA: ");
  int sent = 0;
  for (; sent < 5000 && slow.Send("a"); ++sent) std::this_thread::sleep_for(2ms);
  EXPECT_LT(sent, 5000);
}

TEST(HttpServer, StalledClientsNeitherCrowdOutOthersNorDelayExit) {
  auto server = StartEcho({.max_connections = 3, .client_timeout = 1h, .idle_timeout = 1h});
  std::vector<RawClient> stalled;
  stalled.reserve(10);
  for (int i = 0; i < 10; ++i) stalled.emplace_back(*server);
  EXPECT_THAT(RawClient(*server).Ask(kPing), EndsWith("/ping "));
  server.reset();
  EXPECT_EQ(stalled.back().Ask(""), "");
}

TEST(HttpServer, ABlockedHandlerHoldsUpNoOtherRequest) {
  constexpr int kClients = 12;
  std::latch all_inside(kClients);
  const auto server = HttpServer::Start({.listen = {"127.0.0.1"}}, [&](const HttpRequest&) {
                        all_inside.arrive_and_wait();
                        return HttpReply{.body = "together"};
                      }).value();
  std::vector<std::jthread> clients(kClients);
  for (std::jthread& client : clients) {
    client =
        std::jthread([&] { EXPECT_THAT(RawClient(*server).Ask(kPing), EndsWith("together")); });
  }
}

TEST(HttpServer, KeepsNoDescriptorOfAClientThatHasGone) {
  const auto server = StartEcho({});
  const std::ptrdiff_t before = OpenDescriptors();
  for (int i = 0; i < 300; ++i) {
    RawClient(*server).Send("POST /half");
    ASSERT_THAT(RawClient(*server).Ask(kPing), EndsWith("/ping "));
  }
  EXPECT_TRUE(Eventually([&] { return OpenDescriptors() == before; }));
}

TEST(HttpServer, RefusesAPortThatIsTaken) {
  const auto server = StartEcho({});
  EXPECT_THAT(Message(HttpServer::Start({.listen = {"127.0.0.1", server->port()}}, {}).status()),
              HasSubstr("already in use"));
}

TEST(HttpServer, MutualTlsLetsInOnlyTheRightCertificate) {
  const TempFolder folder;
  const Identity own = MakeIdentity(folder.path() + "/server");
  const Identity scheduler = MakeIdentity(folder.path() + "/scheduler");
  const Identity stranger = MakeIdentity(folder.path() + "/stranger");
  const auto server = StartEcho({.tls = {own.certificate, own.key, scheduler.certificate}});
  const auto gets_in = [&](const Identity& as) {
    httplib::SSLClient client("127.0.0.1", server->port(), as.certificate, as.key);
    client.set_ca_cert_path(own.certificate);
    const httplib::Result reply = client.Post("/a", "b", "text/plain");
    return reply && reply->body == "/a b";
  };
  EXPECT_TRUE(gets_in(scheduler));
  EXPECT_FALSE(gets_in(stranger));
  EXPECT_FALSE(gets_in({}));
  EXPECT_THAT(RawClient(*server).Ask(kPing), Not(HasSubstr("/ping")));
  EXPECT_THAT(Message(HttpServer::Start({.tls = {own.certificate, stranger.key}}, {}).status()),
              HasSubstr("does not belong to the certificate"));
}

// In TLS 1.3 a client sends its request before it learns that it was refused.
TEST(HttpServer, ARefusedTlsClientCanFinishItsRequestAndReadWhy) {
  const TempFolder folder;
  const Identity own = MakeIdentity(folder.path() + "/server");
  const auto server = StartEcho({.tls = {own.certificate, own.key, own.certificate}});
  const RawClient client(*server);
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_client_method()),
                                                                  SSL_CTX_free);
  const std::unique_ptr<SSL, decltype(&SSL_free)> tls(SSL_new(context.get()), SSL_free);
  SSL_set_fd(tls.get(), client.descriptor());
  ASSERT_EQ(SSL_connect(tls.get()), 1);
  pollfd refused{.fd = client.descriptor(), .events = POLLRDHUP};
  ASSERT_EQ(poll(&refused, 1, 10'000), 1);

  for (const char byte : kPing) ASSERT_EQ(SSL_write(tls.get(), &byte, 1), 1);
  char reply = 0;
  EXPECT_LE(SSL_read(tls.get(), &reply, 1), 0);
  EXPECT_EQ(ERR_GET_REASON(ERR_get_error()), SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED);
}

TEST(HttpServer, WithNoHostListensOnBothFamilies) {
  const Endpoint everywhere = ParseListenAddress(":0").value();
  EXPECT_FALSE(everywhere.IsLoopback());
  const auto answer = [](const HttpRequest&) { return HttpReply{}; };
  const auto server = HttpServer::Start({.listen = everywhere}, answer).value();
  EXPECT_TRUE(httplib::Client("127.0.0.1", server->port()).Get("/"));
  if (!HttpServer::Start({.listen = {"::1", 0}}, answer).ok()) GTEST_SKIP() << "there is no IPv6";
  EXPECT_TRUE(httplib::Client("::1", server->port()).Get("/"));
}

TEST(Endpoint, IsParsedStrictlyAndKnowsLoopback) {
  for (const char* text : {"127.0.0.1:1", "127.9.9.9:80", "[::1]:8888", "localhost:0"}) {
    EXPECT_TRUE(ParseEndpoint(text).value().IsLoopback()) << text;
  }
  for (const char* text : {"0.0.0.0:1", "[::]:1", "127.example:1", "10.0.0.1:65535"}) {
    EXPECT_FALSE(ParseEndpoint(text).value().IsLoopback()) << text;
  }
  for (const char* text : {"", "8888", ":8888", "a:", "a:65536", "a:-1", "::1:80", "a:8x"}) {
    EXPECT_FALSE(ParseEndpoint(text).ok()) << text;
  }
}

TEST(HttpServer, PresentsAReplacedIdentityToNewClients) {
  const TempFolder folder;
  const Identity first = MakeIdentity(folder.path() + "/first");
  const Identity second = MakeIdentity(folder.path() + "/second");
  const auto as_text = [](const Identity& files) {
    return TlsIdentity{ReadFile(files.certificate).value(), ReadFile(files.key).value()};
  };
  const auto server = StartEcho({.identity = as_text(first)});
  const auto presents = [&](const Identity& trusted) {
    httplib::SSLClient client("127.0.0.1", server->port());
    client.set_ca_cert_path(trusted.certificate);
    return static_cast<bool>(client.Get("/a"));
  };
  EXPECT_TRUE(presents(first));
  ASSERT_TRUE(server->ReplaceIdentity(as_text(second)).ok());
  EXPECT_TRUE(presents(second));
  EXPECT_FALSE(presents(first));
}

TEST(HttpServer, BodiesThatAreTooLargeTogetherAreTurnedAwayUntilOneIsDone) {
  const auto server = StartEcho({.max_bytes_of_all_bodies = 1000});
  const std::string head = "POST /a HTTP/1.1\r\nConnection: close\r\nContent-Length: 600\r\n\r\n";
  const auto post = [&] { return RawClient(*server).Ask(head + std::string(600, 'x')); };
  std::optional<RawClient> slow;
  // Whichever of the two the server reads second is turned away.
  EXPECT_TRUE(Eventually([&] {
    slow.emplace(*server).Send(head + std::string(599, 'x'));
    return post().starts_with("HTTP/1.1 503");
  }));
  slow.reset();
  EXPECT_TRUE(Eventually([&] { return post().starts_with("HTTP/1.1 200"); }));
}

}  // namespace
}  // namespace berth
