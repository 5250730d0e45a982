#include <fmt/core.h>
#include <gmock/gmock.h>

#include <latch>

#include "absl/strings/escaping.h"
#include "kube/api/credentials.h"
#include "kube/api/events.h"
#include "support/files.h"
#include "tests/kube/api/fake_api.h"
#include "tests/support/eventually.h"
#include "tests/support/temp_folder.h"

namespace berth::kube {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class ClientTest : public testing::Test {
 protected:
  std::string Kubeconfig(const std::string& cluster, const std::string& user) {
    return folder_.Write("config", fmt::format(R"(
current-context: b
contexts: [{{name: a}}, {{name: b, context: {{cluster: k, user: u}}}}]
clusters: [{{name: k, cluster: {{{}}}}}]
users: [{{name: u, user: {{{}}}}}])",
                                               cluster, user));
  }
  std::string Base64(const std::string& file) { return absl::Base64Escape(ReadFile(file).value()); }

  TempFolder folder_;
  FakeApi fake_;
};

TEST_F(ClientTest, ReadsTheServersAddress) {
  const Credentials v6 = LoadKubeconfig(Kubeconfig("server: 'https://[::1]/k8s/'", "")).value();
  EXPECT_EQ(v6.server.host, "::1");
  EXPECT_EQ(v6.server.port, 443);
  EXPECT_EQ(v6.path_prefix, "/k8s");
}

TEST_F(ClientTest, NamesWhatIsWrongWithAKubeconfig) {
  const std::string server = "server: 'https://127.0.0.1:1'";
  const std::string cases[][3] = {
      {"server: 'http://127.0.0.1:1'", "", "is not https"},
      {server + ", insecure-skip-tls-verify: true", "", "insecure-skip-tls-verify"},
      {server + ", certificate-authority: gone.crt", "", "gone.crt"},
      {server + ", certificate-authority-data: '!'", "", "not base64"},
      {server + ", certificate-authority-data: aGk=", "", "no PEM certificate"},
      {server, "exec: {command: x}", "\"exec\" is not supported"},
      {server, "tokenFile: gone", "gone"},
  };
  for (const auto& [cluster, user, cause] : cases) {
    EXPECT_THAT(Message(ConnectToCluster(Kubeconfig(cluster, user)).status()), HasSubstr(cause));
  }
}

TEST_F(ClientTest, TalksOnlyToAServerWithTheRightAuthorityAndName) {
  const Identity named = MakeIdentity(folder_.path() + "/named", "DNS:api.example");
  const Identity other = MakeIdentity(folder_.path() + "/other", "DNS:api.example");
  const Identity user = MakeIdentity(folder_.path() + "/user");
  std::atomic<int> served = 0;
  const auto server = HttpServer::Start({.listen = {"127.0.0.1"},
                                         .tls = {named.certificate, named.key, user.certificate}},
                                        [&](const HttpRequest&) {
                                          ++served;
                                          return HttpReply{.body = "{}"};
                                        })
                          .value();
  const auto call = [&](const Identity& authority, const std::string& name) {
    const std::string config =
        Kubeconfig(fmt::format("server: 'https://127.0.0.1:{}', certificate-authority-data: {}, "
                               "tls-server-name: '{}'",
                               server->port(), Base64(authority.certificate), name),
                   "client-certificate: user.crt, client-key-data: " + Base64(user.key));
    return ConnectToCluster(config).value()->Call({.path = "/"}).status();
  };
  for (const absl::Status& refused :
       {call(other, "api.example"), call(named, "x.example"), call(named, "")}) {
    EXPECT_TRUE(absl::IsUnavailable(refused)) << refused;
    EXPECT_THAT(Message(refused), HasSubstr("certificate verify failed"));
  }
  EXPECT_EQ(served, 0);
  EXPECT_EQ(call(named, "api.example"), absl::OkStatus());
}

TEST_F(ClientTest, PicksUpARotatedTokenWithoutAFailure) {
  FakeApiServer server(fake_, folder_.path());
  const auto api = ConnectToCluster(server.kubeconfig()).value();
  EXPECT_TRUE(api->Call({.path = kPodsPath}).ok());
  server.RotateToken("second");
  EXPECT_TRUE(api->Call({.path = kPodsPath}).ok());
  server.RotateToken("third");
  folder_.Write("token", "wrong");
  EXPECT_TRUE(absl::IsUnauthenticated(api->Call({.path = kPodsPath}).status()));
}

