#include "cli/input/kubectl.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "absl/strings/ascii.h"
#include "kube/objects/disruption_budget.h"
#include "kube/objects/pod_usage_json.h"
#include "kube/objects/rate_quota.h"
#include "support/files.h"

namespace berth::cli {
namespace {

// Each page costs a start of kubectl, and perhaps of its credential plugin.
constexpr int kPageSize = 5000;

std::string EscapeQuery(std::string_view text) {
  std::string escaped;
  for (const unsigned char byte : text) {
    escaped += absl::ascii_isalnum(byte) || byte == '-' ? std::string(1, byte)
                                                        : fmt::format("%{:02X}", byte);
  }
  return escaped;
}

// Runs a program from PATH to its end, and returns its standard output.
absl::StatusOr<std::string> Capture(std::vector<std::string> command) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return SystemError("make a pipe");
  const Descriptor reader(ends[0]);
  pid_t child = 0;
  {
    const Descriptor writer(ends[1]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, writer.get(), STDOUT_FILENO);
    const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) return absl::ErrnoToStatus(error, "start it from PATH");
  }

  std::string output;
  char buffer[65536];
  for (ssize_t count = 0; (count = read(reader.get(), buffer, sizeof buffer)) > 0;) {
    output.append(buffer, count);
  }
  int status = 0;
  if (waitpid(child, &status, 0) < 0) return SystemError("wait for it");
  if (!WIFEXITED(status)) return absl::UnknownError("it was killed");
  if (WEXITSTATUS(status) != 0) {
    return absl::UnknownError(fmt::format("it ended with status {}", WEXITSTATUS(status)));
  }
  return output;
}

}  // namespace

absl::StatusOr<std::string> Kubectl::RunForText(const std::vector<std::string>& arguments) const {
  std::vector<std::string> command = {"kubectl"};
  command.insert(command.end(), flags_.begin(), flags_.end());
  command.insert(command.end(), arguments.begin(), arguments.end());
  return Capture(std::move(command));
}

absl::StatusOr<JsonDocument> Kubectl::Run(const std::vector<std::string>& arguments) const {
  BERTH_ASSIGN_OR_RETURN(std::string output, RunForText(arguments));
  return JsonDocument::Parse(std::move(output), kMaxApiNesting);
}

absl::StatusOr<NodeUsage> Kubectl::GetUsage(const PluginPod& plugin) const {
  if (plugin.name.empty()) return absl::UnavailableError("its plugin is too old to be asked");
  // Without a timeout, a plugin that hangs would hang the command.
  const auto reply =
      Run({"get", "--request-timeout=10s", "--raw",
           fmt::format("/api/v1/namespaces/{}/pods/{}:{}/proxy{}", EscapeQuery(plugin.ns),
                       EscapeQuery(plugin.name), plugin.port, kube::kUsageRoute)});
  absl::StatusOr<NodeUsage> usage =
      reply.ok() ? kube::DecodeNodeUsage(reply->root()) : reply.status();
  if (usage.ok()) return usage;
  return absl::UnavailableError(fmt::format(
      "kubectl could not ask its plugin, which takes the right to get pods/proxy in {}: {}",
      plugin.ns, Message(usage.status())));
}

absl::StatusOr<JsonDocument> Kubectl::GetPod(const std::string& name) const {
  auto pod = Run({"get", "pod", "--output=json", "--", name});
  if (pod.ok()) return pod;
  return absl::UnavailableError(
      fmt::format("get pod {} with kubectl: {}", name, Message(pod.status())));
}

absl::Status Kubectl::List(std::string_view path, const std::string& field_selector,
                           Inventory& inventory) const {
  std::string next;
  do {
    const auto page = Run({"get", "--raw",
                           fmt::format("{}?limit={}&fieldSelector={}&continue={}", path, kPageSize,
                                       EscapeQuery(field_selector), EscapeQuery(next))});
    if (!page.ok()) {
      return absl::UnavailableError(fmt::format(
          "list {} with kubectl: {}{}", path.substr(path.rfind('/') + 1), Message(page.status()),
          path == kube::kNodeBerthsPath ? " (is Berth installed in this cluster?)" : ""));
    }
    BERTH_RETURN_IF_ERROR(inventory.Add(page->root(), Inventory::Origin::kCluster));
    next = page->root()["metadata"]["continue"].String();
  } while (!next.empty());
  return absl::OkStatus();
}

absl::Status Kubectl::ListNodesAndPods(const std::string& node, Inventory& inventory) const {
  const std::string named = node.empty() ? "" : "metadata.name=" + node;
  const std::string bound = node.empty() ? "" : ",spec.nodeName=" + node;
  BERTH_RETURN_IF_ERROR(List("/api/v1/nodes", named, inventory));
  BERTH_RETURN_IF_ERROR(List(kube::kNodeBerthsPath, named, inventory));
  return List("/api/v1/pods", "status.phase!=Succeeded,status.phase!=Failed" + bound, inventory);
}

absl::Status Kubectl::ListVolumes(Inventory& inventory) const {
  BERTH_RETURN_IF_ERROR(List("/api/v1/persistentvolumes", "", inventory));
  return List("/api/v1/persistentvolumeclaims", "", inventory);
}

absl::Status Kubectl::ListBudgets(Inventory& inventory) const {
  return List(kube::kBudgetsPath, "", inventory);
}

absl::Status Kubectl::ListPriorityClasses(Inventory& inventory) const {
  return List("/apis/scheduling.k8s.io/v1/priorityclasses", "", inventory);
}

absl::Status Kubectl::ListNamespaces(Inventory& inventory) const {
  return List("/api/v1/namespaces", "", inventory);
}

absl::Status Kubectl::ListQuotas(Inventory& inventory) const {
  return List(kube::kQuotasPath, "", inventory);
}

}  // namespace berth::cli
