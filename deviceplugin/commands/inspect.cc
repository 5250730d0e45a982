#include "deviceplugin/commands/inspect.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <filesystem>
#include <thread>

#include "absl/strings/str_split.h"
#include "core/text.h"
#include "core/units/quantity.h"
#include "deviceplugin/host/sysfs.h"
#include "deviceplugin/report/describe.h"
#include "deviceplugin/report/load_meter.h"
#include "kube/chart/values.h"
#include "kube/objects/node_berth.h"
#include "support/yaml.h"

namespace berth::plugin {
namespace {

// Paths, labels and the names of devices can hold characters that a terminal would obey. They are
// written as in JSON, so the result is still valid inside a string of JSON or YAML.
std::string EscapeControls(std::string_view text) {
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const auto next = static_cast<unsigned char>(at + 1 < text.size() ? text[at + 1] : 0);
    // UTF-8 writes the control characters from U+0080 to U+009F as 0xC2 and their number.
    if (byte == 0xC2 && next >= 0x80 && next <= 0x9F) {
      escaped += fmt::format("\\u{:04x}", next);
      ++at;
    } else if (byte < ' ' || byte == 0x7F) {
      escaped += fmt::format("\\u{:04x}", byte);
    } else {
      escaped += text[at];
    }
  }
  if (IsUtf8(escaped)) return escaped;
  std::string ascii;
  for (const unsigned char byte : escaped)
    ascii += byte < 0x80 ? std::string(1, static_cast<char>(byte)) : fmt::format("\\u{:04x}", byte);
  return ascii;
}

// For text whose line breaks are all its own.
std::string EscapeEachLine(std::string_view text) {
  std::string escaped;
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(std::string(text), '\n')))
    escaped += EscapeControls(line) + "\n";
  escaped.pop_back();
  return escaped;
}

// The daemon asks the kubelet; with no cluster, its state files say the same.
bool IsStatic(const HostPaths& host, const std::string& file) {
  const auto state = JsonDocument::Parse(ReadAttribute(host.At(host.kubelet + "/" + file)));
  const std::string_view policy = state.ok() ? state->root()["policyName"].Text() : "";
  return policy == "static" || policy == "Static";
}

std::string HostName() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

void AddRows(const Supplies& supplies, std::string& text) {
  for (const Supply& supply : supplies) {
    const Unit unit = supply.unit ? *supply.unit : TypeOf(supply.resource, {})->unit;
    const auto amount = [&](Amount value) { return FormatAmount(value, unit); };
    text += fmt::format("  {:<24} {:>11}{} {:>10} {:>10} {:>6} {:>11}\n", supply.resource.name(),
                        amount(supply.physical), supply.assumed ? "*" : " ",
                        supply.offered == kUnlimited ? "all" : amount(supply.offered),
                        amount(supply.external), "x" + FormatFactor(supply.overcommit),
                        amount(supply.Capacity()));
    if (supply.burst != Factor{}) {
      text += fmt::format("    limit = request x {}\n", FormatFactor(supply.burst));
    }
    if (supply.per_slot > 0) {
      text += fmt::format("    {} for each slot of a pod that asks for none\n",
                          amount(supply.per_slot));
    }
  }
}

std::string Heading(const Disk& disk) {
  std::vector<std::string> facts = {disk.path, disk.disk_class};
  if (!disk.device.empty()) facts.push_back(disk.device);
  if (!disk.numa_nodes.empty()) {
    facts.push_back("NUMA node " + FormatIdList({disk.numa_nodes.begin(), disk.numa_nodes.end()}));
  }
  if (disk.is_default) facts.emplace_back("default");
  if (!disk.scratch) facts.emplace_back("no scratch");
  if (!disk.healthy) facts.push_back(disk.reason);
  return fmt::format("disk {} ({})\n", EscapeControls(disk.id), EscapeControls(Join(facts, ", ")));
}

}  // namespace

