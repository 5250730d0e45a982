// berth-sim: compares placement policies on the same seeded work.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <array>
#include <map>

#include "cli/shared/table.h"
#include "support/json.h"
#include "tests/sim/simulate.h"

namespace berth::sim {
namespace {

enum Contender { kNodeTotals, kFirstFit, kSpread, kPack, kBound };
constexpr const char* kNames[] = {"node_totals", "first_fit", "spread", "pack", "bound"};
using Tallies = std::array<Tally, std::size(kNames)>;

struct Runs {
  Settings settings;
  std::uint64_t first_seed = 1000;
  int seeds = 10;
  std::size_t sample = SchedulerSample::kDefaultSize;
};

void Run(const Scenario& scenario, std::size_t sample, Tallies& tallies) {
  const std::vector<Server>& servers = scenario.servers;
  tallies[kNodeTotals].Add(Simulate(scenario, *MakeNodeTotals(servers)));
  tallies[kFirstFit].Add(Simulate(scenario, *MakeFirstFit(servers)));
  tallies[kSpread].Add(Simulate(scenario, *MakeBerth(servers, Strategy::kSpread, sample)));
  tallies[kPack].Add(Simulate(scenario, *MakeBerth(servers, Strategy::kPack, sample)));
  tallies[kBound].Add(SimulateBound(scenario));
}

Tallies Run(const Runs& runs) {
  Tallies tallies;
  for (int i = 0; i < runs.seeds; ++i)
    Run(MakeScenario(runs.settings, runs.first_seed + i), runs.sample, tallies);
  return tallies;
}

// A JSON number, or "null".
std::string Ratio(double part, double whole, double scale) {
  return whole > 0 ? fmt::format("{:.2f}", scale * part / whole) : "null";
}

// The CPU that the bound places and a policy does not.
double Stranded(const Tallies& tallies, int contender) {
  return tallies[kBound].placed_cpu - tallies[contender].placed_cpu;
}

std::vector<std::pair<std::string, std::string>> Figures(const Tallies& tallies, int contender) {
  const Tally& tally = tallies[contender];
  return {{"cpu_placed_percent", Ratio(tally.placed_cpu, tally.usable_cpu, 100)},
          {"stranded_percent", Ratio(Stranded(tallies, contender), tally.usable_cpu, 100)},
          {"refused", std::to_string(tally.refused)},
          {"killed", std::to_string(tally.killed)},
          {"disks_oversubscribed", std::to_string(tally.disks_oversubscribed)},
          {"local_disks_percent", Ratio(tally.local_disk_slots, tally.disk_slots, 100)},
          {"nodes_over_80_percent", Ratio(tally.servers_crowded, tally.servers_seen, 100)}};
}

std::string PackOverFirstFit(const Tallies& tallies) {
  return Ratio(Stranded(tallies, kPack), Stranded(tallies, kFirstFit), 1);
}

void WriteMembers(const Tallies& tallies, JsonWriter& out) {
  out.Key("pods").Int(tallies[kBound].pods);
  out.Key("pack_stranded_over_first_fit").Raw(PackOverFirstFit(tallies));
  for (int contender = 0; contender < std::ssize(kNames); ++contender) {
    out.Key(kNames[contender]).BeginObject();
    for (const auto& [name, figure] : Figures(tallies, contender)) out.Key(name).Raw(figure);
    out.EndObject();
  }
}

// The other runs that the targets of docs/placement-quality.md are about.
struct TargetRun {
  const char* key;
  Settings settings;
};
constexpr TargetRun kTargetRuns[] = {
    {"varied_30", {.load = 0.3, .lifetimes = 4}},
    {"skewed_30", {.workload = Workload::kSkewed, .departures = false, .load = 0.3}},
    {"skewed_70", {.workload = Workload::kSkewed, .departures = false, .load = 0.7}},
    {"skewed_95", {.workload = Workload::kSkewed, .departures = false, .load = 0.95}},
    {"skewed_100", {.workload = Workload::kSkewed, .departures = false, .load = 1.0}},
};

void WriteTargets(Runs runs, const Tallies& main_run, JsonWriter& out) {
  const auto spread_over_first_fit = [](const Tallies& tallies) {
    return 100 * (Stranded(tallies, kSpread) - Stranded(tallies, kFirstFit)) /
           tallies[kBound].usable_cpu;
  };
  double most_stranded = spread_over_first_fit(main_run);
  double most_crowded = 0;
  for (const TargetRun& target : kTargetRuns) {
    runs.settings = target.settings;
    const Tallies tallies = Run(runs);
    WriteMembers(tallies, out.Key(target.key).BeginObject());
    out.EndObject();
    most_stranded = std::max(most_stranded, spread_over_first_fit(tallies));
    if (target.settings.load > 0.3) continue;
    const Tally& spread = tallies[kSpread];
    most_crowded = std::max(most_crowded, 100.0 * spread.servers_crowded / spread.servers_seen);
  }
  out.Key("spread_stranded_minus_first_fit").Raw(fmt::format("{:.2f}", most_stranded));
  out.Key("spread_nodes_over_80_percent").Raw(fmt::format("{:.2f}", most_crowded));
}

std::string AsJson(const Runs& runs, bool with_targets) {
  const Tallies tallies = Run(runs);
  JsonWriter out;
  WriteMembers(tallies, out.BeginObject());
  if (with_targets) WriteTargets(runs, tallies, out);
  return out.EndObject().Take() + "\n";
}

std::string AsText(const Tallies& tallies) {
  cli::Table table("lrrrrrrr");
  table.Add({"POLICY", "CPU PLACED %", "STRANDED %", "REFUSED", "KILLED", "DISKS OVER",
             "LOCAL DISKS %", "NODES OVER 80% FULL %"});
  for (int contender = 0; contender < std::ssize(kNames); ++contender) {
    std::vector<cli::Table::Cell> row = {kNames[contender]};
    for (const auto& [name, figure] : Figures(tallies, contender)) {
      row.emplace_back(figure == "null" ? "-" : figure);
    }
    table.Add(std::move(row));
  }
  return fmt::format("{}\nOf {} pods. pack strands {} times what first_fit does.\n", table.Render(),
                     tallies[kBound].pods, PackOverFirstFit(tallies));
}

int Main(int argc, char** argv) {
  const std::map<std::string, Workload> workloads = {{"varied", Workload::kVaried},
                                                     {"skewed", Workload::kSkewed},
                                                     {"hold-out", Workload::kHoldOut}};
  Runs runs;
  Settings& settings = runs.settings;
  std::string workload = "varied";
  std::string pods;
  bool json = false;
  CLI::App app("Compares placement policies on the same seeded work.", "berth-sim");
  app.option_defaults()->always_capture_default();
  app.add_option("--seed", runs.first_seed,
                 "The first seed; scoring was tuned on those below 1000");
  app.add_option("--seeds", runs.seeds, "How many seeds")->check(CLI::Range(1, 1000));
  app.add_option("--nodes", settings.servers, "The cluster's size")->check(CLI::Range(1, 5000));
  app.add_option("--load", settings.load, "The CPU that arrives, over the usable CPU")
      ->check(CLI::Range(0.1, 3.0));
  app.add_option("--workload", workload, "The nodes and pods")->check(CLI::IsMember(workloads));
  app.add_option("--pods", pods, "Whether pods stay or leave; by default only varied ones leave")
      ->check(CLI::IsMember({"stay", "leave"}));
  app.add_option("--sample", runs.sample,
                 "How many nodes the scheduler samples, or 0 to try every node");
  app.add_flag("--json", json,
               "Print JSON; without --nodes, --load, --workload and --pods, also for the other "
               "runs that have targets");
  CLI11_PARSE(app, argc, argv);

  settings.workload = workloads.at(workload);
  settings.departures = pods.empty() ? settings.workload == Workload::kVaried : pods == "leave";
  const bool with_targets =
      app.count("--nodes") + app.count("--load") + app.count("--workload") + app.count("--pods") ==
      0;
  fmt::print("{}", json ? AsJson(runs, with_targets) : AsText(Run(runs)));
  return 0;
}

}  // namespace
}  // namespace berth::sim

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only at a mistake in the lines above.
int main(int argc, char** argv) { return berth::sim::Main(argc, argv); }
