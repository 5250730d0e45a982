#include "extender/verbs/replies.h"

#include <algorithm>

namespace berth::extender {
namespace {

constexpr std::size_t kFewRefusals = 50;

void WriteRefusals(JsonWriter& json, const NodesRequest& request, const Filtered& filtered) {
  std::vector<std::pair<Refusal, std::string>> texts;
  for (const Filtered::Refused& refused : filtered.refused) {
    if (!filtered.sample_reason.empty()) {
      json.Field(request.names[refused.at], filtered.sample_reason);
      continue;
    }
    auto text = std::find_if(texts.begin(), texts.end(),
                             [&](const auto& known) { return known.first == refused.refusal; });
    if (text == texts.end()) {
      text = texts.emplace(text, refused.refusal, Describe(refused.refusal, request.pod.demand));
    }
    json.Field(request.names[refused.at], text->second);
  }
}

void WriteOthers(JsonWriter& json, const Filtered& filtered, bool victims_may_help) {
  for (const Filtered::Others& others : filtered.others) {
    if (others.victims_may_help != victims_may_help) continue;
    for (const std::string& node : others.nodes) json.Field(node, others.reason);
  }
}

}  // namespace

std::string EncodeFiltered(const NodesRequest& request, const Filtered& filtered) {
  JsonWriter json;
  json.BeginObject();
  if (request.objects) {
    json.Key("Nodes").BeginObject().Key("items").BeginArray();
    for (const std::size_t at : filtered.passed) json.Raw((*request.objects)[at]);
    json.EndArray().EndObject();
  } else {
    json.Key("NodeNames").BeginArray();
    for (const std::size_t at : filtered.passed) json.String(request.names[at]);
    json.EndArray();
  }
  // Not FailedNodes: the scheduler would look for victims there, and cannot find any for a refusal
  // that is not its own.
  json.Key("FailedAndUnresolvableNodes").BeginObject();
  if (filtered.passed.empty() || filtered.refused.size() <= kFewRefusals) {
    WriteRefusals(json, request, filtered);
  }
  if (!filtered.others.empty()) {
    WriteOthers(json, filtered, /*victims_may_help=*/false);
    WriteOthers(json.EndObject().Key("FailedNodes").BeginObject(), filtered, true);
  }
  return json.EndObject().EndObject().Take();
}

std::string EncodeScores(const NodesRequest& request, std::span<const int> scores) {
  JsonWriter json;
  json.BeginArray();
  for (std::size_t at = 0; at < scores.size(); ++at) {
    json.BeginObject().Field("Host", request.names[at]).Key("Score").Int(scores[at]).EndObject();
  }
  return json.EndArray().Take();
}

std::string EncodeVictims(const std::optional<Victims>& chosen) {
  JsonWriter json;
  json.BeginObject().Key("NodeNameToMetaVictims").BeginObject();
  if (chosen) {
    const Victims& victims = *chosen;
    json.Key(victims.node).BeginObject().Key("Pods").BeginArray();
    for (const std::string& uid : victims.uids) json.BeginObject().Field("UID", uid).EndObject();
    json.EndArray().Key("NumPDBViolations").Int(victims.budget_violations).EndObject();
  }
  return json.EndObject().EndObject().Take();
}

std::string EncodeOutcome(const absl::Status& status) {
  return JsonWriter().BeginObject().Field("Error", Message(status)).EndObject().Take();
}

}  // namespace berth::extender
