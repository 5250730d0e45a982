#include "extender/controllers/work_queue.h"

#include "support/log.h"
#include "support/periodic.h"
#include "tests/extender/fixture.h"

namespace berth::extender {
namespace {

using namespace std::chrono_literals;

class WorkQueueTest : public testing::Test {
 protected:
  WorkQueueTest() { ConfigureLog(LogLevel::kError, LogFormat::kText); }

  void Count(const std::string& key) {
    const std::lock_guard lock(mutex_);
    ++runs_[key];
  }
  int Runs(const std::string& key) {
    const std::lock_guard lock(mutex_);
    return runs_[key];
  }
  bool Ran(const std::string& key, int times = 1) {
    return Eventually([&] { return Runs(key) >= times; });
  }

 private:
  std::mutex mutex_;
  std::map<std::string, int> runs_;
};

TEST(Backoff, DoublesUpToItsLimit) {
  const Backoff backoff{1s, 5s};
  EXPECT_EQ(backoff.After(1), 1s);
  EXPECT_EQ(backoff.After(3), 4s);
  EXPECT_EQ(backoff.After(4), 5s);
  EXPECT_EQ(backoff.After(1'000'000), 5s);
}

TEST_F(WorkQueueTest, AddingAnItemAgainShortensNeitherItsBackoffNorItsCooldown) {
  WorkQueue queue({.backoff = {1h, 1h}, .cooldown = 1h}, [&](const WorkQueue::Item& item) {
    Count(item.key);
    return item.key == "fails" ? absl::UnknownError("no") : absl::OkStatus();
  });
  for (int round = 0; round < 20; ++round) {
    for (const char* key : {"fails", "works"}) queue.Add(key);
    queue.Add(std::to_string(round));
    ASSERT_TRUE(Ran(std::to_string(round)));
  }
  EXPECT_TRUE(Ran("fails") && Ran("works"));
  EXPECT_EQ(Runs("fails") + Runs("works"), 2);
}

TEST_F(WorkQueueTest, AnyNumberOfItemsThatKeepHangingLeaveAThreadForANewOne) {
  std::atomic<std::size_t> hanging = 0;
  WorkQueue queue({.backoff = {0ms, 0ms}}, [&](const WorkQueue::Item& item) {
    Count(item.key);
    if (item.failures > 0) {
      ++hanging;
      SleepFor(1h, item.stop);
    }
    return item.key == "new" ? absl::OkStatus() : absl::UnknownError("timed out");
  });
  for (int i = 0; i < 20; ++i) queue.Add(std::to_string(i));
  ASSERT_TRUE(Eventually([&] { return hanging >= WorkQueue::kThreads - 1; }));
  ASSERT_TRUE(Ran("19"));
  queue.Add("new");
  EXPECT_TRUE(Ran("new"));
  EXPECT_EQ(hanging, WorkQueue::kThreads - 1);
}

TEST_F(WorkQueueTest, AnItemThatIsAddedWhileItRunsRunsAgainAfterwards) {
  std::atomic<bool> released = false;
  WorkQueue queue({}, [&](const WorkQueue::Item& item) {
    Count(item.key);
    if (item.key == "slow") Eventually([&] { return released.load(); });
    return absl::OkStatus();
  });
  queue.Add("slow");
  ASSERT_TRUE(Ran("slow"));
  for (const char* key : {"slow", "marker"}) queue.Add(key);
  ASSERT_TRUE(Ran("marker"));
  EXPECT_EQ(Runs("slow"), 1);
  released = true;
  EXPECT_TRUE(Ran("slow", 2));
}

TEST_F(WorkQueueTest, ItemsWaitWhileTheQueueIsNotEnabled) {
  std::atomic<bool> enabled = false;
  WorkQueue queue({.enabled =
                       [&] {
                         Count("asked");
                         return enabled.load();
                       }},
                  [&](const WorkQueue::Item& item) {
                    Count(item.key);
                    return absl::OkStatus();
                  });
  queue.Add("item");
  ASSERT_TRUE(Ran("asked", WorkQueue::kThreads + 1));
  EXPECT_EQ(Runs("item"), 0);
  enabled = true;
  EXPECT_TRUE(Ran("item"));
}

}  // namespace
}  // namespace berth::extender
