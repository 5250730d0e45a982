// Kubernetes objects, and what placement and the three commands make of any that decode.
#include <random>

#include "cli/explain/explain.h"
#include "cli/plan/plan.h"
#include "cli/top/top.h"
#include "tests/fuzz/fuzz.h"

namespace berth::cli {
namespace {

// More replicas than this only take time.
constexpr std::size_t kMostPods = 32;

void CheckReportsReadBack(const Inventory::Contents& contents) {
  for (const auto& [name, berth] : contents.reports) {
    const auto document = JsonDocument::Parse(kube::EncodeNodeBerth(berth));
    Require(document.ok(), "a report is written as JSON");
    const auto again = kube::DecodeNodeBerth(document->root());
    Require(again.ok() && again->report == berth.report, "a written report reads back");
  }
}

void CheckFitsHaveRoom(const ClusterSnapshot& cluster, const Demand& demand) {
  for (const NodeInfo& info : cluster.nodes) {
    if (!std::holds_alternative<Score>(cluster.FilterByRoom(info.node, info.object.facts, demand)))
      continue;
    const Verdict verdict = Place(info.node, demand, cluster.policy, cluster.volumes);
    const Fit* fit = std::get_if<Fit>(&verdict);
    Require(fit != nullptr, "a pod that has a score has a placement");
    Require(fit->score >= 0 && fit->score <= 1, "a score is from 0 to 1");
    // A claim that is yet to be provisioned has no disk, and the node then places the pod itself.
    Require(!demand.claims.empty() || Allows(info.node, demand, fit->placement),
            "the node accepts what the extender proposes");
  }
}

}  // namespace

void Exercise(const std::string& input) {
  Inventory inventory;
  if (!inventory.AddText(input).ok()) return;
  Notes notes;
  auto contents = std::move(inventory).Finish(notes);
  if (!contents.ok() || contents->pods.size() > kMostPods) return;
  CheckReportsReadBack(*contents);

  const Config config{
      .policy = {.strategy = input.size() % 2 ? Strategy::kPack : Strategy::kSpread}};
  ClusterSnapshot cluster = BuildSnapshot(*std::move(contents), config, std::nullopt, notes);
  for (std::size_t i = 0; i < cluster.pods.size(); ++i) {
    CheckFitsHaveRoom(cluster, cluster.pods[i].pod.demand);
    Require(!Explain(cluster, i).empty(), "every pod can be explained");
  }
  const std::vector<NodeView> views = ViewNodes(cluster, {}).value();
  Require(JsonDocument::Parse(TopAsJson(views)).ok(), "top writes JSON");
  Require(!PoolsAsText(views, {}).empty() && !NodesAsText(views, {}).empty(), "top writes text");
  const std::vector<Planned> plan = Plan(cluster, notes, /*preempt=*/input.size() % 3 == 0);
  Require(JsonDocument::Parse(PlanAsJson(plan)).ok(), "plan writes JSON");
  Require(!PlanAsText(plan).empty(), "plan writes text");
}

}  // namespace berth::cli

void berth::Fuzz(const std::string& input) { cli::Exercise(input); }

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

// Changed bytes seldom leave JSON well formed, so most changes swap one plain value for another.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  constexpr std::string_view kValues[] = {
      "0",    "1",     "2",  "3",  "7",     "1024",  "0.001",   "-1",     "null",
      "true", "false", "[]", "{}", "\"a\"", "\"b\"", "\"7Ei\"", "\"1G\"", "9223372036854775807"};
  std::minstd_rand random(seed);
  std::string text(data, data + size);
  const std::size_t before = text.find_first_of(":[", random() % (size + 1));
  const std::size_t end = text.find_first_of(",]}[{", before + 1);
  if (random() % 4 == 0 || before == std::string::npos || end == std::string::npos ||
      text[end] == '{' || text[end] == '[') {
    return LLVMFuzzerMutate(data, size, most);
  }
  text.replace(before + 1, end - before - 1, kValues[random() % std::size(kValues)]);
  return text.copy(reinterpret_cast<char*>(data), most);
}
