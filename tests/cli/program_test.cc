// The real program, on files and on a stand-in for kubectl.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>

#include "support/files.h"
#include "support/json.h"

namespace berth::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kPlan =
    "POD       NODE      NUMA  DISKS\n"
    "search-0  worker-1  0     /mnt/disks/a\n"
    "search-1  worker-1  1     /mnt/disks/b\n"
    "report    refused: 0/2 nodes are available: 1 node(s) did not match the pod's node selector "
    "or affinity, 1 node(s) had no NUMA node with room for 4 cpu\n"
    "\n2 placed, 1 refused.\n";

class Program : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  // `script` is shell, in which `berth` is the program with only the test's folder on its PATH.
  int Run(const std::string& script) {
    const std::string command = fmt::format(
        "T='{}'; berth() {{ PATH=$T '{}' \"$@\"; }}; cd tests/cli/data && {{ {}; }} >$T/out "
        "2>$T/err",
        folder_, KUBECTL_BERTH, script);
    const int status = std::system(command.c_str());
    out_ = Text("out");
    err_ = Text("err");
    return WEXITSTATUS(status);
  }

  std::string Text(const std::string& name) const { return ReadFile(folder_ + "/" + name).value(); }

  void InstallKubectl(const std::string& body) const {
    const std::string path = folder_ + "/kubectl";
    ASSERT_TRUE(
        ReplaceFile(path, "#!/bin/sh\nprintf '%s\\n' \"$*\" >>\"$PATH/calls\"\n" + body).ok());
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  }

  std::string folder_ = testing::TempDir() + "berth-cli-XXXXXX";
  std::string out_;
  std::string err_;
};

TEST_F(Program, PlansFromFilesFoldersAndStandardInputHoweverTheyWereSaved) {
  for (
      const char* script : {
          "berth plan -f cluster.yaml -f pods.yaml",
          "berth plan -f cluster.yaml pods.yaml --strategy spread",
          "berth plan -f .",
          "berth plan -f=. -o=text",
          "echo null | berth plan -f . --config -",
          "berth plan -f cluster.yaml -f - <pods.yaml",
          R"({ printf '\357\273\277'; sed 's/$/\r/' pods.yaml; } | berth plan -f - -f cluster.yaml)",
      }) {
    EXPECT_EQ(Run(script), 0) << script;
    EXPECT_EQ(out_, kPlan) << script;
    EXPECT_EQ(err_, "") << script;
  }
}

TEST_F(Program, PlansAsJson) {
  ASSERT_EQ(Run("berth plan -f . -o json"), 0);
  const auto document = JsonDocument::Parse(out_);
  ASSERT_TRUE(document.ok());
  std::string seen;
  for (const Json pod : document->root()["pods"]) {
    seen += fmt::format("{} {} {} {} {};", pod["name"].Text(),
                        pod["node"].IsNull() ? "null" : pod["node"].Text(), pod["numaNodes"].size(),
                        pod["disks"].size(), pod["reason"].IsText());
  }
  EXPECT_EQ(seen, "search-0 worker-1 1 1 false;search-1 worker-1 1 1 false;report null 0 0 true;");
}

TEST_F(Program, TakesTypesAndPolicyFromTheConfiguration) {
  ASSERT_EQ(Run("echo 'resourceTypes: [{name: example.com/licence, max: 2}]' >$T/values; "
                "sed 's|limits: {|&example.com/licence: 3, |' pods.yaml | "
                "berth explain -f cluster.yaml -f - report --config $T/values"),
            0)
      << err_;
  EXPECT_THAT(out_, HasSubstr("above the maximum"));
}

TEST_F(Program, BadInputExitsTwoWithItsCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"berth", "Usage"},
      {"berth plan", "-f or --live is required"},
      {"berth plan -f absent.yaml", "absent.yaml: No such file"},
      {"berth plan -f /dev/null", "no Kubernetes objects"},
      {"berth plan -f - </dev/zero", "standard input is larger than the limit"},
      {"echo 'a: [' | berth plan -f -", "standard input: line "},
      {"berth plan -f . --strategy tight", "tight"},
      {"berth plan -f . --config pods.yaml", "pods.yaml"},
      {"berth top -f . -l 'a in'", "not a label selector"},
      {"berth top -f . --disk a", "--disk is an option of `top pods`"},
      {"berth top pods -f . --window 1ms", "--window must be from 1s"},
      {"berth top pods -f . --node x", "no node is named x"},
      {"berth calibrate n mnt/a", "not an absolute path"},
      {"berth calibrate n /dev/sda", "is a device"},
      {"berth calibrate n /mnt/a --size big", "--size"},
      {"berth explain nobody -f .", "no pod is named nobody"},
  };
  for (const auto& [script, cause] : cases) {
    EXPECT_EQ(Run(script), 2) << script;
    EXPECT_THAT(err_, HasSubstr(cause)) << script;
    EXPECT_EQ(out_, "") << script;
  }
}

