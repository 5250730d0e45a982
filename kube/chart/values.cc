#include "kube/chart/values.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "kube/chart/schema.h"
#include "kube/config/config_file.h"
#include "support/files.h"
#include "support/yaml.h"

namespace berth::kube {
namespace {

constexpr std::string_view kValuesSchema =
#include "values_schema.inc"
    ;

// A mount at any of these would hide the plugin's own files.
constexpr std::string_view kImageFolders[] = {"/", "/var", "/var/lib", "/usr", "/etc", "/run"};

// The rules of "berth.diskFolder" in templates/plugin/_host.tpl.
absl::Status CheckMountable(const DiskSettings& disk) {
  if (disk.IsDevice()) return absl::OkStatus();
  const std::string_view path = disk.path;
  const std::string_view top = path.substr(0, path.find('/', 1));
  if (top == "/dev" || top == "/proc" || top == "/sys")
    return Invalid("name the folder at which the disk is mounted, not its device");
  const std::size_t glob = path.find_first_of("*?[");
  if (glob == std::string_view::npos) {
    if (std::ranges::count(kImageFolders, path) == 0) return absl::OkStatus();
    return Invalid(
        "the plugin cannot mount a system folder; name a folder on that disk, with folder: true");
  }
  const std::string_view fixed = WithoutEndingSlashes(path.substr(0, path.rfind('/', glob) + 1));
  if (std::ranges::count(kImageFolders, fixed) == 0) return absl::OkStatus();
  return Invalid(
      fmt::format("the plugin would have to mount all of the host's {}; list these disks one by "
                  "one, or mount them under a folder of their own, such as /mnt/disks",
                  fixed));
}

absl::Status CheckPageSizes(const SettingsByResource& resources) {
  for (const auto& [resource, settings] : resources) {
    const std::string_view name = resource.name();
    if (resource.IsHugePages() && !name.ends_with("Ki") && !name.ends_with("Mi") &&
        !name.ends_with("Gi")) {
      return Invalid(
          fmt::format("{} is no size of huge pages; write hugepages-2Mi or hugepages-1Gi", name));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckWebhookPort(Json values) {
  // The chart's defaults, and the ports of the extender's and the scheduler's status servers.
  const std::int64_t port = values["webhook"]["port"].Integer().value_or(9473);
  const std::int64_t taken[] = {values["extender"]["port"].Integer().value_or(8888), 9471, 10259};
  if (values["webhook"]["enabled"].Bool() == false || std::ranges::count(taken, port) == 0)
    return absl::OkStatus();
  return Invalid(
      fmt::format("webhook.port: another server in the same pod has {}; choose another", port));
}

absl::Status CheckSchedulerFlags(Json values) {
  if (values["scheduler"]["enabled"].Bool() == false) return absl::OkStatus();
  for (const Json argument : values["scheduler"]["extraArgs"]) {
    const std::string_view flag = argument.Text().substr(0, argument.Text().find('='));
    if (flag != "--config" && flag != "--secure-port") continue;
    return Invalid(
        fmt::format("scheduler.extraArgs: {} would replace a setting that Berth depends on", flag));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Config> ParseChartValues(const std::string& text) {
  // Its errors say more than the schema's, so they come first.
  BERTH_ASSIGN_OR_RETURN(Config config, ParseConfig(text));
  BERTH_ASSIGN_OR_RETURN(const JsonDocument schema,
                         JsonDocument::Parse(std::string(kValuesSchema)));
  BERTH_ASSIGN_OR_RETURN(const std::vector<JsonDocument> documents, ParseDocuments(text));
  for (const JsonDocument& values : documents) {
    BERTH_RETURN_IF_ERROR(CheckAgainstSchema(values.root(), schema.root()));
    BERTH_RETURN_IF_ERROR(CheckWebhookPort(values.root()));
    BERTH_RETURN_IF_ERROR(CheckSchedulerFlags(values.root()));
  }
  for (std::size_t at = 0; at < config.profiles.size(); ++at) {
    const Profile& profile = config.profiles[at];
    const std::string path = fmt::format("profiles[{}]", at);
    BERTH_RETURN_IF_ERROR(Within(path + ".resources", CheckPageSizes(profile.resources)));
    for (std::size_t disk = 0; disk < profile.disks.size(); ++disk) {
      BERTH_RETURN_IF_ERROR(Within(fmt::format("{}.disks[{}].path", path, disk),
                                   CheckMountable(profile.disks[disk])));
    }
  }
  return config;
}

absl::StatusOr<Config> LoadChartValues(const std::string& path) {
  if (path.empty()) return Config{};
  BERTH_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxConfigBytes));
  return Within(path, ParseChartValues(text));
}

}  // namespace berth::kube