std::string ExplainReport(const std::string& name, const Report& report) {
  std::string text = fmt::format("{:<26} {:>11}  {:>10} {:>10} {:>6} {:>11}\n", "", "DETECTED",
                                 "OFFERED", "OUTSIDE", "FACTOR", "ROOM");
  text +=
      fmt::format("node {} ({}{} mode)\n", EscapeControls(name),
                  report.profile.empty() ? "" : "profile " + EscapeControls(report.profile) + ", ",
                  ModeName(report.mode));
  AddRows(report.resources, text);
  for (const NumaNode& numa : report.numa_nodes) {
    text += fmt::format("NUMA node {} (CPUs {})\n", numa.id, numa.cpus);
    AddRows(numa.resources, text);
  }
  bool any_assumed = false;
  for (const Disk& disk : report.disks) {
    text += Heading(disk);
    AddRows(disk.resources, text);
    for (const Supply& supply : disk.resources) any_assumed |= supply.assumed;
  }
  text += "\nroom = min(offered, (detected - outside) x factor), before pods' requests\n";
  if (any_assumed) text += "* assumed for this kind of disk; `calibrate PATH` measures it\n";
  for (const Condition& condition : report.conditions) {
    text += fmt::format("! {} ({}): {}\n", condition.type, condition.reason,
                        EscapeControls(condition.message));
  }
  return text;
}

namespace {

absl::StatusOr<std::string> InspectMachine(const InspectOptions& options) {
  BERTH_ASSIGN_OR_RETURN(const Config config, kube::LoadChartValues(options.config));
  Labels labels;
  for (const std::string& label : options.labels) {
    const std::size_t equals = label.find('=');
    if (equals == std::string::npos)
      return Invalid("--label " + Quoted(label) + " is not KEY=VALUE");
    labels[label.substr(0, equals)] = label.substr(equals + 1);
  }
  HostPaths host = options.host;
  std::error_code error;
  if (!host.root.empty()) host.root = std::filesystem::canonical(host.root, error);
  if (error) return Invalid(fmt::format("--host-root {}: {}", options.host.root, error.message()));
  if (host.root == "/") host.root.clear();

  const Profile& profile = config.ProfileFor(labels);
  BERTH_ASSIGN_OR_RETURN(const Machine machine, Surveyor(host).Survey(profile, {}, {}, true));
  Report report = DescribeMachine(machine, profile, config.policy.types,
                                  {.cpu = IsStatic(host, "cpu_manager_state"),
                                   .memory = IsStatic(host, "memory_manager_state")});
  LoadMeter meter;
  meter.Sample(machine, report, {}, config.damping, std::chrono::steady_clock::now());
  std::this_thread::sleep_for(
      std::min<std::chrono::milliseconds>(config.sample_interval, std::chrono::seconds(1)));
  meter.Sample(machine, report, {}, config.damping, std::chrono::steady_clock::now());
  meter.Apply(report);
  // What pods take beyond their charges cannot be told without knowing the charges.
  const auto forget_pods = [](Supplies& supplies) {
    for (Supply& supply : supplies) supply.unreserved = 0;
  };
  for (NumaNode& numa : report.numa_nodes) forget_pods(numa.resources);
  for (Disk& disk : report.disks) forget_pods(disk.resources);

  const std::string name = options.node_name.empty() ? HostName() : options.node_name;
  if (options.output == "text") {
    const bool passed_over = !config.profiles.empty() && profile == Profile() && labels.empty();
    return ExplainReport(name, report) +
           (passed_over ? "These are the defaults; choose a profile with --label KEY=VALUE\n" : "");
  }
  const std::string json = kube::EncodeNodeBerth(
      {.name = name, .observed_at = std::chrono::system_clock::now(), .report = std::move(report)});
  return EscapeEachLine(options.output == "json" ? IndentJson(json) + "\n" : JsonToYaml(json));
}

}  // namespace

absl::StatusOr<std::string> Inspect(const InspectOptions& options) {
  absl::StatusOr<std::string> output = InspectMachine(options);
  if (output.ok()) return output;
  return absl::Status(output.status().code(), EscapeControls(Message(output.status())));
}

}  // namespace berth::plugin
