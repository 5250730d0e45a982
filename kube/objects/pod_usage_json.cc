#include "kube/objects/pod_usage_json.h"

namespace berth::kube {
namespace {

constexpr std::pair<const char*, std::optional<Amount> Usage::*> kMeasuredFigures[] = {
    {"used", &Usage::used}, {"throttledMs", &Usage::throttled_ms}, {"limit", &Usage::limit}};

void WriteUsage(const Usage& usage, JsonWriter& out) {
  out.BeginObject().Field("scope", ScopeName(usage.scope)).Field("pool", usage.pool);
  out.Field("resource", usage.resource.name()).Key("reserved").Int(usage.reserved);
  for (const auto& [key, member] : kMeasuredFigures) {
    if (const std::optional<Amount>& figure = usage.*member) out.Key(key).Int(*figure);
  }
  out.EndObject();
}

void ReadUsage(Json object, Usages& usages) {
  const std::optional<Resource> resource = Resource::NamedByPod(object["resource"].Text());
  for (const Scope scope : {Scope::kNode, Scope::kNuma, Scope::kDisk}) {
    if (!resource || ScopeName(scope) != object["scope"].Text()) continue;
    Usage& usage = UsageOf(usages, scope, object["pool"].String(), *resource);
    usage.reserved = std::max<Amount>(object["reserved"].Integer().value_or(0), 0);
    for (const auto& [key, member] : kMeasuredFigures) {
      if (const std::optional<Amount> figure = object[key].Integer(); figure >= 0)
        usage.*member = figure;
    }
  }
}

}  // namespace

std::string EncodeNodeUsage(const NodeUsage& node) {
  JsonWriter out;
  out.BeginObject().Key("atMs").Int(node.at_ms).Key("pods").BeginArray();
  for (const PodUsage& pod : node.pods) {
    out.BeginObject().Field("namespace", pod.ns).Field("name", pod.name).Field("uid", pod.uid);
    if (!pod.not_in_force.empty()) out.Field("notInForce", pod.not_in_force);
    out.Key("usages").BeginArray();
    for (const Usage& usage : pod.usages) WriteUsage(usage, out);
    out.EndArray().EndObject();
  }
  return out.EndArray().EndObject().Take();
}

absl::StatusOr<NodeUsage> DecodeNodeUsage(Json object) {
  NodeUsage node{.at_ms = object["atMs"].Integer().value_or(-1)};
  if (node.at_ms < 0 || !object["pods"].IsArray())
    return Invalid("it is not a list of pods' usage");
  for (const Json item : object["pods"]) {
    PodUsage& pod = node.pods.emplace_back(PodUsage{.ns = item["namespace"].String(),
                                                    .name = item["name"].String(),
                                                    .uid = item["uid"].String(),
                                                    .not_in_force = item["notInForce"].String()});
    for (const Json usage : item["usages"]) ReadUsage(usage, pod.usages);
  }
  return node;
}

}  // namespace berth::kube
