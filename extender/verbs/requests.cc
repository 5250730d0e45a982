#include "extender/verbs/requests.h"

#include <fmt/core.h>
#include <strings.h>

#include "extender/verbs/json_scan.h"

namespace berth::extender {
namespace {

using Kind = ScannedValue::Kind;

// The longest name that Kubernetes gives an object.
constexpr std::size_t kMaxNameBytes = 253;

bool Is(std::string_view key, std::string_view name) {
  return key == name ||
         (key.size() == name.size() && strncasecmp(key.data(), name.data(), name.size()) == 0);
}

Json Member(Json object, std::string_view name) {
  Json found;
  object.ForEachMember([&](std::string_view key, Json value) {
    if (Is(key, name)) found = value;
  });
  return found;
}

absl::Status Expect(const ScannedValue& value, Kind kind, std::string_view what) {
  if (value.kind == kind) return absl::OkStatus();
  return Invalid(fmt::format("{} must be {}", what,
                             kind == Kind::kObject  ? "an object"
                             : kind == Kind::kArray ? "an array"
                                                    : "a string"));
}

// Go writes null for whatever is unset.
absl::Status ExpectOrNull(const ScannedValue& value, Kind kind, std::string_view what) {
  return value.kind == Kind::kNull ? absl::OkStatus() : Expect(value, kind, what);
}

absl::Status CheckName(std::string_view name, std::string_view what) {
  if (!name.empty() && name.size() <= kMaxNameBytes) return absl::OkStatus();
  return Invalid(fmt::format("{} must have 1 to {} characters", what, kMaxNameBytes));
}

absl::Status CheckCount(std::size_t nodes) {
  if (nodes < kMaxCandidates) return absl::OkStatus();
  return Invalid(fmt::format("there are more than {} nodes", kMaxCandidates));
}

absl::StatusOr<JsonDocument> ParseObject(const ScannedValue& value, std::string_view what) {
  BERTH_RETURN_IF_ERROR(Expect(value, Kind::kObject, what));
  if (value.text.size() > kMaxObjectBytes) {
    return Invalid(fmt::format("{} is longer than {} bytes", what, kMaxObjectBytes));
  }
  return JsonDocument::Parse(std::string(value.text));
}

// Reads the envelope's Pod, and shows `visit` what lies under its other keys.
absl::Status ScanPodRequest(const std::string& body, kube::Pod& pod, kube::SchedulingNeeds& needs,
                            absl::FunctionRef<absl::Status(const ScannedValue&)> visit) {
  bool has_pod = false;
  BERTH_RETURN_IF_ERROR(ScanJson(body, [&](const ScannedValue& value) -> absl::Status {
    if (value.path.empty()) return Expect(value, Kind::kObject, "the request");
    if (value.path.size() > 1 || !Is(value.path[0], "Pod")) return visit(value);
    BERTH_ASSIGN_OR_RETURN(const JsonDocument object, ParseObject(value, "Pod"));
    pod = kube::DecodePod(object.root());
    needs = kube::DecodeSchedulingNeeds(object.root());
    has_pod = true;
    return absl::OkStatus();
  }));
  return has_pod ? absl::OkStatus() : Invalid("the request has no Pod");
}

class NodesDecoder {
 public:
  NodesDecoder(NodesRequest& request, std::size_t body_size) : request_(request) {
    // No more than this is ever appended, so the views stay valid.
    request_.name_storage = std::make_unique<std::string>();
    request_.name_storage->reserve(body_size);
  }

  absl::Status Visit(const ScannedValue& value) {
    const std::size_t depth = value.path.size();
    if (Is(value.path[0], "NodeNames")) {
      if (depth == 1) {
        has_names_ |= value.kind == Kind::kArray;
        return ExpectOrNull(value, Kind::kArray, "NodeNames");
      }
      if (value.kind != Kind::kString) return Expect(value, Kind::kString, "each of NodeNames");
      return AddName(value.text);
    }
    if (!Is(value.path[0], "Nodes")) return absl::OkStatus();
    if (depth == 1) {
      if (value.kind == Kind::kObject && !request_.objects) request_.objects.emplace();
      return ExpectOrNull(value, Kind::kObject, "Nodes");
    }
    if (!Is(value.path[1], "items")) return absl::OkStatus();
    if (depth == 2) return ExpectOrNull(value, Kind::kArray, "Nodes.items");
    BERTH_ASSIGN_OR_RETURN(const JsonDocument node, ParseObject(value, "each of Nodes.items"));
    if (!request_.objects) request_.objects.emplace();
    request_.objects->push_back(value.text);
    return AddName(node.root()["metadata"]["name"].Text());
  }

