#include "cli/calibrate/pod.h"

#include <fmt/core.h>

#include "absl/strings/str_replace.h"

namespace berth::cli {
namespace {

constexpr const char* kCalibrationMount = "/mnt/calibrate";

// The kubelet would take $(NAME) for a variable.
std::string AsArgument(const std::string& text) { return absl::StrReplaceAll(text, {{"$", "$$"}}); }

void WriteCalibrationContainer(Json plugin, const CalibrateOptions& options, JsonWriter& out) {
  out.BeginObject().Field("name", "calibrate").Field("image", plugin["image"].Text());
  out.Field("imagePullPolicy", plugin["imagePullPolicy"].Text());
  out.Key("command").Strings(std::vector<std::string>{
      "/usr/bin/berth-deviceplugin", "calibrate", kCalibrationMount,
      "--host-path=" + AsArgument(options.path), "--size=" + AsArgument(options.size),
      fmt::format("--seconds={}", options.seconds)});
  // With a small request and no limit, a namespace's quota admits the pod, and nothing slows it.
  out.Key("resources").Raw(R"({"requests":{"cpu":"10m","memory":"32Mi"}})");
  out.Key("securityContext")
      .Raw(R"({"runAsUser":0,"allowPrivilegeEscalation":false,)"
           R"("readOnlyRootFilesystem":true,"seccompProfile":{"type":"RuntimeDefault"},)"
           R"("capabilities":{"drop":["ALL"],"add":["DAC_OVERRIDE"]}})");
  out.Key("volumeMounts").BeginArray().BeginObject().Field("name", "disk");
  out.Field("mountPath", kCalibrationMount).EndObject().EndArray().EndObject();
}

// SELinux keeps a container out of the host's folders, unless it has the plugin's label.
void CopySeLinuxOptions(Json plugin, JsonWriter& out) {
  out.Key("securityContext").BeginObject().Key("seLinuxOptions").BeginObject();
  plugin["securityContext"]["seLinuxOptions"].ForEachMember(
      [&](std::string_view key, Json value) { out.Field(key, value.Text()); });
  out.EndObject().EndObject();
}

}  // namespace

std::string CalibrationPod(Json plugin_pod, const CalibrateOptions& options) {
  const Json containers = plugin_pod["spec"]["containers"];
  Json plugin;
  for (const Json container : containers) {
    if (plugin.IsNull() || container["name"].Text() == "plugin") plugin = container;
  }
  JsonWriter out;
  out.BeginObject().Field("apiVersion", "v1").Key("metadata").BeginObject();
  out.Key("labels").BeginObject().Field("app.kubernetes.io/name", "berth-calibrate");
  out.Field(kube::kManagedLabel, "false").EndObject();
  out.Key("ownerReferences")
      .BeginArray()
      .BeginObject()
      .Field("apiVersion", "v1")
      .Field("kind", "Pod");
  for (const char* key : {"name", "uid"}) out.Field(key, plugin_pod["metadata"][key].Text());
  out.EndObject().EndArray().EndObject();

  out.Key("spec").BeginObject().Field("nodeName", options.node).Field("restartPolicy", "Never");
  out.Key("activeDeadlineSeconds").Int(options.Deadline().count());
  out.Key("terminationGracePeriodSeconds").Int(1).Key("automountServiceAccountToken").Bool(false);
  out.Key("enableServiceLinks").Bool(false).Key("tolerations").Raw(R"([{"operator":"Exists"}])");
  out.Key("imagePullSecrets").BeginArray();
  for (const Json secret : plugin_pod["spec"]["imagePullSecrets"])
    out.BeginObject().Field("name", secret["name"].Text()).EndObject();
  CopySeLinuxOptions(plugin, out.EndArray());
  WriteCalibrationContainer(plugin, options, out.Key("containers").BeginArray());
  out.EndArray().Key("volumes").BeginArray().BeginObject().Field("name", "disk");
  out.Key("hostPath").BeginObject().Field("path", options.path).Field("type", "Directory");
  return out.EndObject().EndObject().EndArray().EndObject().EndObject().Take();
}

std::vector<std::string> PodsThatWouldSuffer(const ClusterSnapshot& cluster, const NodeInfo& info,
                                             const std::string& path) {
  const std::vector<Disk>& disks = info.node.report().disks;
  PoolRef under{Scope::kDisk, -1};
  for (int index = 0; index < std::ssize(disks); ++index) {
    const std::string& above = disks[index].path;
    if (!above.empty() && (path + "/").starts_with(above + "/") &&
        (under.index < 0 || above.size() > disks[under.index].path.size())) {
      under.index = index;
    }
  }
  if (under.index < 0) under.index = info.node.report().DefaultDiskIndex();
  std::vector<std::string> names;
  for (const std::size_t at : info.pods) {
    const kube::Pod& pod = cluster.pods[at].pod;
    const auto reserves = [&](Resource rate) {
      return info.node.ChargeIn(pod.demand, cluster.placements[at], under, rate) > 0;
    };
    if (reserves(kDiskBandwidth) || reserves(kDiskIops)) names.push_back(pod.Key());
  }
  return names;
}

}  // namespace berth::cli
