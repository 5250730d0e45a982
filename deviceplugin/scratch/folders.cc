#include "deviceplugin/scratch/folders.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>
#include <random>

#include "core/text.h"
#include "deviceplugin/host/sysfs.h"
#include "deviceplugin/scratch/tree.h"

namespace berth::plugin {
namespace {

constexpr std::string_view kOwned = "pod-";
constexpr std::string_view kAnonymous = "anon-";

// A link in its place, which another user of a shared disk could have left, is an error.
absl::Status MakeFolder(const std::string& path, mode_t mode) {
  const bool made = mkdir(path.c_str(), mode) == 0;
  if (!made && errno != EEXIST) return SystemError("make " + path);
  const Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!folder || (made && fchmod(folder.get(), mode) != 0)) return SystemError("make " + path);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> ScratchArea::MakeNamed(const std::string& name) const {
  std::error_code reported_below;
  std::filesystem::create_directories(std::filesystem::path(root_ + path_).parent_path(),
                                      reported_below);
  BERTH_RETURN_IF_ERROR(MakeFolder(root_ + path_, 0700));
  BERTH_RETURN_IF_ERROR(MakeFolder(At(name), 0700));
  BERTH_RETURN_IF_ERROR(MakeFolder(At(name) + "/data", 0777));
  return fmt::format("{}/{}/data", path_, name);
}

absl::StatusOr<std::string> ScratchArea::Make(const std::string& uid) const {
  // A mirror pod's comes from an annotation.
  if (uid.empty() || uid.find('/') != std::string::npos) return Invalid(Quoted(uid) + " is no UID");
  return MakeNamed(std::string(kOwned) + uid);
}

absl::StatusOr<std::string> ScratchArea::MakeAnonymous(const std::string& slot) const {
  std::random_device random;
  const std::string name = fmt::format("{}{:08x}{:08x}", kAnonymous, random(), random());
  BERTH_ASSIGN_OR_RETURN(std::string path, MakeNamed(name));
  BERTH_RETURN_IF_ERROR(ReplaceFile(At(name) + "/slot", slot));
  return path;
}

absl::Status ScratchArea::Probe() const {
  const std::string name = std::string(kOwned) + "probe";
  BERTH_RETURN_IF_ERROR(MakeNamed(name).status());
  return Remove({name}, {});
}

std::vector<ScratchFolder> ScratchArea::List() const {
  std::vector<ScratchFolder> folders;
  std::error_code absent;
  if (std::filesystem::is_symlink(root_ + path_, absent)) return folders;
  for (const std::string& name : Subfolders(root_ + path_)) {
    if (name.starts_with(kOwned)) {
      folders.push_back({name, name.substr(kOwned.size())});
    } else if (name.starts_with(kAnonymous)) {
      folders.push_back(
          {name, ReadAttribute(At(name) + "/owner"), ReadAttribute(At(name) + "/slot")});
    }
  }
  return folders;
}

absl::Status ScratchArea::SetOwner(const ScratchFolder& folder, const std::string& uid) const {
  return ReplaceFile(At(folder.name) + "/owner", uid);
}

Amount ScratchArea::Measure(const ScratchFolder& folder, const std::stop_token& stop) const {
  return MeasureTree(At(folder.name) + "/data", stop);
}

absl::Status ScratchArea::Remove(const ScratchFolder& folder, const std::stop_token& stop) const {
  // The data goes first, so that what is left after a crash still says whose it was.
  if (!folder.slot.empty()) BERTH_RETURN_IF_ERROR(RemoveTree(At(folder.name), "data", stop));
  return RemoveTree(root_ + path_, folder.name, stop);
}

}  // namespace berth::plugin