  absl::Status Finish() {
    if (!has_names_ && !request_.objects) return Invalid("the request has no NodeNames or Nodes");
    if (!has_names_ || !request_.objects) return absl::OkStatus();
    if (!request_.objects->empty()) return Invalid("the request has both NodeNames and Nodes");
    request_.objects.reset();
    return absl::OkStatus();
  }

 private:
  absl::Status AddName(std::string_view name) {
    BERTH_RETURN_IF_ERROR(CheckName(name, "a node's name"));
    BERTH_RETURN_IF_ERROR(CheckCount(request_.names.size()));
    std::string& storage = request_.name_storage->append(name);
    request_.names.push_back(std::string_view(storage).substr(storage.size() - name.size()));
    return absl::OkStatus();
  }

  NodesRequest& request_;
  bool has_names_ = false;
};

absl::StatusOr<Victims> DecodeVictims(const ScannedValue& value) {
  BERTH_ASSIGN_OR_RETURN(const JsonDocument object, ParseObject(value, "a node's victims"));
  Victims victims{
      .node = value.path[1],
      .budget_violations = Member(object.root(), "NumPDBViolations").Integer().value_or(0)};
  for (const Json pod : Member(object.root(), "Pods")) {
    const Json uid = pod["metadata"].IsObject() ? pod["metadata"]["uid"] : Member(pod, "UID");
    BERTH_RETURN_IF_ERROR(CheckName(uid.Text(), "a victim's UID"));
    victims.uids.push_back(uid.String());
  }
  return victims;
}

}  // namespace

absl::StatusOr<NodesRequest> DecodeNodesRequest(const std::string& body) {
  NodesRequest request;
  NodesDecoder decoder(request, body.size());
  BERTH_RETURN_IF_ERROR(
      ScanPodRequest(body, request.pod, request.needs,
                     [&](const ScannedValue& value) { return decoder.Visit(value); }));
  BERTH_RETURN_IF_ERROR(decoder.Finish());
  return request;
}

absl::StatusOr<BindRequest> DecodeBindRequest(const std::string& body) {
  BindRequest request;
  const std::pair<std::string_view, std::string*> fields[] = {{"PodNamespace", &request.ns},
                                                              {"PodName", &request.name},
                                                              {"PodUID", &request.uid},
                                                              {"Node", &request.node}};
  BERTH_RETURN_IF_ERROR(ScanJson(body, [&](const ScannedValue& value) -> absl::Status {
    if (value.path.empty()) return Expect(value, Kind::kObject, "the request");
    for (const auto& [key, field] : fields) {
      if (value.path.size() > 1 || !Is(value.path[0], key)) continue;
      BERTH_RETURN_IF_ERROR(Expect(value, Kind::kString, key));
      *field = value.text;
    }
    return absl::OkStatus();
  }));
  for (const auto& [key, field] : fields) BERTH_RETURN_IF_ERROR(CheckName(*field, key));
  return request;
}

absl::StatusOr<PreemptRequest> DecodePreemptRequest(const std::string& body) {
  PreemptRequest request;
  const auto visit = [&](const ScannedValue& value) -> absl::Status {
    const std::string& key = value.path[0];
    if (value.path.size() > 2 ||
        !(Is(key, "NodeNameToVictims") || Is(key, "NodeNameToMetaVictims"))) {
      return absl::OkStatus();
    }
    if (value.path.size() == 1) return ExpectOrNull(value, Kind::kObject, key);
    BERTH_RETURN_IF_ERROR(CheckCount(request.proposals.size()));
    BERTH_ASSIGN_OR_RETURN(request.proposals.emplace_back(), DecodeVictims(value));
    return absl::OkStatus();
  };
  BERTH_RETURN_IF_ERROR(ScanPodRequest(body, request.pod, request.needs, visit));
  return request;
}

}  // namespace berth::extender