TEST_F(Program, ReadsTheClusterInPagesAndPassesFlagsOnAsText) {
  InstallKubectl(R"(node() {
  echo '{"kind": "NodeList", "metadata": {"continue": "'"$2"'"}, "items": [
    {"metadata": {"name": "'"$1"'"}, "status": {"allocatable": {"cpu": "2"}}}]}'
}
case "$*" in
*/nodes\?*continue=) node first 'a&b=' ;;
*/nodes\?*continue=a%26b%3D) node second ;;
*) echo '{"kind": "List", "items": []}' ;;
esac)");
  ASSERT_EQ(Run("berth top --context 'prod; $(exit)' --kubeconfig k"), 0) << err_;
  EXPECT_THAT(out_, HasSubstr("\nfirst\n"));
  EXPECT_THAT(out_, HasSubstr("\nsecond\n"));
  EXPECT_THAT(out_, Not(HasSubstr("\x1b")));
  EXPECT_THAT(Text("calls"),
              HasSubstr("--context=prod; $(exit) --kubeconfig=k get --raw /api/v1/pods?"));
}

TEST_F(Program, PlansWithTheClustersQuotasOrSaysThatItCouldNotListThem) {
  InstallKubectl(R"(case "$*" in
*forbidden*/resourcequotas\?*) exit 1 ;;
*/resourcequotas\?*) echo '{"kind": "ResourceQuotaList", "apiVersion": "v1", "items": [
  {"metadata": {"name": "none"}, "spec": {"hard": {"pods": "0"}}}]}' ;;
*) echo '{"kind": "List", "items": []}' ;;
esac)");
  ASSERT_EQ(Run("berth plan --live -f ."), 0) << err_;
  EXPECT_THAT(out_, HasSubstr("search-0  refused: ResourceQuota none"));
  ASSERT_EQ(Run("berth plan --live -f . --context forbidden"), 0) << err_;
  EXPECT_EQ(out_, kPlan);
  EXPECT_THAT(err_, HasSubstr("went on although it could not list resourcequotas"));
}

TEST_F(Program, ANodeThatIsCalledPodsStaysReachable) {
  const std::string top = "sed s/worker-2/pods/ cluster.yaml | berth top -f - ";
  for (const char* words : {"pods", "node/pods"}) {
    ASSERT_EQ(Run(top + words), 0) << err_;
    EXPECT_THAT(out_, HasSubstr("\npods\n  whole node")) << words;
  }
  ASSERT_EQ(Run(top + "pods -A"), 0) << err_;
  EXPECT_THAT(out_, HasSubstr("\ndefault/cache on pods\n"));
}

constexpr const char* kNodeWithPlugin = R"(case "$*" in
*/nodes\?*) echo '{"kind": "Node", "metadata": {"name": "n"}}' ;;
*/nodeberths\?*) echo '{"kind": "NodeBerth", "metadata": {"name": "n"}, "status": {"plugin": {"namespace": "b", "name": "p", "port": 9}}}' ;;
*/v1/pods\?*|*"-- p") echo '{"kind": "Pod", "metadata": {"namespace": "b", "name": "p"}, "spec": {"nodeName": "n",
  "containers": [{"image": "berth:7"}]}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}' ;;
"get pod "*) echo '{"status": {"containerStatuses": [{"state": {"terminated": {"exitCode": 1}}}]}}' ;;
logs*) echo 'the disk is too slow' ;;
*/proxy/*) exit 1 ;;
esac)";

TEST_F(Program, TopPodsShowsReservationsIfItMayNotAskThePlugin) {
  InstallKubectl(kNodeWithPlugin);
  ASSERT_EQ(Run("berth top pods"), 0) << err_;
  EXPECT_THAT(out_, HasSubstr("b/p on n\n"));
  EXPECT_THAT(err_, HasSubstr("measured nothing on n: kubectl could not ask its plugin"));
  EXPECT_THAT(Text("calls"), HasSubstr("/api/v1/namespaces/b/pods/p:9/proxy/pods\n"));
}

TEST_F(Program, CalibratePassesThePathOnAsTextAndDeletesAPodThatFailed) {
  InstallKubectl(kNodeWithPlugin);
  EXPECT_EQ(Run(R"x(berth calibrate n '/mnt/$(HOME) "a"')x"), 1);
  EXPECT_THAT(err_, HasSubstr("error: the disk is too slow"));
  for (const char* part : {R"("image":"berth:7")", R"x("--host-path=/mnt/$$(HOME) \"a\"")x",
                           R"x("path":"/mnt/$(HOME) \"a\"")x", "\ndelete pod --namespace=b "}) {
    EXPECT_THAT(Text("calls"), HasSubstr(part));
  }
}

TEST_F(Program, AFailureOfKubectlExitsOne) {
  EXPECT_EQ(Run("berth top"), 1);
  EXPECT_THAT(err_, HasSubstr("kubectl: start it from PATH: No such file"));
  InstallKubectl("echo Forbidden >&2; exit 1");
  EXPECT_EQ(Run("berth explain pod/db -n shop"), 1);
  EXPECT_THAT(err_, HasSubstr("Forbidden\nerror: get pod db with kubectl"));
  EXPECT_EQ(Text("calls"), "--namespace=shop get pod --output=json -- db\n");
}

TEST_F(Program, HasHelpWithExamplesAndAVersion) {
  for (const char* command : {"", "plan", "top", "explain", "calibrate"}) {
    EXPECT_EQ(Run(fmt::format("berth {} --help", command)), 0);
    EXPECT_THAT(out_, HasSubstr("Examples:"));
  }
  EXPECT_EQ(Run("berth --version"), 0);
  EXPECT_THAT(out_, testing::MatchesRegex("kubectl-berth [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

}  // namespace
}  // namespace berth::cli
