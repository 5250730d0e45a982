// A report to and from its NodeBerth object.
#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>

#include "core/model/report.h"
#include "support/json.h"

namespace berth::kube {

inline constexpr std::string_view kNodeBerthsPath = "/apis/berth.dev/v1alpha1/nodeberths";

using WallTime = std::chrono::system_clock::time_point;

struct NodeBerth {
  std::string name;
  std::string node_uid;  // Of the Node that owns it, if any.
  std::string resource_version;
  std::optional<WallTime> observed_at;  // By the node's clock.
  std::optional<WallTime> written_at;   // By the API server's clock; decoded only.
  std::optional<Report> report;         // None until the status is first written.
};

// Unknown fields are ignored, so that a newer plugin can report to an older extender. An error
// names the field.
absl::StatusOr<NodeBerth> DecodeNodeBerth(Json object);
std::string EncodeNodeBerth(const NodeBerth& berth);
// The keys of the status, its pools and their resources that decoding ignores.
std::set<std::string> UnknownReportKeys(Json object);

// The types of the conditions that someone should mend. That cgroup v1 limits only direct I/O is on
// the report too, but is no fault of the node.
inline constexpr const char* kDirectIoOnly = "DirectIoOnly";
std::vector<std::string> Problems(const Report& report);

// RFC 3339, to the second.
std::string FormatTime(WallTime time);
std::optional<WallTime> ParseTime(std::string_view text);

}  // namespace berth::kube
