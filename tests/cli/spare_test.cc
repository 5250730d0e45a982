// What the three commands say about spare capacity.
#include "absl/strings/str_replace.h"
#include "cli/top/top.h"
#include "tests/cli/answers.h"

namespace berth::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Of its 8 CPUs, 3 are spare.
std::string LendingNode(const std::string& status = "") {
  return absl::StrReplaceAll(
      NodeText{.status = status}.Yaml(),
      {{"pods: 110", "pods: 110, berth.dev/spare-cpu: 8k, berth.dev/spare-memory: 24Gi"},
       {"memory: {physical: 32Gi}",
        "memory: {physical: 32Gi}, berth.dev/spare-cpu: {physical: 8k, unreserved: 4500, external: "
        "500}, berth.dev/spare-memory: {physical: 24Gi}"}});
}

std::string Labelled(const std::string& name, int cpus) {
  return PodText{name, fmt::format("cpu: {}, memory: 1Gi", cpus),
                 "labels: {berth.dev/spare: 'true'}"}
      .Yaml();
}

std::string RunningSparePod() {
  return PodText{"batch",
                 "berth.dev/spare-cpu: 1k, berth.dev/spare-memory: 1Gi, berth.dev/disk: 2, "
                 "berth.dev/disk-bandwidth: 2G",
                 "uid: batch", "nodeName: n, priority: 1000", "phase: Running"}
      .Yaml();
}

TEST(SparePlan, LabelledPodsGetWhatIsLeftAfterTheOrdinaryOnes) {
  EXPECT_THAT(Answers(LendingNode() + Labelled("a", 2) + Labelled("b", 1) + PodText().Yaml()),
              ElementsAre("n//", "n//", HasSubstr("no room for 1k berth.dev/spare-cpu")));
  EXPECT_THAT(Answers(NodeText().Yaml() + Labelled("a", 8)), ElementsAre("n//"));
  EXPECT_THAT(NotesOfPlan(NodeText().Yaml() + Labelled("a", 8)),
              ElementsAre(HasSubstr("but is an ordinary pod")));
}

TEST(SparePlan, ASparePodYieldsEvenToAPodThatMayNotPreempt) {
  const std::string yaml = LendingNode() + RunningSparePod() +
                           PodText{.limits = "berth.dev/disk: 1, berth.dev/disk-bandwidth: 1M",
                                   .spec = "preemptionPolicy: Never"}
                               .Yaml();
  ClusterSnapshot cluster = ClusterOf(yaml);
  Notes notes;
  EXPECT_THAT(PlanAsText(Plan(cluster, notes)), HasSubstr("preempts default/batch (a spare pod)"));
  EXPECT_THAT(ExplanationOf("p", yaml), HasSubstr("default/batch (a spare pod)"));
}

TEST(SparePlan, ExplainAndTopShowWhatIsLentAndTakenBack) {
  const std::string yaml =
      LendingNode(
          "reclaims: [{uid: batch, reason: memory, message: it is needed}], takenBack: {cpu: 2}") +
      RunningSparePod() + Labelled("p", 3);
  EXPECT_THAT(ExplanationOf("p", yaml),
              HasSubstr("n has 2 (of 8, ordinary pods take 4.5, outside load 0.5, and 1 is lent)"));
  EXPECT_THAT(ExplanationOf("batch", yaml), testing::ContainsRegex("To be evicted: +it is needed"));
  const ClusterSnapshot cluster = ClusterOf(yaml);
  const std::vector<NodeView> views = ViewNodes(cluster, {}).value();
  EXPECT_THAT(PoolsAsText(views, {}),
              HasSubstr("  lent: 1 cpu and 1 GiB to 1 spare pod(s)\n"
                        "  spare pods evicted since the plugin started: 2 for cpu\n"
                        "  evicting default/batch: it is needed\n"));
  EXPECT_THAT(TopAsJson(views),
              HasSubstr(R"("spare":{"pods":1,"takenBack":{"cpu":2},"reclaims":[{)"));
}

}  // namespace
}  // namespace berth::cli
