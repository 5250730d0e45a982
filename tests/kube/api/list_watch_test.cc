#include "kube/api/list_watch.h"

#include <gmock/gmock.h>

#include <set>

#include "tests/kube/api/fake_api.h"
#include "tests/support/eventually.h"
#include "tests/support/temp_folder.h"

namespace berth::kube {
namespace {

using namespace std::chrono_literals;
using Names = std::set<std::string>;

// Mirrors the pods' names, over HTTPS.
class ListWatchTest : public testing::Test {
 protected:
  ListWatchTest() {
    for (const char* name : {"a", "b", "c"}) fake_.Put(kPodsPath, {name});
  }

  ListWatch Start(std::chrono::milliseconds max_silence = 1h) {
    const auto locked = [this](auto action) {
      return [this, action](auto... object) {
        const std::lock_guard lock(mutex_);
        action(object["metadata"]["name"].String()...);
      };
    };
    return {*api_,
            {.path = kPodsPath,
             .field_selector = "a!=b",
             .page_size = 2,
             .min_backoff = 2ms,
             .max_backoff = 8ms,
             .max_silence = max_silence},
            {.begin_list = locked([this] { listing_.emplace(); }),
             .put = locked([this](auto name) { (listing_ ? *listing_ : names_).insert(name); }),
             .remove = locked([this](auto name) { names_.erase(name); }),
             .end_list = locked([this] {
               names_ = *std::exchange(listing_, {});
               ++lists_;
             })}};
  }

  bool Shows(const Names& names) {
    return Eventually([&] {
      const std::lock_guard lock(mutex_);
      return names_ == names;
    });
  }

  // Answers the next `times` requests that contain `part`.
  void Fail(const std::string& part, int times, const ApiReply& reply) {
    failures_left_ = times;
    fake_.SetFault([=, this](const ApiRequest& request) {
      const bool hit = request.path.find(part) != std::string::npos && failures_left_-- > 0;
      return hit ? std::optional(reply) : std::nullopt;
    });
  }

  TempFolder folder_;
  std::atomic<int> failures_left_ = 0;
  FakeApi fake_;
  FakeApiServer server_{fake_, folder_.path()};
  std::unique_ptr<Api> api_ = ConnectToCluster(server_.kubeconfig()).value();
  std::mutex mutex_;
  Names names_;
  std::optional<Names> listing_;
  std::atomic<int> lists_ = 0;
};

TEST_F(ListWatchTest, ListsInPagesThenFollowsChanges) {
  const ListWatch watch = Start();
  ASSERT_TRUE(Shows({"a", "b", "c"}));
  fake_.Put(kPodsPath, {.name = "d", .annotations = {{"long", std::string(100'000, 'x')}}});
  fake_.Delete(kPodsPath, {"a"});
  EXPECT_TRUE(Shows({"b", "c", "d"}));
  EXPECT_TRUE(watch.listed() && watch.in_sync());
  EXPECT_EQ(fake_.Requests("fieldSelector=a%21%3Db&limit=2").size() +
                fake_.Requests("fieldSelector=a!%3Db&limit=2").size(),
            2);
}

TEST_F(ListWatchTest, ReadsTheDeepestObjectThatTheApiServerStores) {
  const std::string deep =
      R"("managedFields":)" + std::string(10'000, '[') + std::string(10'000, ']');
  fake_.Put(kPodsPath, {.name = "listed", .metadata = deep});
  const ListWatch watch = Start();
  ASSERT_TRUE(Shows({"a", "b", "c", "listed"}));
  fake_.Put(kPodsPath, {.name = "watched", .metadata = deep});
  EXPECT_TRUE(Shows({"a", "b", "c", "listed", "watched"}));
  EXPECT_EQ(lists_, 1);
}

TEST_F(ListWatchTest, ResumesFromABookmarkWithoutListing) {
  ListWatch watch = Start();
  ASSERT_TRUE(Eventually([&] { return watch.in_sync(); }));
  fake_.Put(kNodesPath, {"elsewhere"});
  fake_.SendBookmarks();
  ASSERT_TRUE(Eventually([&] { return watch.version() == 6; }));
  watch.Reconnect();
  EXPECT_TRUE(Eventually([&] { return !fake_.Requests("resourceVersion=6").empty(); }));
  EXPECT_EQ(watch.breaks(), 1);
  EXPECT_EQ(lists_, 1);
}

TEST_F(ListWatchTest, ReplacesASilentConnection) {
  const ListWatch watch = Start(300ms);
  ASSERT_TRUE(Eventually([&] { return watch.in_sync() && !fake_.Requests("watch").empty(); }));
  fake_.SilenceWatches();
  fake_.Delete(kPodsPath, {"a"});
  EXPECT_TRUE(Shows({"b", "c"}));
  EXPECT_EQ(lists_, 1);
}

TEST_F(ListWatchTest, ListsAgainAfter410AndDropsWhatWentMeanwhile) {
  ListWatch watch = Start();
  ASSERT_TRUE(Eventually([&] { return watch.in_sync(); }));
  fake_.SilenceWatches();
  fake_.Delete(kPodsPath, {"b"});
  fake_.Compact();
  watch.Reconnect();
  EXPECT_TRUE(Shows({"a", "c"}));
  EXPECT_EQ(lists_, 2);
}

TEST_F(ListWatchTest, StartsOverWhenAPageHasExpired) {
  Fail("continue", 1, {410});
  const ListWatch watch = Start();
  EXPECT_TRUE(Shows({"a", "b", "c"}));
  EXPECT_EQ(fake_.Requests("limit=2").size(), 4);
}

TEST_F(ListWatchTest, KeepsItsPlaceInAListThrough429) {
  Fail("continue", 2, {429});
  const ListWatch watch = Start();
  EXPECT_TRUE(Shows({"a", "b", "c"}));
  EXPECT_EQ(fake_.Requests("limit=2").size(), 4);
}

TEST_F(ListWatchTest, NeverTakesAProxysPageForAnEmptyList) {
  Fail("limit", 3, {200, "{}"});
  const ListWatch watch = Start();
  EXPECT_TRUE(Shows({"a", "b", "c"}));
  EXPECT_EQ(lists_, 1);
}

TEST_F(ListWatchTest, AWatchThatIsRefusedListsAgainOnlyFor410) {
  for (const int code : {429, 503, 410}) {
    // Without HTTPS, where a watch has always begun with 200.
    lists_ = 0;
    Fail("watch", 2, {code});
    const ListWatch watch(fake_, {.path = kPodsPath, .min_backoff = 1ms},
                          {.put = [](Json) {}, .end_list = [this] { ++lists_; }});
    ASSERT_TRUE(Eventually([&] { return watch.in_sync(); }));
    EXPECT_EQ(lists_, code == 410 ? 3 : 1);
  }
}

TEST_F(ListWatchTest, TellsTheTimeByTheServersClock) {
  const auto then = std::chrono::system_clock::now() - 24h;
  fake_.SetFault([&](const ApiRequest& request) {
    absl::StatusOr<ApiReply> reply = fake_.Serve(request);
    if (reply.ok()) reply->date = then;
    return reply;
  });
  const ListWatch watch(fake_, {.path = kNodesPath}, {});
  ASSERT_TRUE(Eventually([&] { return watch.listed(); }));
  EXPECT_LT(watch.ServerTime(), then + 1h);
}

}  // namespace
}  // namespace berth::kube
