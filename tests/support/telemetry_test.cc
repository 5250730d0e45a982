#include <gmock/gmock.h>

#include "support/json.h"
#include "support/log.h"
#include "support/status_server.h"

namespace berth {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

std::string Logged(LogFormat format, const std::string& text) {
  ConfigureLog(LogLevel::kWarn, format);
  testing::internal::CaptureStderr();
  LogInfo("below the level");
  LogWarn("pod {}", text);
  return testing::internal::GetCapturedStderr();
}

TEST(Log, TextFromOutsideStaysInItsLine) {
  const std::string text = "a\"{}%v\\\nb\x1b";
  EXPECT_THAT(Logged(LogFormat::kText, text),
              AllOf(EndsWith("warning pod a\"{}%v\\\\nb\\u001b\n"), Not(HasSubstr("below"))));
  const JsonDocument line = JsonDocument::Parse(Logged(LogFormat::kJson, text)).value();
  EXPECT_EQ(line.root()["message"].Text(), "pod " + text);
  EXPECT_EQ(line.root()["level"].Text(), "warning");
}

TEST(Metrics, CountersStartAtZeroAndGaugesFollowTheirSubject) {
  Metrics metrics;
  metrics.AddCounter("t_total", "Help.", {"outcome", {"good", "bad"}})("good");
  metrics.AddCounter("plain_total", "Help.");
  metrics.AddHistogram("t_seconds", "Help.", {"call", {"a"}})("a", 0.003);
  Gauge gauge{"t_room", "Help.", {{{{"disk", "a\"b"}}, 2}}};
  metrics.AddGauges([&] { return std::vector{gauge}; });
  EXPECT_THAT(
      metrics.Render(),
      AllOf(HasSubstr("t_total{outcome=\"good\"} 1\n"), HasSubstr("t_total{outcome=\"bad\"} 0\n"),
            HasSubstr("plain_total 0\n"), HasSubstr("le=\"0.0025\"} 0\n"),
            HasSubstr("le=\"0.005\"} 1\n"), HasSubstr(R"(t_room{disk="a\"b"} 2)")));
  gauge.samples.clear();
  EXPECT_THAT(metrics.Render(), Not(HasSubstr("t_room{")));
}

TEST(Probes, AProgramThatIsNotReadyIsStillAlive) {
  const Probes syncing{[] { return absl::UnavailableError("syncing"); }};
  const Probes hung{.ready = absl::OkStatus, .alive = syncing.ready};
  EXPECT_EQ(AnswerProbe({.path = "/healthz"}, hung).value_or(HttpReply{0}).code, 503);
  EXPECT_EQ(AnswerProbe({.path = "/healthz"}, syncing).value_or(HttpReply{0}).code, 200);
  EXPECT_EQ(AnswerProbe({.path = "/readyz"}, syncing).value_or(HttpReply{0}).code, 503);
  EXPECT_FALSE(AnswerProbe({.path = "/bind"}, syncing));
}

}  // namespace
}  // namespace berth
