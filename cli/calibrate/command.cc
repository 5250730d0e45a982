#include "cli/calibrate/command.h"

#include <fmt/core.h>

#include <csignal>
#include <filesystem>
#include <random>
#include <sstream>
#include <thread>

#include "cli/input/kubectl.h"
#include "cli/shared/table.h"
#include "core/text.h"
#include "core/units/quantity.h"

namespace berth::cli {
namespace {

volatile std::sig_atomic_t calibration_interrupted = 0;

absl::Status CleanCalibrateOptions(CalibrateOptions& options) {
  std::string& path = options.path;
  if (!path.starts_with('/') || !IsUtf8(path))
    return Invalid(Quoted(path) + " is not an absolute path on the node, such as /mnt/disks/a");
  path = std::string(WithoutEndingSlashes(std::filesystem::path(path).lexically_normal().native()));
  if ((path + "/").starts_with("/dev/"))
    return Invalid(path + " is a device; name the folder at which it is mounted");
  return Within("--size", ParseAmount(options.size, Unit::kBytes, Rounding::kDown).status());
}

absl::Status KubectlFailed(std::string_view action, const absl::Status& status) {
  return absl::UnavailableError(fmt::format("{} with kubectl: {}", action, Message(status)));
}

// One run of the pod, from its creation to its deletion.
class Calibration {
 public:
  Calibration(const Kubectl& kubectl, const PluginPod& plugin, const CalibrateOptions& options)
      : kubectl_(kubectl), plugin_(plugin), options_(options) {}

  const std::string& name() const { return name_; }

  // Returns the pod's log.
  absl::StatusOr<std::string> Run() const {
    const auto plugin =
        kubectl_.Run({"get", "pod", namespace_, "--output=json", "--", plugin_.name});
    if (!plugin.ok()) return KubectlFailed("get the plugin's pod", plugin.status());
    const auto created =
        kubectl_.RunForText({"run", name_, namespace_, "--image=replaced", "--restart=Never",
                             "--overrides=" + CalibrationPod(plugin->root(), options_)});
    if (!created.ok()) return KubectlFailed("create a pod in " + plugin_.ns, created.status());
    BERTH_ASSIGN_OR_RETURN(const bool succeeded, AwaitEnd());
    absl::StatusOr<std::string> log = kubectl_.RunForText({"logs", namespace_, name_});
    if (!log.ok()) return KubectlFailed("read the pod's log", log.status());
    return succeeded ? log : absl::UnavailableError(std::string(Trim(*log)));
  }

  absl::Status Delete() const {
    return kubectl_
        .RunForText({"delete", "pod", namespace_, "--ignore-not-found", "--wait=false", name_})
        .status();
  }

 private:
  // Returns whether its container has ended with success.
  absl::StatusOr<bool> AwaitEnd() const {
    const auto deadline = std::chrono::steady_clock::now() + options_.Deadline();
    while (calibration_interrupted == 0 && std::chrono::steady_clock::now() < deadline) {
      const auto pod = kubectl_.Run({"get", "pod", namespace_, "--output=json", name_});
      if (!pod.ok()) return KubectlFailed("get the pod", pod.status());
      const Json status = pod->root()["status"];
      for (const Json container : status["containerStatuses"]) {
        const Json end = container["state"]["terminated"];
        if (!end.IsNull()) return end["exitCode"].Integer() == 0;
      }
      if (status["phase"].Text() == "Failed")
        return absl::UnavailableError("the pod failed: " + status["message"].String());
      if (status["phase"].Text() == "Pending") BERTH_RETURN_IF_ERROR(CheckStart(pod->root()));
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
    return absl::UnavailableError(calibration_interrupted != 0
                                      ? "interrupted"
                                      : "the pod has not ended in time; is the node running?");
  }

  // The kubelet would go on trying to start the pod.
  absl::Status CheckStart(Json pod) const {
    const std::string problem = DecodePodInfo(pod).container_problem;
    if (!problem.empty()) return absl::UnavailableError(problem);
    const auto events =
        kubectl_.Run({"get", "events", namespace_, "--output=json",
                      "--field-selector=reason=FailedMount,involvedObject.name=" + name_});
    if (!events.ok()) return KubectlFailed("list the pod's Events", events.status());
    const Json items = events->root()["items"];
    if (items.size() == 0) return absl::OkStatus();
    return Invalid(fmt::format("{} cannot mount {}: {}", options_.node, options_.path,
                               (*items.begin())["message"].Text()));
  }

  const Kubectl& kubectl_;
  const PluginPod& plugin_;
  const CalibrateOptions& options_;
  const std::string namespace_ = "--namespace=" + plugin_.ns;
  const std::string name_ = fmt::format("berth-calibrate-{:08x}", std::random_device()());
};

}  // namespace

absl::StatusOr<std::string> RunCalibrate(const CommonOptions& common, CalibrateOptions options,
                                         const std::function<void(const std::string&)>& progress,
                                         Notes& notes) {
  BERTH_RETURN_IF_ERROR(CleanCalibrateOptions(options));
  BERTH_ASSIGN_OR_RETURN(const ClusterSnapshot cluster,
                         LoadSnapshot(common, {.only_node = options.node}, Inventory(), notes));
  const NodeInfo* info = cluster.FindNode(options.node);
  if (info == nullptr) return Invalid("no node is named " + options.node);
  const PluginPod& plugin = info->node.report().plugin;
  if (plugin.name.empty())
    return absl::UnavailableError(options.node +
                                  " has no Berth plugin, or one that is too old for this");
  if (const auto pods = PodsThatWouldSuffer(cluster, *info, options.path);
      !pods.empty() && !options.force) {
    return Invalid(fmt::format(
        "the measurement may take the disk from {}, which reserved some of it, and come out too "
        "low; if the path is on another disk, or to measure all the same, add --force",
        NameSome(pods)));
  }

  const Kubectl kubectl(common.kubectl_flags);
  const Calibration calibration(kubectl, plugin, options);
  progress(fmt::format("Measuring {} on {} for {} s, in the pod {}/{}", options.path, options.node,
                       options.seconds, plugin.ns, calibration.name()));
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    std::signal(signal, [](int) { calibration_interrupted = 1; });
  const absl::StatusOr<std::string> log = calibration.Run();
  if (!calibration.Delete().ok())
    notes.push_back(fmt::format("could not delete the pod {}/{}", plugin.ns, calibration.name()));
  BERTH_RETURN_IF_ERROR(log.status());

  // A log has the program's progress, such as "[1/4] sequential write", mixed with its answer.
  std::string answer;
  std::istringstream lines(*log);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('[')) {
      progress(line);
    } else {
      answer += line + "\n";
    }
  }
  return Printable(answer);
}

}  // namespace berth::cli