TEST_F(ClientTest, TellsARequestNeverSentFromOneThatMayHaveLanded) {
  std::optional<FakeApiServer> server(std::in_place, fake_, folder_.path());
  const auto api = ConnectToCluster(server->kubeconfig()).value();
  ASSERT_TRUE(api->Call({.path = kPodsPath}).ok());
  std::latch answer(1);
  fake_.SetFault([&](const ApiRequest&) { return answer.wait(), std::nullopt; });
  EXPECT_TRUE(
      absl::IsUnknown(api->Send({.method = "POST", .path = "/x", .timeout = 50ms}).status()));
  answer.count_down();
  server.reset();
  EXPECT_TRUE(absl::IsUnavailable(api->Send({.method = "POST", .path = "/x"}).status()));
}

TEST(Paths, NamesStayText) {
  EXPECT_EQ(ObjectPath("a/..", "pods", "b?c=%\r\n"),
            "/api/v1/namespaces/a%2F../pods/b%3Fc%3D%25%0D%0A");
}

TEST_F(ClientTest, AnEventIsWrittenOnceAndSurvivesAFailure) {
  std::atomic<int> calls = 0;
  fake_.SetFault([&](const ApiRequest&) {
    return ++calls == 1 ? std::optional(ApiReply{503}) : std::nullopt;
  });
  EventRecorder events(fake_, "test", "host");
  const Event event{.subject = Event::OnPod("ns", "p", "u"), .reason = "R", .message = "a \"b\""};
  events.Record(event);
  events.Record(event);
  events.Record({.subject = Event::OnNode("n"), .type = Event::Type::kNormal, .reason = "S"});
  ASSERT_TRUE(Eventually([&] { return !fake_.Requests("/default/events").empty(); }));
  const auto written = AllOf(HasSubstr(R"("uid":"u")"), HasSubstr(R"("message":"a \"b\"")"));
  EXPECT_THAT(fake_.Requests("/ns/events"), ElementsAre(written, written));
}

TEST_F(ClientTest, AWriteThatIsTooLateNeverReachesTheServer) {
  const FakeApiServer server(fake_, folder_.path());
  const auto api = ConnectToCluster(server.kubeconfig()).value();
  const auto post = [&](const std::string& body, std::chrono::hours allowed) {
    return api
        ->Call({.method = "POST",
                .path = "/write",
                .body = body,
                .send_by = std::chrono::steady_clock::now() + allowed})
        .status();
  };
  EXPECT_TRUE(absl::IsUnavailable(post("late", -1h)));
  EXPECT_TRUE(post("early", 1h).ok());
  EXPECT_THAT(fake_.Requests("/write"), ElementsAre("POST /write early"));
}

TEST_F(ClientTest, OneNamespacesEventsDoNotCrowdOutAnothers) {
  std::latch released(1);
  fake_.SetFault([&](const ApiRequest&) {
    released.wait();
    return std::nullopt;
  });
  EventRecorder events(fake_, "test");
  for (int i = 0; i < 600; ++i) {
    events.Record({.subject = Event::OnPod(i == 300 ? "quiet" : "noisy", "p", std::to_string(i))});
  }
  released.count_down();
  EXPECT_TRUE(Eventually([&] { return !fake_.Requests("/quiet/events").empty(); }));
}

TEST_F(ClientTest, EventsNeitherBlockNorPileUpBehindAStuckServer) {
  std::latch answer(1);
  fake_.SetFault([&](const ApiRequest&) { return answer.wait(), std::nullopt; });
  EventRecorder events(fake_, "test");
  testing::internal::CaptureStderr();
  for (int i = 0; i < 1000; ++i) events.Record({.subject = Event::OnNode(std::to_string(i))});
  answer.count_down();
  int markers = 0;
  EXPECT_TRUE(Eventually([&] {
    events.Record({.subject = Event::OnPod("last", "p", std::to_string(++markers))});
    return !fake_.Requests("/last/events").empty();
  }));
  testing::internal::GetCapturedStderr();
  EXPECT_LE(fake_.Requests("/default/events").size(), EventRecorder::kMaxQueued + 1);
}

}  // namespace
}  // namespace berth::kube
