#include "kube/objects/rate_quota.h"
#include "tests/extender/fixture.h"

namespace berth::extender {
namespace {

class QuotaTest : public ExtenderTest {
 protected:
  // Each slot of the node's one disk is charged 100 IOPS.
  QuotaTest() {
    config_.profiles = {{.resources = {{kDiskIops, {.per_slot = 100}}}}};
    kube::FakeObject report = ReportOf("n", {8});
    report.status =
        R"("numaNodes":[{"id":0,"resources":{"cpu":{"physical":"8"}}}],"disks":[{"id":"a","resources":)"
        R"({"berth.dev/disk":{"physical":"8"},"berth.dev/disk-iops":{"physical":"1k","perSlot":"100"}}}])";
    api_.Put(kube::kNodesPath, NodeNamed("n"));
    api_.Put(kReportsPath, report);
  }
  void SetQuota(int iops) {
    api_.Put(std::string(kube::kQuotasPath),
             {.name = "q",
              .ns = "ns",
              .spec = fmt::format(R"("hard":{{"requests.berth.dev/disk-iops":"{}"}})", iops)});
  }
  kube::FakeObject SlotPod(const std::string& name, const std::string& more = "") {
    return Create(NumaPod(name, 1, R"(,"berth.dev/disk":"1")" + more));
  }
};

TEST_F(QuotaTest, SlotChargesAndStatedRatesShareANamespacesQuota) {
  SetQuota(250);
  Start();
  EXPECT_EQ(Bind(SlotPod("stated", R"(,"berth.dev/disk-iops":"100")"), "n"), "");
  EXPECT_EQ(Bind(SlotPod("first"), "n"), "");
  const kube::FakeObject second = SlotPod("second");
  ASSERT_TRUE(Eventually([&] { return !Fits(second, "n"); }));
  EXPECT_THAT(Filter(second, {"n"}).refused["n"],
              testing::HasSubstr("over its quota of berth.dev/disk-iops"));
  EXPECT_THAT(Bind(second, "n"), testing::HasSubstr("over its quota"));
  EXPECT_FALSE(Fits(SlotPod("large", R"(,"berth.dev/disk-iops":"100")"), "n"));
  kube::FakeObject elsewhere = second;
  elsewhere.ns = elsewhere.uid = "other";
  EXPECT_TRUE(Fits(elsewhere, "n"));

  SetQuota(300);
  EXPECT_TRUE(Eventually([&] { return Fits(second, "n"); }));
}

}  // namespace
}  // namespace berth::extender
