// kubectl-berth: the command line.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <iostream>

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
  kubectl berth explain db-0 -n shop       why this pod waits, or where it is
  kubectl berth plan --live -f job.yaml    where these pods would go

Exit status: 0 with an answer, 1 if kubectl failed, 2 on bad input.)";

constexpr const char* kPlanExamples = R"(Examples:
  kubectl berth plan -f nodes.yaml -f pods.yaml
  kubectl berth plan --live -f statefulset.yaml --strategy pack
  kubectl berth plan --live -f database.yaml --preempt
  kubectl get nodes,nodeberths,pods -A -o json | kubectl berth plan -f - -f job.yaml -o json)";

constexpr const char* kTopExamples = R"(Examples:
  kubectl berth top
  kubectl berth top worker-3 -o wide
  kubectl berth top -l pool=data --sort-by cpu)";

constexpr const char* kExplainExamples = R"(Examples:
  kubectl berth explain db-0 -n shop
  kubectl berth explain draft --live -f draft.yaml)";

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
  const auto pass_on = [&](const std::string& names, const std::string& help) {
    const std::string flag = names.substr(names.find("--"));
    const auto keep = [&options, flag](const std::string& value) {
      options.kubectl_flags.push_back(flag + "=" + value);
      if (flag == "--namespace") options.ns = value;
    };
    command->add_option_function<std::string>(names, keep, help)->group("Options for kubectl");
  };
  pass_on("-n,--namespace", "The namespace of the pod, and of objects in files that name none");
  pass_on("--context", "The kubeconfig context");
  pass_on("--kubeconfig", "The kubeconfig file");
  pass_on("--as", "The user to impersonate");
  pass_on("--request-timeout", "How long to wait for each request, such as 30s");
  return command;
}

void AddChoice(CLI::App* command, const std::string& names, std::string& value,
               const std::string& help, const std::vector<std::string>& choices) {
  command->add_option(names, value, help)->check(CLI::IsMember(choices))->type_name("WORD");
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
  CLI::App app("See and plan how Berth places pods on NUMA nodes and disks.", "kubectl berth");
  app.set_version_flag("--version", std::string("kubectl-berth ") + Version());
  app.footer(kExamples);

  CLI::App* top = AddCommand(app, "top", "Show the room in each node, NUMA node and disk",
                             kTopExamples, options);
  top->add_option("node", top_options.nodes, "Only these nodes");
  top->add_option("-l,--selector", top_options.selector, "Only nodes with these labels");
  AddChoice(top, "-o,--output", options.output, "Format", {"text", "wide", "json", "yaml"});
  AddChoice(top, "--sort-by", top_options.sort_by, "By name, or the fullest first",
            {"name", "cpu", "memory"});
  AddChoice(top, "--view", top_options.view, "A line for each node or pool; pools up to 8 nodes",
            {"nodes", "pools"});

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
  const auto output = *plan  ? RunPlan(options, plan_options, notes)
                      : *top ? RunTop(options, top_options, notes)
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
