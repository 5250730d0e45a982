// Converts a node's report to and from JSON. It is stored as the status of a NodeBerth, a
// cluster-scoped object with the same name as the Node.
#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>

#include "core/model/report.h"
#include "support/json.h"

namespace berth::kube {

inline constexpr std::string_view kNodeBerthsPath = "/apis/berth.dev/v1alpha1/nodeberths";

inline constexpr std::string_view kHoldsAnnotation = "berth.dev/holds";

using WallTime = std::chrono::system_clock::time_point;

struct NodeBerth {
  std::string name;
  std::string node_uid;  // The UID of the Node that owns this object. Empty if it has no owner.
  std::string resource_version;
  std::optional<WallTime> observed_at;  // When the plugin made the report, by the node's clock.
  // When the status was last written, by the API server's clock. It is read from managedFields, and
  // is never encoded.
  std::optional<WallTime> written_at;
  // The annotation berth.dev/holds, which the extender writes and holds.h decodes. It is never
  // encoded.
  std::string holds;
  std::optional<Report> report;  // Absent until the plugin first writes the status.
};

// Unknown fields are ignored, so that an older extender can read the report of a newer plugin. An
// error names the field at fault.
absl::StatusOr<NodeBerth> DecodeNodeBerth(Json object);
std::string EncodeNodeBerth(const NodeBerth& berth);
// Returns the keys in the status that DecodeNodeBerth() ignores, so that `plan` can point out a
// misspelling in a hand-written file.
std::set<std::string> UnknownReportKeys(Json object);

// The reason of the condition which says that cgroup v1 can limit only direct I/O.
inline constexpr const char* kDirectIoOnly = "DirectIoOnly";
// The reason of the condition which says that the kubelet pins pods, and Berth does not.
inline constexpr const char* kStaticManager = "StaticManager";
// False for those two, which are no fault of the node.
bool NeedsMending(const Condition& condition);
// Returns the types of the conditions that an administrator should mend.
std::vector<std::string> Problems(const Report& report);

// Writes a time in RFC 3339, in UTC and to the second.
std::string FormatTime(WallTime time);
std::optional<WallTime> ParseTime(std::string_view text);

}  // namespace berth::kube
