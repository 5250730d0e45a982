#include <fmt/core.h>
#include <gmock/gmock.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "extender/webhook/certificate_keeper.h"
#include "support/log.h"
#include "tests/kube/api/fake_api.h"
#include "tests/support/eventually.h"

namespace berth::webhook {
namespace {

using std::chrono::days;

std::size_t CertificatesIn(const std::string& bundle) {
  return std::vector<std::string>(absl::StrSplit(bundle, "BEGIN CERTIFICATE")).size() - 1;
}

TEST(Bundle, KeepsOtherReplicasAndDropsWhatHasExpiredOrIsTooMuch) {
  const WallTime now = std::chrono::system_clock::now();
  const auto make = [&](days left) {
    return MakeCertificate("a.svc", now - days(9), now + left).value().certificate;
  };
  const std::string own = make(days(5));
  const std::string other = make(days(1));
  EXPECT_EQ(AddToBundle("junk\n" + make(days(-1)) + own + other, own, now), other + own);
  std::string bundle = other;
  for (std::size_t i = 0; i < kMostCertificatesInBundle; ++i)
    bundle = AddToBundle(bundle, make(days(1)), now);
  EXPECT_EQ(CertificatesIn(bundle), kMostCertificatesInBundle);
  EXPECT_EQ(bundle.find(other), std::string::npos);
}

// It stands in for the HTTPS server too.
class CertificateKeeperTest : public testing::Test, public HttpServer {
 protected:
  CertificateKeeperTest() { ConfigureLog(LogLevel::kError, LogFormat::kText); }
  int port() const override { return 0; }
  absl::Status ReplaceIdentity(const TlsIdentity& identity) override {
    presented_ = identity.certificate;
    return absl::OkStatus();
  }

  // The fake has no top-level members of its own choosing, so this closes `status` early.
  void Store(const std::string& bundle) {
    bundle_ = bundle;
    api_.Put(std::string(kConfigurationsPath),
             {.name = "hook",
              .status =
                  fmt::format(R"(}},"webhooks":[{{"clientConfig":{{"caBundle":"{}"}}}}],"rest":{{)",
                              absl::Base64Escape(bundle))});
  }

  // Steps until the keeper writes, and stores what it has written.
  void AwaitWrite(WallTime now) {
    const std::size_t before = api_.Requests("PATCH").size();
    ASSERT_TRUE(Eventually([&] {
      keeper_.Step(now, {}).IgnoreError();
      return api_.Requests("PATCH").size() > before;
    }));
    const std::string request = api_.Requests("PATCH").back();
    const JsonDocument patch = JsonDocument::Parse(request.substr(request.find('['))).value();
    std::string bundle;
    for (const Json operation : patch.root()) {
      if (operation["path"].Text().ends_with("/caBundle"))
        absl::Base64Unescape(operation["value"].String(), &bundle);
    }
    Store(bundle);
  }

  const WallTime start_ = std::chrono::system_clock::now();
  std::string presented_ = CertificateKeeper::Issue("a.svc", start_).value().certificate;
  std::string bundle_;
  kube::FakeApi api_;
  CertificateKeeper keeper_{api_, "hook", "a.svc", *this, presented_, start_};
};

TEST_F(CertificateKeeperTest, PresentsASuccessorOnlyOnceThatIsTrusted) {
  const std::string first = presented_;
  Store("");
  AwaitWrite(start_);
  EXPECT_EQ(bundle_, first);
  ASSERT_TRUE(Eventually([&] { return keeper_.IsTrusted(); }));
  EXPECT_TRUE(keeper_.Step(start_ + days(19), {}).ok());
  EXPECT_EQ(api_.Requests("PATCH").size(), 1U);

  WallTime now = start_ + days(21);
  AwaitWrite(now);
  EXPECT_TRUE(keeper_.Step(now, {}).ok());
  EXPECT_EQ(presented_, first);
  ASSERT_TRUE(Eventually([&] {
    return keeper_.Step(now += CertificateKeeper::kSettleTime, {}).ok() && presented_ != first;
  }));
  EXPECT_EQ(bundle_, first + presented_);
  EXPECT_TRUE(keeper_.IsTrusted());
}

TEST_F(CertificateKeeperTest, SaysThatItsConfigurationIsMissing) {
  EXPECT_TRUE(Eventually([&] { return absl::IsNotFound(keeper_.Step(start_, {})); }));
  EXPECT_FALSE(keeper_.IsTrusted());
}

}  // namespace
}  // namespace berth::webhook
