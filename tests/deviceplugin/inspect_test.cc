#include "deviceplugin/commands/inspect.h"

#include <gmock/gmock.h>

#include "tests/deviceplugin/fake_host.h"

namespace berth::plugin {
namespace {

TEST(Inspect, EscapesControlCharactersInEveryFormatAndInErrors) {
  const FakeHost host;
  const std::string config = host.Write(
      "config.yaml", R"({load: {interval: 100ms}, profiles: [{name: "a\e[2J\nb\x7f"}]})");
  const auto run = [&](const std::string& output) {
    return Inspect(
               {.config = config, .node_name = "n\xC2\x9B", .host = host.paths(), .output = output})
        .value();
  };
  EXPECT_THAT(run("text"),
              testing::HasSubstr(R"(node n\u009b (profile a\u001b[2J\u000ab\u007f, )"));
  for (const char* output : {"json", "yaml"})
    EXPECT_EQ(run(output).find_first_of("\x1b\x7f\x9b"), std::string::npos) << output;
  EXPECT_THAT(Message(Inspect({.config = host.Write("bad.yaml", R"("\e": 1)")}).status()),
              testing::HasSubstr(R"(\u001b: unknown key)"));
}

TEST(Inspect, RefusesWhatTheChartRefuses) {
  const FakeHost host;
  const std::string config = host.Write("config.yaml", "profiles: [{disks: [{path: /var}]}]");
  EXPECT_THAT(Message(Inspect({.config = config, .host = host.paths()}).status()),
              testing::HasSubstr("profiles[0].disks[0].path: the plugin cannot mount"));
}

}  // namespace
}  // namespace berth::plugin
