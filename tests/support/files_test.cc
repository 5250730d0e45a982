#include "support/files.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include "tests/support/temp_folder.h"

namespace berth {
namespace {

TEST(ReplaceFile, KeepsTheOldFileIfOnlyPartOfTheNewOneFits) {
  const TempFolder folder;
  const std::string path = folder.Write("state", "old");
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit small{4, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  errno = 0;
  const absl::Status status = ReplaceFile(path, "a longer text", Durability::kProcessCrash);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
  EXPECT_TRUE(Message(status).ends_with("No space left on device")) << status;
  EXPECT_EQ(ReadFile(path).value(), "old");
}

}  // namespace
}  // namespace berth
