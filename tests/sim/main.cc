// berth-sim: compares placement policies on the same seeded work.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <array>

#include "cli/shared/table.h"
#include "support/json.h"
#include "tests/sim/simulate.h"

namespace berth::sim {
namespace {

enum Contender { kNodeTotals, kFirstFit, kSpread, kPack, kBound };
constexpr const char* kNames[] = {"node_totals", "first_fit", "spread", "pack", "bound"};
using Tallies = std::array<Tally, std::size(kNames)>;

void Run(const Scenario& scenario, Tallies& tallies) {
  const std::vector<Server>& servers = scenario.servers;
  tallies[kNodeTotals].Add(Simulate(scenario, *MakeNodeTotals(servers)));
  tallies[kFirstFit].Add(Simulate(scenario, *MakeFirstFit(servers)));
  tallies[kSpread].Add(Simulate(scenario, *MakeBerth(servers, Strategy::kSpread)));
  tallies[kPack].Add(Simulate(scenario, *MakeBerth(servers, Strategy::kPack)));
  tallies[kBound].Add(SimulateBound(scenario));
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
          {"local_disks_percent", Ratio(tally.local_disk_slots, tally.disk_slots, 100)}};
}

std::string PackOverFirstFit(const Tallies& tallies) {
  return Ratio(Stranded(tallies, kPack), Stranded(tallies, kFirstFit), 1);
}

std::string AsJson(const Tallies& tallies) {
  JsonWriter out;
  out.BeginObject().Key("pods").Int(tallies[kBound].pods);
  out.Key("pack_stranded_over_first_fit").Raw(PackOverFirstFit(tallies));
  for (int contender = 0; contender < std::ssize(kNames); ++contender) {
    out.Key(kNames[contender]).BeginObject();
    for (const auto& [name, figure] : Figures(tallies, contender)) out.Key(name).Raw(figure);
    out.EndObject();
  }
  return out.EndObject().Take() + "\n";
}

std::string AsText(const Tallies& tallies) {
  cli::Table table("lrrrrrr");
  table.Add(
      {"POLICY", "CPU PLACED %", "STRANDED %", "REFUSED", "KILLED", "DISKS OVER", "LOCAL DISKS %"});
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
  Settings settings;
  std::uint64_t first_seed = 1000;
  int seeds = 10;
  bool json = false;
  CLI::App app("Compares placement policies on the same seeded work.", "berth-sim");
  app.option_defaults()->always_capture_default();
  app.add_option("--seed", first_seed, "The first seed; scoring was tuned on those below 1000");
  app.add_option("--seeds", seeds, "How many seeds")->check(CLI::Range(1, 1000));
  app.add_option("--nodes", settings.servers, "The cluster's size")->check(CLI::Range(1, 5000));
  app.add_option("--load", settings.load, "The CPU that arrives, over the usable CPU")
      ->check(CLI::Range(0.1, 3.0));
  app.add_flag("--json", json, "Print JSON");
  CLI11_PARSE(app, argc, argv);

  Tallies tallies;
  for (int i = 0; i < seeds; ++i) Run(MakeScenario(settings, first_seed + i), tallies);
  fmt::print("{}", json ? AsJson(tallies) : AsText(tallies));
  return 0;
}

}  // namespace
}  // namespace berth::sim

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only at a mistake in the lines above.
int main(int argc, char** argv) { return berth::sim::Main(argc, argv); }
