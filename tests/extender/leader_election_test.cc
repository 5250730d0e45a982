#include "extender/controllers/leader_election.h"

#include "support/log.h"
#include "tests/extender/fixture.h"

namespace berth::extender {
namespace {

using namespace std::chrono_literals;

// One Lease, as the API server stores it.
struct StoredLease {
  std::string body;
  int version = 0;  // 0 if there is no Lease.
};

// One replica's connection to that Lease. It checks resourceVersions as the API server does.
class LeaseApi : public kube::Api {
 public:
  explicit LeaseApi(StoredLease& lease) : lease_(lease) {}

  absl::StatusOr<kube::ApiReply> Send(const kube::ApiRequest& request) override {
    if (cut_off) return absl::UnavailableError("cannot connect");
    if (request.method == "GET")
      return kube::ApiReply{lease_.version == 0 ? 404 : 200, lease_.body};
    if (before_write) std::exchange(before_write, {})();
    const JsonDocument sent = JsonDocument::Parse(request.body).value();
    const Json metadata = sent.root()["metadata"];
    if (metadata["resourceVersion"].Integer().value_or(0) != lease_.version) {
      return kube::ApiReply{409};
    }
    lease_.body = fmt::format(
        R"({{"metadata":{{"resourceVersion":"{}","annotations":{{"berth.dev/precedence":"{}"}}}},)"
        R"("spec":{{"holderIdentity":"{}"}}}})",
        ++lease_.version, metadata["annotations"]["berth.dev/precedence"].Text(),
        sent.root()["spec"]["holderIdentity"].Text());
    return kube::ApiReply{200, lease_.body};
  }

  bool cut_off = false;
  std::function<void()> before_write;

 private:
  StoredLease& lease_;
};

class LeaderElectionTest : public testing::Test {
 protected:
  LeaderElectionTest() { ConfigureLog(LogLevel::kError, LogFormat::kText); }

  // Lets time pass, and returns the replicas that lead then.
  std::string LeadersAfter(std::chrono::seconds time) {
    for (; time > 0s; time -= 1s) {
      clock_.Advance(1s);
      a_.Step();
      b_.Step();
    }
    return std::string(a_.leading() ? "a" : "") + (b_.leading() ? "b" : "");
  }

  FakeClock clock_;
  StoredLease lease_;
  LeaseApi api_a_{lease_};
  LeaseApi api_b_{lease_};
  LeaderElection a_{api_a_, {"ns", "lease", "a"}, clock_.source()};
  LeaderElection b_{api_b_, {"ns", "lease", "b"}, clock_.source()};
};

TEST_F(LeaderElectionTest, OneReplicaLeadsThoughNoSchedulerCalls) {
  EXPECT_EQ(LeadersAfter(0s), "");
  for (int second = 0; second < 60; ++second) EXPECT_EQ(LeadersAfter(1s), "a");
}

TEST_F(LeaderElectionTest, OfTwoThatRaceOneWins) {
  api_a_.before_write = [this] { b_.Step(); };
  EXPECT_EQ(LeadersAfter(1s), "b");
}

TEST_F(LeaderElectionTest, TheLeaseFollowsTheSchedulersCalls) {
  ASSERT_EQ(LeadersAfter(1s), "a");
  b_.NoteSchedulerCall();
  b_.Step();
  EXPECT_TRUE(b_.leading());
  EXPECT_EQ(LeadersAfter(2s), "b");
  EXPECT_EQ(LeadersAfter(60s), "b");
  a_.NoteSchedulerCall();
  EXPECT_EQ(LeadersAfter(3s), "a");
  EXPECT_EQ(LeadersAfter(60s), "a");
}

TEST_F(LeaderElectionTest, ALeaderThatIsCutOffStopsBeforeAnotherStarts) {
  a_.NoteSchedulerCall();
  ASSERT_EQ(LeadersAfter(1s), "a");
  api_a_.cut_off = true;
  EXPECT_EQ(LeadersAfter(9s), "a");
  EXPECT_EQ(LeadersAfter(1s), "");
  EXPECT_EQ(LeadersAfter(4s), "");
  EXPECT_EQ(LeadersAfter(2s), "b");
  // Only a knows which pods its scheduler has been refused.
  api_a_.cut_off = false;
  EXPECT_EQ(LeadersAfter(4s), "a");
}

TEST_F(LeaderElectionTest, AFormerLeaderStaysAwayIfTheSchedulerHasMovedOn) {
  a_.NoteSchedulerCall();
  ASSERT_EQ(LeadersAfter(1s), "a");
  api_a_.cut_off = true;
  ASSERT_EQ(LeadersAfter(20s), "b");
  b_.NoteSchedulerCall();
  LeadersAfter(2s);
  api_a_.cut_off = false;
  EXPECT_EQ(LeadersAfter(20s), "b");
}

TEST_F(LeaderElectionTest, NeitherAReleaseNorARestartWaitsForTheLeaseToExpire) {
  ASSERT_EQ(LeadersAfter(1s), "a");
  a_.Release();
  api_a_.cut_off = true;
  EXPECT_EQ(LeadersAfter(2s), "b");
  LeaderElection restarted(api_b_, {"ns", "lease", "b"}, clock_.source());
  restarted.Step();
  EXPECT_TRUE(restarted.leading());
}

TEST_F(LeaderElectionTest, ADeletedLeaseIsMadeAgain) {
  ASSERT_EQ(LeadersAfter(1s), "a");
  lease_ = {};
  EXPECT_EQ(LeadersAfter(20s), "a");
}

TEST(LeaseFlag, NeedsANamespaceAndAName) {
  EXPECT_EQ(ParseLeaseOptions("ns/name", "me").value().name, "name");
  for (const char* wrong : {"name", "/name", "ns/", "a/b/c", "a//b"}) {
    EXPECT_THAT(Message(ParseLeaseOptions(wrong, "me").status()),
                testing::HasSubstr("NAMESPACE/NAME"));
  }
}

}  // namespace
}  // namespace berth::extender
