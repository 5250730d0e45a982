// kubectl-berth: the command line.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <iostream>

#include "cli/calibrate/command.h"
#include "cli/explain/command.h"
#include "cli/plan/command.h"
#include "cli/shared/table.h"
#include "cli/top/command.h"
#include "support/version.h"

namespace berth::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

constexpr const char* kExamples = R"(Examples:
  kubectl berth top                        room in each node, NUMA node and disk
  kubectl berth top pods                   what each pod has reserved and uses
  kubectl berth explain db-0 -n shop       why this pod waits, or where it is
  kubectl berth plan --live -f job.yaml    where these pods would go
  kubectl berth calibrate worker-3 /mnt/a  what this disk can do

Exit status: 0 with an answer, 1 if kubectl failed, 2 on bad input.)";

constexpr const char* kPlanExamples = R"(Examples:
  kubectl berth plan -f nodes.yaml -f pods.yaml
  kubectl berth plan --live -f statefulset.yaml --strategy pack
  kubectl berth plan --live -f database.yaml --preempt
  kubectl get nodes,nodeberths,pods -A -o json | kubectl berth plan -f - -f job.yaml -o json)";

constexpr const char* kTopExamples = R"(Examples:
  kubectl berth top
  kubectl berth top worker-3 -o wide
  kubectl berth top -l pool=data --sort-by cpu
  kubectl berth top pods -n shop
  kubectl berth top pods --node worker-3 --disk /mnt/disks/a)";

constexpr const char* kCalibrateExamples = R"(Examples:
  kubectl berth calibrate worker-3 /mnt/disks/a
  kubectl berth calibrate worker-3 /mnt/disks/a --size 4Gi --seconds 60)";

constexpr const char* kExplainExamples = R"(Examples:
  kubectl berth explain db-0 -n shop
  kubectl berth explain draft --live -f draft.yaml)";

void PassOnToKubectl(CLI::App* command, const std::string& names, const std::string& help,
                     CommonOptions& options) {
  const std::string flag = names.substr(names.find("--"));
  const auto keep = [&options, flag](const std::string& value) {
    options.kubectl_flags.push_back(flag + "=" + value);
    if (flag == "--namespace") options.ns = value;
  };
  command->add_option_function<std::string>(names, keep, help)->group("Options for kubectl");
}

void AddConnectionOptions(CLI::App* command, CommonOptions& options) {
  PassOnToKubectl(command, "--context", "The kubeconfig context", options);
  PassOnToKubectl(command, "--kubeconfig", "The kubeconfig file", options);
  PassOnToKubectl(command, "--as", "The user to impersonate", options);
  PassOnToKubectl(command, "--request-timeout", "How long to wait for each request, such as 30s",
                  options);
}

CLI::App* AddCommand(CLI::App& app, const std::string& name, const std::string& summary,
                     const std::string& examples, CommonOptions& options) {
  CLI::App* command = app.add_subcommand(name, summary);
  command->footer(examples);
  command
      ->add_option("-f,--filename", options.files,
                   "YAML or JSON files, or folders; - is standard input")
      ->type_name("FILE")
      ->allow_extra_args(name == "plan");  // Elsewhere, the next word names a node or a pod.
  command->add_flag("--live", options.live, "Start from the cluster, and add the files to it");
  command
      ->add_option("--config", options.config, "Berth's Helm values, for resource types and policy")
      ->type_name("FILE");
  PassOnToKubectl(command, "-n,--namespace",
                  "The namespace of the pod, and of objects in files that name none", options);
  AddConnectionOptions(command, options);
  return command;
}

void AddChoice(CLI::App* command, const std::string& names, std::string& value,
               const std::string& help, const std::vector<std::string>& choices) {
  command->add_option(names, value, help)->check(CLI::IsMember(choices))->type_name("WORD");
}

constexpr const char* kPodOptions = "Options for top pods";

void AddPodOptions(CLI::App* top, TopOptions& options) {
  for (CLI::Option* option :
       {top->add_option("--node", options.node, "Only the pods on this node"),
        top->add_option("--disk", options.disk, "Only the pods that hold this disk, by path or id"),
        top->add_option("--numa", options.numa, "Only the pods that are pinned to this NUMA node"),
        top->add_flag("-A,--all-namespaces", options.all_namespaces,
                      "The default, unless -n is given"),
        top->add_option("--window", options.window, "How long to measure")
            ->capture_default_str()}) {
    option->group(kPodOptions);
  }
  top->callback([top, &options] {
    for (const CLI::Option* given : top->parse_order()) {
      if (given->get_group() == kPodOptions) options.pod_option = given->get_name();
    }
  });
}

