#include <gtest/gtest.h>

#include "kube/config/config_file.h"

namespace berth::kube {
namespace {

constexpr const char* kExample = R"(
image: {tag: "1"}
resourceTypes:
- {name: example.com/network, unit: bit/s, scope: node, max: 10 Gbit/s}
scheduling: {strategy: pack, criticalPriority: 1e+06}
profiles:
- nodeSelector: {pool: data, fast: true}
  mode: schedule
  resources:
    cpu: {overcommit: 1.5}
    example.com/network: {capacity: 3.125GB/s}
  disks:
  - path: /mnt//disks/*/
    class: nvme
    keepFree: 10Gi
    resources:
      berth.dev/disk: {capacity: 16}
      berth.dev/disk-bandwidth: {capacity: 2 GB/s, burst: 1.5}
- name: rest
  nodeSelector: {pool: data}
)";

TEST(Config, ReadsTheChartsValues) {
  const absl::StatusOr<Config> config = ParseConfig(kExample);
  ASSERT_TRUE(config.ok()) << config.status();
  EXPECT_EQ(config->policy.types.at(0).max, 10'000'000'000);
  EXPECT_EQ(config->policy.strategy, Strategy::kPack);
  EXPECT_EQ(config->policy.critical_priority, 1'000'000);
  const Profile& profile = config->profiles.at(0);
  EXPECT_EQ(profile.mode, Mode::kSchedule);
  EXPECT_EQ(profile.resources.at(kCpu).overcommit, Factor{1'500'000});
  EXPECT_EQ(profile.resources.at(Resource::Named("example.com/network")).capacity, 25'000'000'000);
  ASSERT_EQ(profile.disks.size(), 1);
  EXPECT_EQ(profile.disks[0].path, "/mnt/disks/*");
  EXPECT_EQ(profile.disks[0].keep_free_bytes, Amount{10} << 30);
  EXPECT_EQ(profile.disks[0].resources.at(kDiskBandwidth).capacity, 2'000'000'000);
}

TEST(Config, TheFirstMatchingProfileWins) {
  const Config config = *ParseConfig(kExample);
  EXPECT_EQ(config.ProfileFor({{"pool", "data"}, {"fast", "true"}, {"a", "b"}}),
            config.profiles[0]);
  EXPECT_EQ(config.ProfileFor({{"pool", "data"}}).name, "rest");
  EXPECT_EQ(config.ProfileFor({{"pool", "web"}}), Profile());
  EXPECT_EQ(Profile().disks.at(0).path, "/var/lib/berth");
}

TEST(Config, NothingGivesTheDefaults) {
  for (const char* text : {"", "# nothing\n", "---\n", "{}", "profiles: []\nload:\n"}) {
    EXPECT_TRUE(ParseConfig(text).value_or(Config{.profiles = {{}}}) == Config()) << text;
  }
}

TEST(Config, AnAmountThatIsVerySmallStillLoads) {
  EXPECT_TRUE(ParseConfig("profiles: [{resources: {berth.dev/disk-iops: {perSlot: 5}}}]").ok());
}

TEST(Config, AnErrorNamesTheKeyAndTheMend) {
  const std::pair<const char*, const char*> rows[] = {
      {"profile: []", "profile: unknown key; use one of resourceTypes, profiles"},
      {"profiles: {mode: observe}", "profiles: must be a list"},
      {"profiles: [{mode: watch}]",
       "profiles[0].mode: \"watch\" is not one of enforce, schedule, observe"},
      {"profiles: [{resources: {cpu: {burst: 2}}}]",
       "profiles[0].resources.cpu.burst: CPU and memory are already capped"},
      {"profiles: [{resources: {cpu: {overcommit: 150}}}]",
       "profiles[0].resources.cpu.overcommit: \"150\" is out of range"},
      {"profiles: [{resources: {a.io/x: {capacity: 1}}}]",
       "profiles[0].resources.a.io/x: unknown resource; check the spelling, or declare it"},
      {"profiles: [{resources: {hugepages-2MB: {}}}]",
       "profiles[0].resources.hugepages-2MB: is not how"},
      {"profiles: [{resources: {hugepages-2048Ki: {}}}]",
       "profiles[0].resources.hugepages-2048Ki: is not how"},
      {"profiles: [{spare: {memoryTarget: 100%}}]",
       "profiles[0].spare.memoryTarget: \"100%\" is out of range"},
      {"profiles: [{resources: {berth.dev/spare-cpu: {capacity: 1}}}]",
       "profiles[0].resources.berth.dev/spare-cpu: is worked out from what pods use"},
      {"profiles: [{disks: [{path: disks}]}]",
       "profiles[0].disks[0].path: must be an absolute path"},
      {"profiles: [{disks: [{path: /dev/sdb}]}]", "profiles[0].disks[0].path: is a device"},
      {"profiles: [{disks: [{path: /a, keepFree: 5}]}]",
       "profiles[0].disks[0].keepFree: is ambiguous"},
      {"profiles: [{disks: [{path: /a, resources: {cpu: {}}}]}]",
       "profiles[0].disks[0].resources.cpu: is not a resource of disks"},
      {"profiles: [{disks: [{path: /a, resources: {berth.dev/disk: {capacity: 5k}}}]}]",
       "profiles[0].disks[0].resources.berth.dev/disk.capacity: is too many slots"},
      {"profiles: [{resources: {berth.dev/disk-bandwidth: {capacity: 2GB}}}]",
       "profiles[0].resources.berth.dev/disk-bandwidth.capacity: \"2GB\" has the wrong dimension; "
       "write a rate"},
      {"profiles: [{numaNodes: [{id: 0, cpus: 0-3, memory: 1Gi}, {id: 1, cpus: 3-7, memory: "
       "1Gi}]}]",
       "profiles[0].numaNodes[1].cpus: CPU 3 is in two NUMA nodes"},
      {"resourceTypes: [{name: network}]", "resourceTypes[0].name: \"network\" cannot name a type"},
      {"resourceTypes: [{name: a.io/x}, {name: a.io/x}]",
       "resourceTypes[1].name: is declared twice"},
      {"resourceTypes: [{name: a.io/x, min: 2, max: 1}]", "resourceTypes[0].min: is above max"},
      {"{resourceTypes: [{name: a.io/x}], profiles: [{resources: {a.io/x: {}}}]}",
       "profiles[0].resources.a.io/x.capacity: is missing"},
      {"load: {riseSamples: 1.5}",
       "load.riseSamples: \"1.5\" is not a whole number from 1 to 1000"},
      {"reports: {heartbeat: 10m}", "reports.staleAfter: must be longer than reports.heartbeat"},
      {"load: {}\n---\nreports: {}", "holds more than one document"}};
  for (const auto& [text, error] : rows) {
    const std::string message = Message(ParseConfig(text).status());
    EXPECT_TRUE(message.starts_with(error)) << text << "\n" << message;
  }
}

}  // namespace
}  // namespace berth::kube
