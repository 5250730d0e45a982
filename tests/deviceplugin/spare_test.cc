// Lending and taking back, on a FakeHost. Each turn is 3 s.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "deviceplugin/report/capacity.h"
#include "tests/deviceplugin/plugin_fixture.h"

namespace berth::plugin {
namespace {

class SpareTest : public PluginTest {
 protected:
  static constexpr Amount kMebibyte = 1 << 20;
  struct Running {
    std::string cgroup;
    std::array<int, 2> memory{};  // In MiB, on each NUMA node.
    Amount millicores = 0;
    Amount microseconds = 0;
  };

  SpareTest() {
    config_.profiles[0].spare = {.enabled = true,
                                 .memory_target = {750'000},
                                 .window = std::chrono::seconds(14),
                                 .starved_after = std::chrono::seconds(9)};
    host_.Write("proc/stat", "cpu9 0 0 0 0 0 0 0 0\n");  // No CPU of the machine is ever busy.
    host_.Write(std::string(FakeHost::kPodsCgroup) + "/cpu.idle", "0");
    Restart();
  }

  static TestPod Owner(const std::string& name, int numa, const std::string& cpu = "1") {
    return {name, R"("berth.dev/numa": 1, "memory": "6Gi", "cpu": ")" + cpu + "\"",
            fmt::format(R"({{"numaNodes":[{}]}})", numa)};
  }
  static TestPod Borrower(const std::string& name) {
    return {.name = name,
            .limits = R"("berth.dev/spare-cpu": 500, "berth.dev/spare-memory": "4Gi")",
            .qos = "besteffort"};
  }
  Running& Launch(const TestPod& pod) {
    Running& running = running_[pod.name] = {Start(pod).cgroup};
    for (const char* file : {"/cpu.idle", "/cpu.max", "/memory.max"})
      host_.Write(running.cgroup + file, "0");
    return running;
  }
  void Advance(Running& group) {
    group.microseconds += 3000 * group.millicores;
    host_.Write(group.cgroup + "/cpu.stat", fmt::format("usage_usec {}\n", group.microseconds));
    host_.SetCgroupMemory(group.cgroup, group.memory[0], group.memory[1]);
  }
  // Lets the pods use what `running_` says, for this many turns.
  Report Run(int turns = 1) {
    Report report;
    while (turns-- > 0) {
      for (auto& [name, pod] : running_) Advance(pod);
      for (Running* parent : {&best_effort_, &all_pods_}) {
        *parent = {.cgroup = parent->cgroup, .microseconds = parent->microseconds};
        for (const auto& [name, pod] : running_) {
          if (!pod.cgroup.starts_with(parent->cgroup)) continue;
          parent->millicores += pod.millicores;
          parent->memory = {parent->memory[0] + pod.memory[0], parent->memory[1] + pod.memory[1]};
        }
        Advance(*parent);
      }
      host_.SetHeldMemory(all_pods_.memory[0] + outside_, all_pods_.memory[1]);
      report = Turn();
    }
    return report;
  }
  // What could be lent in the whole node, and in each NUMA node.
  static std::vector<Amount> Spare(const Report& report, Resource resource) {
    std::vector<Amount> amounts;
    report.ForEachPool([&](PoolRef, const Supplies& supplies) {
      if (const Supply* supply = FindResource(supplies, resource))
        amounts.push_back(supply->Capacity() / (resource == kSpareMemory ? kMebibyte : 1));
    });
    return amounts;
  }
  static std::string Reclaimed(const Report& report) {
    std::string text;
    for (const Reclaim& reclaim : report.reclaims)
      text += fmt::format("{}:{} ", reclaim.uid, ReasonName(reclaim.reason));
    return text;
  }

