#include "cli/input/kinds.h"

#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/text.h"

namespace berth::cli {
namespace {

struct KnownKind {
  enum class Role { kOfCluster, kOfNamespace, kWorkload };
  std::string_view name;
  std::string_view group;
  Role role = Role::kOfNamespace;
};

constexpr KnownKind kKnownKinds[] = {
    {"Pod", ""},
    {"Node", "", KnownKind::Role::kOfCluster},
    {"NodeBerth", "berth.dev", KnownKind::Role::kOfCluster},
    {"Namespace", "", KnownKind::Role::kOfCluster},
    {"PersistentVolume", "", KnownKind::Role::kOfCluster},
    {"PriorityClass", "scheduling.k8s.io", KnownKind::Role::kOfCluster},
    {"PersistentVolumeClaim", ""},
    {"PodDisruptionBudget", "policy"},
    {"ResourceQuota", ""},
    {"CronJob", "batch", KnownKind::Role::kWorkload},
    {"DaemonSet", "apps", KnownKind::Role::kWorkload},
    {"Deployment", "apps", KnownKind::Role::kWorkload},
    {"Job", "batch", KnownKind::Role::kWorkload},
    {"ReplicaSet", "apps", KnownKind::Role::kWorkload},
    {"ReplicationController", "", KnownKind::Role::kWorkload},
    {"StatefulSet", "apps", KnownKind::Role::kWorkload}};

bool IsInGroup(const ObjectType& type, std::string_view group) {
  const std::size_t slash = type.api_version.find('/');
  if (slash == std::string_view::npos) return type.api_version.empty() || group.empty();
  return type.api_version.substr(0, slash) == group;
}

const KnownKind* FindKind(const ObjectType& type) {
  for (const KnownKind& known : kKnownKinds) {
    if (known.name == type.kind && IsInGroup(type, known.group)) return &known;
  }
  return nullptr;
}

}  // namespace

bool ObjectType::IsRead() const { return FindKind(*this) != nullptr; }

bool ObjectType::IsClusterScoped() const {
  return FindKind(*this)->role == KnownKind::Role::kOfCluster;
}

bool ObjectType::IsWorkload() const { return FindKind(*this)->role == KnownKind::Role::kWorkload; }

absl::StatusOr<std::string> ObjectType::NameAsForeign() const {
  std::string name(kind);
  const auto is_misspelt = [&](const KnownKind& known) {
    return absl::EqualsIgnoreCase(name, std::string(known.name)) && IsInGroup(*this, known.group);
  };
  if (is_misspelt({"List", ""})) return Invalid(fmt::format("kind {} is spelt List", Quoted(kind)));
  for (const KnownKind& known : kKnownKinds) {
    if (kind == known.name) return fmt::format("{} ({})", kind, api_version);
    if (is_misspelt(known))
      return Invalid(fmt::format("kind {} is spelt {}", Quoted(kind), known.name));
  }
  // A custom resource may have a hyphen in its kind.
  const auto is_allowed = [&](char c) {
    return absl::ascii_isalnum(c) || (c == '-' && !IsInGroup(*this, ""));
  };
  if (std::all_of(name.begin(), name.end(), is_allowed)) return name;
  return Invalid(fmt::format("kind {} has more than letters and digits", Quoted(kind)));
}

}  // namespace berth::cli
