#include <fmt/core.h>
#include <gmock/gmock.h>

#include "deviceplugin/usage/usage_meter.h"
#include "kube/objects/pod_usage_json.h"
#include "tests/deviceplugin/plugin_fixture.h"

namespace berth::plugin {
namespace {

class UsageTest : public PluginTest {
 protected:
  UsageTest() { Turn(); }

  PodUsage MeasureAfter(int seconds) {
    const auto usage = meter_.Measure(state_->Get(), now_ += std::chrono::seconds(seconds));
    const auto decoded =
        kube::DecodeNodeUsage(JsonDocument::Parse(kube::EncodeNodeUsage(*usage)).value().root());
    EXPECT_TRUE(decoded.value() == *usage);
    return usage->pods.at(0);
  }
  Usage Bandwidth(const PodUsage& pod) const {
    return *FindUsage(pod.usages, Scope::kDisk, kDiskId, kDiskBandwidth);
  }
  void SetIo(int read_megabytes, int written_megabytes) {
    host_.Write(cgroup_ + "/io.stat",
                fmt::format("259:0 rbytes={}000000 wbytes={}000000 rios=1 wios=1\n", read_megabytes,
                            written_megabytes));
  }
  void SetEffectivePin(const std::string& cpus) {
    host_.Write(cgroup_ + "/cpuset.cpus.effective", cpus);
    host_.Write(cgroup_ + "/cpuset.mems.effective", "1");
  }

  const std::string cgroup_ =
      Start(
          {"a",
           R"("cpu": 1, "memory": "1Gi", "berth.dev/numa": 1, "berth.dev/disk": 1, "berth.dev/disk-bandwidth": "10M")",
           R"({"numaNodes":[1],"disks":["wwid-eui.01"]})"})
          .cgroup;
  UsageMeter meter_;
};

TEST_F(UsageTest, CpuAndMemoryComeFromThePodsCgroup) {
  host_.Write(cgroup_ + "/cpu.stat", "usage_usec 2500000\nthrottled_usec 1000\n");
  host_.Write(cgroup_ + "/container/cpu.stat", "throttled_usec 7000\n");
  host_.SetCgroupMemory(cgroup_, 3, 100);
  const Usages usages = MeasureAfter(1).usages;
  EXPECT_TRUE(*FindUsage(usages, Scope::kNode, "", kCpu) ==
              (Usage{Scope::kNode, "", kCpu, 1000, 2500, 8}));
  EXPECT_TRUE(*FindUsage(usages, Scope::kNuma, "1", kMemory) ==
              (Usage{Scope::kNuma, "1", kMemory, 1 << 30, 100 << 20}));
  EXPECT_TRUE(*FindUsage(usages, Scope::kNuma, "0", kMemory) ==
              (Usage{Scope::kNuma, "0", kMemory, 0, 3 << 20}));

  host_.Remove(cgroup_ + "/container");
  EXPECT_EQ(FindUsage(MeasureAfter(1).usages, Scope::kNode, "", kCpu)->throttled_ms, 8)
      << "a total never falls";
}

TEST_F(UsageTest, OnlyTimeAtTheLimitInOneDirectionIsThrottled) {
  SetIo(0, 0);
  EXPECT_EQ(Bandwidth(MeasureAfter(1)).limit, 10'000'000);
  SetIo(60, 60);
  EXPECT_EQ(Bandwidth(MeasureAfter(10)).throttled_ms, 0);
  // A burst between two scrapes is not averaged away.
  SetIo(60, 89);
  meter_.FollowBusyPods(*state_->survey(), now_ += std::chrono::seconds(3));
  const Usage after = Bandwidth(MeasureAfter(27));
  EXPECT_EQ(after.throttled_ms, 3000);
  EXPECT_EQ(after.used, 149'000'000);
}

TEST_F(UsageTest, WhatIsInForceIsReadFromTheKernelEachTime) {
  SetIo(0, 0);
  SetEffectivePin("2-3");
  EXPECT_EQ(MeasureAfter(1).not_in_force, "");
  SetEffectivePin("0-3");
  EXPECT_EQ(MeasureAfter(1).not_in_force, "pin: the kernel has 0-3 for cpuset.cpus, and not 2-3");
  SetEffectivePin("2-3");
  host_.Write(cgroup_ + "/io.max", "");
  const PodUsage lifted = MeasureAfter(1);
  EXPECT_THAT(lifted.not_in_force,
              testing::HasSubstr("disk limit: the kernel's io.max lacks \"259:0 rbps=10000000"));
  EXPECT_EQ(Bandwidth(lifted).limit, std::nullopt);
}

}  // namespace
}  // namespace berth::plugin