  std::map<std::string, Running> running_;
  Running all_pods_{FakeHost::kPodsCgroup};
  Running best_effort_{all_pods_.cgroup + "/kubepods-besteffort.slice"};
  int outside_ = 0;  // MiB on NUMA node 0.
};

TEST_F(SpareTest, ANewPodCountsAtItsRequestAndThenAtItsPeak) {
  using testing::ElementsAre;
  EXPECT_THAT(Spare(Run(), kSpareCpu), ElementsAre(4000, 2000, 2000));
  Running& service = Launch(Owner("service", 1, "2"));
  service.millicores = 500;
  service.memory = {0, 1024};
  Report report = Run(4);
  EXPECT_THAT(Spare(report, kSpareCpu), ElementsAre(2000, 2000, 0));
  EXPECT_THAT(Spare(report, kSpareMemory), ElementsAre(6144, 6144, 0));
  report = Run(2);
  EXPECT_THAT(Spare(report, kSpareCpu), ElementsAre(3500, 2000, 1500));
  EXPECT_THAT(Spare(report, kSpareMemory), ElementsAre(11264, 6144, 5120));

  service.millicores = 530;
  EXPECT_TRUE(Run(2) == report) << "a change within the dead zone was reported";
  service.millicores = 1500;
  EXPECT_THAT(Spare(Run(), kSpareCpu), ElementsAre(2500, 2000, 500));
  service.millicores = 200;
  EXPECT_THAT(Spare(Run(4), kSpareCpu), ElementsAre(2500, 2000, 500));
  EXPECT_THAT(Spare(Run(), kSpareCpu), ElementsAre(3800, 2000, 1800));
  const Amounts capacities = WantedCapacities(state_->Get(), {});
  EXPECT_EQ(capacities[kSpareCpu], 4000);
  EXPECT_EQ(capacities[kSpareMemory], 12288 * kMebibyte);
}

TEST_F(SpareTest, OutsideLoadAndExclusiveCoresAreNotLent) {
  TestPod owner = Owner("owner", 1, "100m");
  owner.annotations = {{"berth.dev/cpu-policy", "exclusive"}};
  Launch(owner);
  outside_ = 2048;
  const Report report = Run(12);
  EXPECT_THAT(Spare(report, kSpareCpu), testing::ElementsAre(3000, 2000, 1000));
  EXPECT_THAT(Spare(report, kSpareMemory), testing::ElementsAre(10240, 4096, 6144));
}

TEST_F(SpareTest, WhatASparePodUsesTakesNoRoomFromOrdinaryPods) {
  Running& batch = Launch(Borrower("batch"));
  batch.memory = {3072, 0};
  batch.millicores = 500;
  const Report report = Run(5);
  EXPECT_EQ(FindResource(report.numa_nodes[0].resources, kMemory)->Capacity(), 8192 * kMebibyte);
  EXPECT_THAT(Spare(report, kSpareCpu), testing::ElementsAre(4000, 2000, 2000));
  EXPECT_THAT(Spare(report, kSpareMemory), testing::ElementsAre(12288, 3072, 6144));
}

TEST_F(SpareTest, WhatADeletedSparePodStillUsesIsNotTheOwnersGrowth) {
  using testing::ElementsAre;
  Launch({.name = "plain", .limits = "", .qos = "besteffort"}).millicores = 200;
  Launch(Borrower("staying")).memory = {1024, 1024};
  Running& deleted = Launch(Borrower("deleted"));
  deleted.memory = {3072, 3072};
  deleted.millicores = 500;
  Run(8);
  Delete(Borrower("deleted"));
  const Report report = Run();
  EXPECT_EQ(Reclaimed(report), "");
  EXPECT_THAT(Spare(report, kSpareCpu), ElementsAre(3800, 1900, 1900));
  EXPECT_THAT(Spare(report, kSpareMemory), ElementsAre(6144, 2048, 2048));
  running_.erase("deleted");
  EXPECT_THAT(Spare(Run(), kSpareMemory), ElementsAre(12288, 5120, 5120));
}

TEST_F(SpareTest, AResizedPodIsNotChargedWithTheSparePodsCpu) {
  Launch({"a-service", R"("cpu": "200m")"}).millicores = 200;
  Launch(Borrower("batch")).millicores = 500;
  Run(20);
  Put({"a-service", R"("cpu": "400m")"}, "Running");
  // Its new request counts on top of the peak from before the resize.
  EXPECT_EQ(Spare(Run(2), kSpareCpu)[0], 3400);
}

TEST_F(SpareTest, PodsThatStayAreReplacedInTheListAndDoNotPileUp) {
  Launch(Owner("service", 0)).memory = {3500, 0};
  Run(3);
  for (const char* name : {"a", "b", "c", "d"}) Launch(Borrower(name)).memory = {1000, 0};
  std::set<std::string> listed;
  for (int turn = 0; turn < 12; ++turn) {
    const Report report = Run();
    ASSERT_EQ(report.reclaims.size(), 1) << Reclaimed(report);
    listed.insert(report.reclaims[0].uid);
  }
  EXPECT_EQ(listed.size(), 4);
}

TEST_F(SpareTest, ASparePodIsCappedAtOnceAndIdleOnceItHasAContainer) {
  const std::string cgroup = Launch(Borrower("batch")).cgroup;
  const std::string ordinary = Launch(Owner("service", 0)).cgroup;
  Run();
  EXPECT_EQ(host_.Read(cgroup + "/cpu.max"), "500000 1000000");
  EXPECT_EQ(host_.Read(cgroup + "/memory.max"), "4294967296");
  EXPECT_EQ(host_.Read(cgroup + "/cpu.idle"), "0");
  host_.Write(cgroup + "/container/cgroup.procs", "");
  host_.Write(cgroup + "/memory.max", "max");
  Run();
  EXPECT_EQ(host_.Read(cgroup + "/cpu.idle"), "1");
  EXPECT_EQ(host_.Read(cgroup + "/memory.max"), "4294967296");
  EXPECT_EQ(host_.Read(ordinary + "/cpu.max"), "0");
  host_.Remove(cgroup + "/memory.max");
  host_.Write(cgroup + "/cpu.max", "max");
  EXPECT_THAT(Run().unenforced["batch"], testing::HasSubstr("memory.max"));
}

TEST_F(SpareTest, MemoryIsTakenBackOnTheNumaNodeWhereItsOwnerGrows) {
  Running& service = Launch(Owner("service", 0));
  Launch(Borrower("large")).memory = {3000, 0};
  Launch(Borrower("little")).memory = {100, 0};
  Launch(Borrower("elsewhere")).memory = {0, 4000};
  // The NUMA node may be 7168 MiB full.
  for (service.memory[0] = 300; service.memory[0] <= 3300; service.memory[0] += 300)
    ASSERT_EQ(Reclaimed(Run()), "") << service.memory[0];
  service.memory[0] = 3900;
  const Report report = Run();
  ASSERT_EQ(Reclaimed(report), "large:memory ");
  EXPECT_THAT(report.reclaims[0].message,
              testing::HasSubstr("NUMA node 0 was running out of memory"));

  // If it does not go, others have to.
  service.memory[0] = 4500;
  EXPECT_EQ(Reclaimed(Run(2)), "large:memory little:memory ");
  Delete(Borrower("large"));
  running_.erase("large");
  const Report after = Run();
  EXPECT_EQ(Reclaimed(after), "");
  EXPECT_EQ(after.taken_back, (std::map<std::string, Amount>{{"memory", 1}}));
}

TEST_F(SpareTest, AFullNumaNodeMattersOnlyToPodsThatAreBoundThere) {
  Running& service = Launch({"service", R"("memory": "14Gi")"});
  Launch(Borrower("batch")).memory = {3000, 0};
  service.memory = {5000, 0};
  EXPECT_EQ(Reclaimed(Run(2)), "");
  service.memory = {5000, 7000};
  EXPECT_EQ(Reclaimed(Run()), "batch:memory ");
}

TEST_F(SpareTest, APodThatIsStarvedGoesAndOneThatIsIdleStays) {
  Running& service = Launch({"service", R"("cpu": 4)"});
  Launch(Borrower("batch"));
  service.millicores = 3000;
  EXPECT_EQ(Reclaimed(Run(8)), "");
  service.millicores = 3990;
  EXPECT_EQ(Reclaimed(Run(3)), "");
  EXPECT_EQ(Reclaimed(Run()), "batch:cpu ");
}

TEST_F(SpareTest, NothingIsLentThatCannotBeMeasuredOrEnforced) {
  host_.Remove(std::string(FakeHost::kPodsCgroup) + "/cpu.stat");
  Report report = Turn();
  EXPECT_THAT(Spare(report, kSpareCpu), testing::ElementsAre(0, 0, 0));
  EXPECT_EQ(std::ranges::count(report.conditions, "Spare", &Condition::type), 1);
  config_.profiles[0].mode = Mode::kSchedule;
  report = Run();
  EXPECT_THAT(Spare(report, kSpareCpu), testing::IsEmpty());
  EXPECT_EQ(std::ranges::count(report.conditions, "NotEnforcing", &Condition::reason), 1);
}

TEST_F(SpareTest, WithSpareOffNothingIsOfferedOrWatched) {
  config_.profiles[0].spare.enabled = false;
  Launch(Owner("service", 0));
  const Report report = Run(2);
  EXPECT_THAT(Spare(report, kSpareMemory), testing::IsEmpty());
  EXPECT_FALSE(WantedCapacities(state_->Get(), {}).Find(kSpareCpu));
  EXPECT_FALSE(reconciler_->watches_memory());
}

}  // namespace
}  // namespace berth::plugin
