#include "tests/cli/answers.h"

namespace berth::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string QuotaWith(const std::string& spec, const std::string& used = "") {
  return Document(fmt::format(
      "kind: ResourceQuota, metadata: {{name: q}}, spec: {{{}}}, status: {{used: {{{}}}}}", spec,
      used));
}

TEST(Quotas, RefuseANewPodThatIsInTheirScopes) {
  const std::string pods =
      NodeText().Yaml() + PodText{.name = "old", .limits = "cpu: 2", .spec = "nodeName: n"}.Yaml() +
      PodText{.limits = "cpu: 2, memory: 1Gi, berth.dev/numa: 1", .spec = "priorityClassName: high"}
          .Yaml();
  const std::string of_class =
      "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: ";
  const std::pair<std::string, const char*> cases[] = {
      {QuotaWith("hard: {cpu: 4}"), "n/"},
      {QuotaWith("hard: {cpu: 3}"),
       "ResourceQuota q allows cpu: 3, of which 2 is used, and the pod needs 2"},
      {QuotaWith("hard: {requests.cpu: 4}", "requests.cpu: 3"), "of which 3 is used"},
      {QuotaWith("hard: {limits.memory: 512Mi}"), "limits.memory: 512Mi"},
      {QuotaWith("hard: {count/pods: 1}"), "count/pods: 1"},
      {QuotaWith("hard: {requests.berth.dev/numa: 0}"), "requests.berth.dev/numa: 0"},
      {QuotaWith("hard: {services: 0, requests.storage: 0, requests.example.com/gpu: 0}"), "n/"},
      {QuotaWith("hard: {pods: 0}, scopes: [BestEffort]"), "n/"},
      {QuotaWith("hard: {pods: 0}, scopes: [Terminating]"), "n/"},
      {QuotaWith("hard: {pods: 0}, scopes: [NotTerminating, NotBestEffort]"), "pods: 0"},
      {QuotaWith("hard: {cpu: 1}, " + of_class + "[low]}]}"), "n/"},
      {QuotaWith("hard: {cpu: 1}, " + of_class + "[high]}]}"), "of which 0 is used"},
  };
  for (const auto& [quota, answer] : cases)
    EXPECT_THAT(Answers(pods + quota), ElementsAre(HasSubstr(answer))) << quota;
}

TEST(Quotas, HaveCountedAPodThatExistsAndCountEarlierReplicas) {
  const std::string yaml = NodeText().Yaml() + QuotaWith("hard: {pods: 2}") +
                           Controller("Deployment", {"w"}, "replicas: 2") +
                           PodText{.metadata = "uid: u"}.Yaml();
  EXPECT_THAT(Answers(yaml), ElementsAre("n//", HasSubstr("ResourceQuota q"), "n//"));
  EXPECT_THAT(ExplanationOf("w-1", yaml), HasSubstr("would refuse to create it: ResourceQuota q"));
  for (const char* name : {"w-0", "p"})
    EXPECT_THAT(ExplanationOf(name, yaml), Not(HasSubstr("Quota")));
}

TEST(Quotas, ALimitThatIsLeftOutEarnsANote) {
  EXPECT_THAT(NotesOfPlan(QuotaWith("hard: {limits.memory: 1Gi}") + PodText().Yaml()),
              ElementsAre(HasSubstr("does not state limits.memory")));
}

TEST(Quotas, CountWhatSlotsAreChargedByDefault) {
  std::string yaml =
      NodeText().Yaml() + QuotaWith("hard: {requests.berth.dev/disk-bandwidth: 250M}");
  const std::string rate = "physical: 1G}";
  while (yaml.find(rate) != std::string::npos)
    yaml.replace(yaml.find(rate), rate.size(), "physical: 1G, perSlot: 100M}");
  const std::string slot = "berth.dev/disk: 1";
  yaml += PodText{.name = "old", .limits = slot, .spec = "nodeName: n"}.Yaml();
  EXPECT_THAT(
      Answers(yaml + Controller("Deployment", {"w", slot}, "replicas: 2")),
      ElementsAre(HasSubstr("n//"), HasSubstr("over its quota of berth.dev/disk-bandwidth")));
  EXPECT_THAT(ExplanationOf("p", yaml + PodText{.limits = slot + ", berth.dev/disk-bandwidth: 200M",
                                                .metadata = "uid: u"}
                                            .Yaml()),
              HasSubstr("over its quota"));
}

std::string SpillingPod(const std::string& metadata, const std::string& volume = "emptyDir: {}") {
  return NodeText().Yaml() +
         Document(
             "kind: Pod, metadata: {name: p, annotations: {berth.dev/scratch-volumes: tmp}, " +
             metadata +
             "}, spec: {containers: [{name: c, volumeMounts: [{name: tmp, mountPath: /tmp}]}], "
             "volumes: [{name: tmp, " +
             volume + "}]}");
}

TEST(Webhook, ItsChangesCountForTheNewPodsThatItWouldGet) {
  const std::string opted_in = "labels: {berth.dev/managed: 'true'}";
  const std::string ns = Document("kind: Namespace, metadata: {name: default, " + opted_in + "}");
  const std::pair<std::string, bool> cases[] = {
      {SpillingPod(""), false},
      {SpillingPod(opted_in), true},
      {SpillingPod("") + ns, true},
      {SpillingPod("labels: {berth.dev/managed: 'false'}") + ns, false},
      {SpillingPod("uid: u") + ns, false},
      {SpillingPod("namespace: kube-system, " + opted_in), false},
  };
  for (const auto& [yaml, changed] : cases) {
    EXPECT_THAT(Answers(yaml), ElementsAre(changed ? "n//a" : "n//")) << yaml;
    EXPECT_EQ(NotesOfPlan(yaml).size(), changed ? 0 : 1) << yaml;
    EXPECT_THAT(ExplanationOf("p", yaml), Not(HasSubstr("set schedulerName")));
  }
  EXPECT_THAT(Answers(SpillingPod(opted_in, "emptyDir: {sizeLimit: 1Gi}")),
              ElementsAre(HasSubstr("berth.dev/disk-space")));
  EXPECT_THAT(Answers(SpillingPod(opted_in, "secret: {}")),
              ElementsAre(HasSubstr("webhook would refuse to create it")));
}

TEST(Webhook, APodThatItHasMissedIsToldOfTheLabel) {
  EXPECT_THAT(
      ExplanationOf("p", PodText{.limits = "berth.dev/numa: 1", .metadata = "uid: u"}.Yaml()),
      HasSubstr("berth.dev/managed=true, and create the pod again"));
}

}  // namespace
}  // namespace berth::cli
