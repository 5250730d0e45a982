#include "deviceplugin/host/io_queue.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include "deviceplugin/host/sysfs.h"
#include "tests/support/eventually.h"

namespace berth::plugin {
namespace {

TEST(IoQueue, KeepsOneThreadBetweenJobsAndEndsItWithTheQueue) {
  std::string thread;
  {
    IoQueue queue;
    const pid_t first = queue.Submit(gettid).get();
    EXPECT_TRUE(Eventually([&] { return queue.BusyFor().count() == 0; }));
    EXPECT_EQ(queue.Submit(gettid).get(), first);
    thread = "/proc/self/task/" + std::to_string(first);
  }
  EXPECT_TRUE(Eventually([&] { return !Exists(thread); }));
}

TEST(IoQueue, JobsOutliveTheQueue) {
  std::promise<void> thaw;
  std::future<int> last;
  {
    IoQueue queue;
    queue.Submit([thawed = thaw.get_future()] { thawed.wait(); });
    last = queue.Submit([] { return 7; });
  }
  thaw.set_value();
  EXPECT_EQ(last.get(), 7);
}

}  // namespace
}  // namespace berth::plugin
