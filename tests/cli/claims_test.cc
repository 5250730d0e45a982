#include "tests/cli/answers.h"

namespace berth::cli {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string VolumeOnHost(const std::string& name, const std::string& host,
                         const std::string& source) {
  return Document(fmt::format(
      "kind: PersistentVolume, metadata: {{name: {}}}, spec: {{storageClassName: fast, capacity: "
      "{{storage: 1Gi}}, {}, nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: "
      "[{{key: host, operator: In, values: [{}]}}]}}]}}}}}}",
      name, source, host));
}

std::string ClaimNamed(const std::string& name, const std::string& spec = "") {
  return Document(fmt::format(
      "kind: PersistentVolumeClaim, metadata: {{name: {}}}, spec: {{storageClassName: fast, {}}}",
      name, spec));
}

PodText UsingClaim(const std::string& name, const std::string& limits = "cpu: 1") {
  return {.name = name,
          .limits = limits,
          .spec = "volumes: [{name: data, persistentVolumeClaim: {claimName: " + name + "}}]"};
}

// Pods go to n1 if they can.
std::string TwoHosts(const std::string& status_of_second = "") {
  return NodeText{"n1", 16, "labels: {host: n1}"}.Yaml() +
         NodeText{.name = "n2", .metadata = "labels: {host: n2}", .status = status_of_second}
             .Yaml();
}

TEST(Claims, ABoundVolumesNodeAffinityIsNamedWhateverItsType) {
  for (const char* source : {"local: {path: /mnt/x}", "csi: {driver: zonal}"}) {
    const std::string yaml =
        TwoHosts() + VolumeOnHost("v", "n2", source) + ClaimNamed("p", "volumeName: v");
    EXPECT_THAT(Answers(yaml + UsingClaim("p").Yaml()), ElementsAre("n2//"));
    PodText named = UsingClaim("p", "berth.dev/disk-bandwidth: 100M");
    named.metadata = "annotations: {berth.dev/volumes: data}";
    EXPECT_THAT(ExplanationOf("p", yaml + named.Yaml()),
                HasSubstr("  1 node(s) did not match the node affinity of the pod's volume\n"
                          "  1 node(s) had a volume of berth.dev/volumes on no disk"));
  }
}

TEST(Claims, AFreeLocalVolumeIsTakenOnceAndOnlyOnItsNode) {
  EXPECT_THAT(
      Answers(TwoHosts() + VolumeOnHost("v", "n2", "local: {path: /mnt/x}") + ClaimNamed("p") +
              ClaimNamed("q") + UsingClaim("p").Yaml() + UsingClaim("q").Yaml()),
      ElementsAre("n2//", HasSubstr("2 node(s) had no free local volume that suits")));
}

TEST(Claims, AReplicaThatHasItsVolumeIsNotRefusedLikeTheOthers) {
  const std::string set = Controller(
      "StatefulSet", {"w"},
      "replicas: 4, volumeClaimTemplates: [{metadata: {name: d}, spec: {storageClassName: fast}}]");
  const std::string local = "local: {path: /mnt/x}";
  EXPECT_THAT(Answers(TwoHosts() + VolumeOnHost("free", "n1", local) + set +
                      VolumeOnHost("kept", "n2", local + ", claimRef: {name: d-w-3}")),
              ElementsAre("n1//", HasSubstr("no free local"), HasSubstr("no free local"), "n2//"));
}

TEST(Claims, ALocalVolumeIsChargedWithoutTheAnnotation) {
  const std::string yaml = TwoHosts("volumes: {v: b}") +
                           VolumeOnHost("v", "n2", "local: {path: /mnt/b/v}") + ClaimNamed("p") +
                           UsingClaim("p", "berth.dev/disk-bandwidth: 100M").Yaml();
  EXPECT_THAT(Answers(yaml), ElementsAre("n2//b"));
  EXPECT_THAT(NotesOfPlan(yaml), Not(Contains(HasSubstr("yet to be provisioned"))));
}

TEST(Claims, StorageClassesComeFromTheConfigurationAndFromReports) {
  std::string node = NodeText().Yaml();
  const std::string bound =
      VolumeOnHost("v", "n", "csi: {driver: lvm}") + ClaimNamed("q", "volumeName: v");
  EXPECT_FALSE(ClusterOf(node + bound).volumes.TiesToNode("default/q"));
  const Config config{.profiles = {{.disks = {{.storage_classes = {"fast"}}}}}};
  EXPECT_TRUE(ClusterOf(node + bound, config).volumes.TiesToNode("default/q"));

  node.insert(node.find("path: /mnt/b"), "storageClasses: [fast], ");
  EXPECT_TRUE(ClusterOf(node + bound).volumes.TiesToNode("default/q"));
  PodText sharer = UsingClaim("p");
  sharer.name = "sharer";
  EXPECT_THAT(
      Answers(
          NodeText{"large", 64}.Yaml() + node + ClaimNamed("p") +
          PodText{.limits = "cpu: 1, berth.dev/disk-bandwidth: 100M", .spec = sharer.spec}.Yaml() +
          sharer.Yaml()),
      ElementsAre("n//b", "n//"));
}

}  // namespace
}  // namespace berth::cli
