#include "tests/formats/expected.h"

namespace berth {
namespace {

constexpr Amount kKi = Amount{1} << 10;
constexpr Amount kMi = Amount{1} << 20;
constexpr Amount kGi = Amount{1} << 30;
constexpr Factor kOneAndAHalf{1'500'000};
constexpr Factor kTwo{2'000'000};

constexpr const char* kDiskA = "fs-0f4c97eebb81d9a1";
constexpr const char* kDiskB = "fs-dd6547c42cbca5a5";
constexpr const char* kPinnedUid = "7af182c0-c3c5-410c-9b1c-edf44195d209";
constexpr const char* kDirectUid = "bee84a17-15fd-42e6-9e95-728ffdbe8807";
constexpr const char* kGreedyUid = "1d0c4579-ca0e-4609-b1c5-bbda7b908a52";

Resource Network() { return Resource::Named("example.com/network"); }

std::vector<NumaNode> ReportedNumaNodes() {
  return {
      {.id = 0,
       .cpus = "0",
       .distances = {10, 21},
       .resources =
           {{.resource = kNuma, .physical = 256},
            {.resource = kCpu, .physical = 1000, .external = 910, .overcommit = kOneAndAHalf},
            {.resource = kMemory,
             .physical = 2 * kGi,
             .external = 558 * kMi,
             .unreserved = 17 * kMi}}},
      {.id = 1,
       .cpus = "1",
       .distances = {21, 10},
       .resources = {
           {.resource = kNuma, .physical = 256},
           {.resource = kCpu, .physical = 1000, .external = 975, .overcommit = kOneAndAHalf},
           {.resource = kMemory, .physical = kGi, .external = 279 * kMi, .unreserved = 8 * kMi}}}};
}

std::vector<Disk> ReportedDisks() {
  const Disk a{
      .id = kDiskA,
      .path = "/mnt/disks/a",
      .device = "loop1",
      .disk_class = "fast",
      .resources = {{.resource = kDisk, .physical = 4},
                    {.resource = kDiskBandwidth,
                     .physical = 200'000'000,
                     .external = 100'000,
                     .per_slot = 10'000'000,
                     .overcommit = kTwo,
                     .burst = kOneAndAHalf},
                    {.resource = kDiskIops, .physical = 10'000, .external = 5},
                    {.resource = kDiskSpace, .physical = 3'641'904 * kKi, .external = 16 * kMi}},
      .holds = {{kPinnedUid, 5 * kMi}}};
  const Disk b{
      .id = kDiskB,
      .path = "/mnt/disks/b",
      .device = "loop2",
      .disk_class = "slow",
      .resources = {{.resource = kDisk, .physical = 4},
                    {.resource = kDiskBandwidth,
                     .physical = 125'000'000,
                     .external = 100'000,
                     .assumed = true},
                    {.resource = kDiskIops, .physical = 3000, .external = 5, .assumed = true},
                    {.resource = kDiskSpace, .physical = 3'944'160 * kKi, .external = 16 * kMi}},
      .holds = {{kGreedyUid, kMi}, {kPinnedUid, 5 * kMi}}};
  const Disk system{
      .id = "fs-d6b9ddc080ac1f0c",
      .path = "/var/lib/kubelet",
      .device = "loop0",
      .disk_class = "virtual",
      .is_default = true,
      .scratch = false,
      .resources = {{.resource = kDiskBandwidth,
                     .physical = 125'000'000,
                     .external = 300'000,
                     .assumed = true},
                    {.resource = kDiskIops, .physical = 3000, .external = 28, .assumed = true}}};
  return {a, b, system};
}

kube::NodeBerth StoredNodeBerth() {
  const kube::WallTime written{std::chrono::seconds(1'798'376'648)};  // 2026-12-27T13:04:08Z
  Report report;
  report.profile = "data";
  report.mode = Mode::kEnforce;
  report.load_only_scores = true;
  report.resources = {
      {.resource = kCpu, .physical = 2000, .external = 1613, .overcommit = kOneAndAHalf},
      {.resource = Network(), .physical = 25'000'000'000, .unit = Unit::kBitsPerSecond},
      {.resource = kMemory, .physical = 24'681'188 * kKi, .external = 553 * kMi}};
  report.numa_nodes = ReportedNumaNodes();
  report.disks = ReportedDisks();
  report.placements = {{kGreedyUid, {.disks = {kDiskB}}},
                       {kDirectUid, {.numa_nodes = {0, 1}, .disks = {kDiskB}}}};
  report.volumes = {{"data", kDiskB}};
  report.overruns = {{.uid = kGreedyUid, .disk = kDiskB, .used = 2 * kMi, .requested = kMi}};
  report.conditions = {
      {"Disks", "NotMounted",
       "/mnt/disks/absent is not a mount point; mount its disk, or set `folder: true` to use a "
       "folder on the disk that it is on"},
      {"DiskLimits", "DirectIoOnly",
       "cgroup v1 limits each container apart, and does not limit buffered writes"}};
  return {.name = "local",
          .node_uid = "ac07840d-338e-4b4e-9e25-8c904de41622",
          .resource_version = "510",
          .observed_at = written,
          .written_at = written,
          .report = report};
}

Config StoredConfig() {
  const Profile watched{.name = "watched",
                        .node_selector = {{"pool", "watched"}},
                        .mode = Mode::kObserve,
                        .disk_limits = false};
  Profile data{.name = "data",
               .node_selector = {{"kubernetes.io/hostname", "local"}},
               .mode = Mode::kEnforce,
               .load_only_scores = true};
  data.resources = {{kCpu, {.overcommit = kOneAndAHalf}},
                    {Network(), {.capacity = 25'000'000'000}}};
  data.numa_nodes = {{.id = 0, .cpus = {0}, .memory = 2 * kGi, .distances = {10, 21}},
                     {.id = 1, .cpus = {1}, .memory = kGi, .distances = {21, 10}}};
  data.disks = {{.path = "/mnt/disks/a",
                 .disk_class = "fast",
                 .keep_free_share = Factor{100'000},
                 .resources = {{kDisk, {.capacity = 4}},
                               {kDiskBandwidth,
                                {.capacity = 200'000'000,
                                 .overcommit = kTwo,
                                 .burst = kOneAndAHalf,
                                 .per_slot = 10'000'000}},
                               {kDiskIops, {.capacity = 10'000}}}},
                {.path = "/mnt/disks/b",
                 .disk_class = "slow",
                 .keep_free_share = Factor{0},
                 .keep_free_bytes = 100 * kMi,
                 .resources = {{kDisk, {.capacity = 4}}}},
                {.path = "/mnt/disks/absent", .scratch = false}};

  Config config;
  config.policy.types = {{.resource = Network(),
                          .unit = Unit::kBitsPerSecond,
                          .scope = Scope::kNode,
                          .min = 1'000'000,
                          .max = 10'000'000'000}};
  config.policy.strategy = Strategy::kPack;
  config.policy.shortlist = 20;
  config.policy.critical_priority = 5000;
  config.sample_interval = std::chrono::seconds(2);
  config.damping = {.dead_zone = Factor{10'000}, .rise_samples = 2, .fall_samples = 5};
  config.heartbeat = std::chrono::minutes(1);
  config.stale_after = std::chrono::minutes(4);
  config.profiles = {watched, data};
  return config;
}

}  // namespace

ExpectedSamples SamplesOf6c431dc() {
  return {
      .node_berth = StoredNodeBerth(),
      .proposed_placements = {{"anonymous", Placement{.disks = {kDiskA}}},
                              {"database", Placement{.numa_nodes = {1}, .volume_disks = {kDiskB}}},
                              {"direct", std::nullopt},
                              {"greedy", std::nullopt},
                              {"pinned", Placement{.numa_nodes = {1}, .disks = {kDiskA, kDiskB}}}},
      .config = StoredConfig()};
}

}  // namespace berth
