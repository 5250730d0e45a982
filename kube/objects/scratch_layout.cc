#include "kube/objects/scratch_layout.h"

#include <fmt/core.h>

#include <filesystem>

#include "core/text.h"

namespace berth::kube {
namespace {

constexpr std::size_t kLongestMountPath = 1024;
constexpr std::size_t kMostMountsOfContainer = 1024;

absl::StatusOr<std::vector<std::string>> DecodeScratchPaths(Json annotation, std::size_t disks) {
  std::vector<std::string> paths;
  const std::vector<std::string_view> listed = Split(annotation.Text(), ",");
  if (listed.empty()) return paths;
  if (listed.size() != disks) {
    return Invalid(fmt::format(
        "it has {} path(s), and the pod asks for berth.dev/disk: {}; give one path for each disk",
        listed.size(), disks));
  }
  for (const std::string_view text : listed) {
    BERTH_ASSIGN_OR_RETURN(std::string path, CleanMountPath(text));
    if (std::ranges::count(paths, path) != 0) return Invalid(Quoted(path) + " is named twice");
    paths.push_back(std::move(path));
  }
  return paths;
}

absl::StatusOr<ScratchMounts> DecodeContainerMounts(Json list, std::size_t disks) {
  if (!list.IsArray() || list.size() > kMostMountsOfContainer)
    return Invalid(fmt::format("must be a list of at most {} mounts", kMostMountsOfContainer));
  ScratchMounts mounts;
  for (const Json item : list) {
    const std::int64_t disk = item["disk"].Integer().value_or(-1);
    if (disk < 0 || disk >= static_cast<std::int64_t>(disks))
      return Invalid(fmt::format("the pod has no disk {}", Quoted(item["disk"].Text())));
    BERTH_ASSIGN_OR_RETURN(std::string path, CleanMountPath(item["path"].Text()));
    mounts.push_back({static_cast<int>(disk), std::move(path), item["readOnly"].Bool() == true});
  }
  return mounts;
}

absl::StatusOr<std::map<std::string, ScratchMounts>> DecodeScratchMounts(Json annotation,
                                                                         std::size_t disks) {
  std::map<std::string, ScratchMounts> mounts;
  if (annotation.IsNull()) return mounts;
  BERTH_ASSIGN_OR_RETURN(const JsonDocument document, JsonDocument::Parse(annotation.String()));
  if (!document.root().IsObject()) return Invalid("must map containers to their mounts");
  BERTH_RETURN_IF_ERROR(
      document.root().TryEachMember([&](std::string_view name, Json list) -> absl::Status {
        BERTH_ASSIGN_OR_RETURN(mounts[std::string(name)],
                               Within(Quoted(name), DecodeContainerMounts(list, disks)));
        return absl::OkStatus();
      }));
  return mounts;
}

}  // namespace

absl::StatusOr<std::string> CleanMountPath(std::string_view path) {
  const auto refuse = [&](std::string_view why) {
    return Invalid(fmt::format("{} {}", Quoted(path), why));
  };
  if (!path.starts_with('/')) return refuse("is not an absolute path");
  if (path.size() > kLongestMountPath)
    return refuse(fmt::format("is longer than the limit of {} bytes", kLongestMountPath));
  if (!IsUtf8(path) || std::ranges::any_of(path, [](unsigned char c) { return c < ' '; }))
    return refuse("has a control character, or is not UTF-8");
  const std::string clean = std::filesystem::path(path).lexically_normal();
  const std::string_view trimmed = WithoutEndingSlashes(clean);
  if (trimmed == "/") return refuse("is the container's root");
  return std::string(trimmed);
}

std::set<std::string_view> ProjectedVolumes(Json volumes) {
  std::set<std::string_view> names;
  for (const Json volume : volumes) {
    for (const char* type : {"configMap", "secret", "projected", "downwardAPI"}) {
      if (!volume[type].IsNull()) names.insert(volume["name"].Text());
    }
  }
  return names;
}

std::string ScratchLayout::PathOf(int disk) const {
  return disk < std::ssize(paths) ? paths[disk] : fmt::format("/berth/disk{}", disk);
}

ScratchMounts ScratchLayout::MountsOf(const Holder& holder) const {
  if (const auto found = mounts.find(holder.name); found != mounts.end()) return found->second;
  ScratchMounts usual;
  usual.reserve(holder.disks);
  for (int disk = 0; disk < holder.disks; ++disk) usual.push_back({disk, PathOf(disk)});
  return usual;
}

std::string ScratchLayout::FindCollision(const Holder& holder, Json container,
                                         const std::set<std::string_view>& projected) const {
  if (container["volumeMounts"].size() == 0) return {};
  std::set<std::string, std::less<>> folders;
  for (ScratchMount& mount : MountsOf(holder)) folders.insert(std::move(mount.path));
  // A mount inside a volume that the webhook has replaced was there before, by the author's wish.
  const bool replaces_volumes = mounts.contains(holder.name);
  for (const Json mount : container["volumeMounts"]) {
    const std::string path = CleanMountPath(mount["mountPath"].Text()).value_or("");
    if (folders.contains(path)) return mount["mountPath"].String();
    for (std::string_view above = path; !above.empty() && !replaces_volumes;) {
      above = above.substr(0, above.rfind('/'));
      if (folders.contains(above) && !projected.contains(mount["name"].Text()))
        return mount["mountPath"].String();
    }
  }
  return {};
}

absl::StatusOr<ScratchLayout> DecodeScratchLayout(Json annotations, std::size_t disks) {
  ScratchLayout layout;
  BERTH_ASSIGN_OR_RETURN(layout.paths,
                         Within(kScratchPathsAnnotation,
                                DecodeScratchPaths(annotations[kScratchPathsAnnotation], disks)));
  BERTH_ASSIGN_OR_RETURN(layout.mounts,
                         Within(kScratchMountsAnnotation,
                                DecodeScratchMounts(annotations[kScratchMountsAnnotation], disks)));
  return layout;
}

std::string EncodeScratchMounts(const std::map<std::string, ScratchMounts>& mounts) {
  JsonWriter out;
  out.BeginObject();
  for (const auto& [container, list] : mounts) {
    out.Key(container).BeginArray();
    for (const ScratchMount& mount : list) {
      out.BeginObject().Key("disk").Int(mount.disk).Field("path", mount.path);
      if (mount.read_only) out.Key("readOnly").Bool(true);
      out.EndObject();
    }
    out.EndArray();
  }
  return out.EndObject().Take();
}

}  // namespace berth::kube