CLI::App* AddCalibrate(CLI::App& app, CommonOptions& common, CalibrateOptions& options) {
  CLI::App* command =
      app.add_subcommand("calibrate", "Measure the bandwidth and IOPS of a node's disk");
  command->footer(kCalibrateExamples);
  command->add_option("node", options.node, "The node's name")->required();
  command->add_option("path", options.path, "A folder on the disk")->required();
  command->add_option("--size", options.size, "The size of the test file")->capture_default_str();
  command->add_option("--seconds", options.seconds, "How long to measure, in all")
      ->check(CLI::Range(1, 3600))
      ->capture_default_str();
  command->add_flag("--force", options.force, "Measure even if pods have reservations on the disk");
  AddConnectionOptions(command, common);
  return command;
}

// Last first, as CLI11 takes them, and with kubectl's -o=json written as -ojson.
std::vector<std::string> Arguments(int argc, char** argv) {
  std::vector<std::string> arguments;
  while (--argc > 0) {
    std::string& word = arguments.emplace_back(argv[argc]);
    if (word.size() > 3 && word[0] == '-' && word[2] == '=') word.erase(2, 1);
  }
  return arguments;
}

int Main(int argc, char** argv) {
  CommonOptions options;
  TopOptions top_options;
  ExplainOptions explain_options;
  PlanOptions plan_options;
  CalibrateOptions calibrate_options;
  CLI::App app("See and plan how Berth places pods on NUMA nodes and disks.", "kubectl berth");
  app.set_version_flag("--version", std::string("kubectl-berth ") + Version());
  app.footer(kExamples);

  CLI::App* top = AddCommand(
      app, "top", "Show the room in each node, NUMA node and disk, or what each pod uses",
      kTopExamples, options);
  top->add_option("nodes", top_options.words,
                  "Only these nodes. Or the word pods, and then any pods' names");
  top->add_option("-l,--selector", top_options.selector, "Only nodes, or pods, with these labels");
  AddChoice(top, "-o,--output", options.output, "Format", {"text", "wide", "json", "yaml"});
  AddChoice(top, "--sort-by", top_options.sort_by, "By name, or the fullest first",
            {"name", "cpu", "memory"});
  AddChoice(top, "--view", top_options.view, "A line for each node or pool; pools up to 8 nodes",
            {"nodes", "pools"});
  AddPodOptions(top, top_options);

  CLI::App* explain =
      AddCommand(app, "explain", "Say why a pod waits, or where it is", kExplainExamples, options);
  explain->add_option("pod", explain_options.pod, "The pod's name")->required();

  CLI::App* plan =
      AddCommand(app, "plan", "Say where pods would go; needs no cluster", kPlanExamples, options);
  AddChoice(plan, "--strategy", plan_options.strategy, "Overrides the configuration",
            {"spread", "pack"});
  plan->add_flag("--preempt", plan_options.preempt,
                 "Let pods preempt lower priorities, and name the victims");
  AddChoice(plan, "-o,--output", options.output, "Format", {"text", "json", "yaml"});

  const CLI::App* calibrate = AddCalibrate(app, options, calibrate_options);

  try {
    app.parse(Arguments(argc, argv));
    if (app.get_subcommands().size() != 1) {
      std::cerr << app.help();
      return kBadInput;
    }
    if (*plan && options.files.empty() && !options.live) throw CLI::RequiredError("-f or --live");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  options.live |= options.files.empty();
  top_options.terminal = isatty(STDOUT_FILENO) != 0;
  top_options.colour = top_options.terminal && std::getenv("NO_COLOR") == nullptr;

  Notes notes;
  const auto progress = [](const std::string& line) { std::cerr << Printable(line) << '\n'; };
  const auto output = *plan        ? RunPlan(options, plan_options, notes)
                      : *top       ? RunTop(options, top_options, notes)
                      : *calibrate ? RunCalibrate(options, calibrate_options, progress, notes)
                                   : RunExplain(options, explain_options, notes);
  for (const std::string& note : notes) std::cerr << "note: " << Printable(note) << '\n';
  if (!output.ok()) {
    std::cerr << "error: " << Printable(Message(output.status())) << '\n';
    return absl::IsUnavailable(output.status()) ? kFailed : kBadInput;
  }
  if (std::cout << *output << std::flush) return 0;
  std::cerr << "error: could not write to standard output\n";
  return kFailed;
}

}  // namespace
}  // namespace berth::cli

int main(int argc, char** argv) {
  try {
    return berth::cli::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return berth::cli::kFailed;
  }
}
