// Where a pod's containers see its scratch folders. The pod's author chooses that with annotations,
// so every path is checked before it can reach the container runtime.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/units/amount.h"
#include "support/json.h"

namespace berth::kube {

inline constexpr std::string_view kScratchPathsAnnotation = "berth.dev/scratch-paths";
inline constexpr std::string_view kScratchVolumesAnnotation = "berth.dev/scratch-volumes";
// The webhook records here where the containers had mounted the volumes that it has replaced, as in
// {"app":[{"disk":0,"path":"/spill"}],"backup":[{"disk":0,"path":"/in","readOnly":true}]}.
inline constexpr std::string_view kScratchMountsAnnotation = "berth.dev/scratch-mounts";

// The source of a mount that the plugin cannot provide. No folder can be made below /dev/null, so
// the runtime refuses to start the container, rather than start it with a disk missing.
inline constexpr const char* kImpossibleFolder = "/dev/null/berth-does-not-know-this-disk";

struct ScratchMount {
  int disk = 0;  // A position in Placement::disks.
  std::string path;
  bool read_only = false;
  bool operator==(const ScratchMount&) const = default;
};
using ScratchMounts = std::vector<ScratchMount>;

struct ScratchLayout {
  // A container that asks for berth.dev/disk.
  struct Holder {
    std::string name;
    int disks = 0;
    bool operator==(const Holder&) const = default;
  };
  // With init containers, in the order in which the kubelet allocates their devices.
  std::vector<Holder> holders;
  std::vector<std::string> paths;  // From berth.dev/scratch-paths. Empty for /berth/disk0 and on.
  std::map<std::string, ScratchMounts> mounts;  // From berth.dev/scratch-mounts, by container.

  // The path of a disk in a container that has no entry in `mounts`.
  std::string PathOf(int disk) const;
  ScratchMounts MountsOf(const Holder& holder) const;
  // Whether the pod has chosen any path, and so does not look for its folders in BERTH_DISKS.
  bool IsChosen() const { return !paths.empty() || !mounts.empty(); }
  // Returns the path of a mount of the container that would hide one of its scratch folders, or a
  // part of one, from its writes. `projected` is from ProjectedVolumes(). Empty if there is none.
  std::string FindCollision(const Holder& holder, Json container,
                            const std::set<std::string_view>& projected) const;

  bool operator==(const ScratchLayout&) const = default;
};

// The names of those of a pod's volumes that hold files from the API server, and take no writes.
std::set<std::string_view> ProjectedVolumes(Json volumes);

// Returns `path` without repeated and ending slashes, or why no folder can be mounted there.
absl::StatusOr<std::string> CleanMountPath(std::string_view path);

// Reads both annotations for a pod that has this many scratch disks. It leaves `holders` empty.
absl::StatusOr<ScratchLayout> DecodeScratchLayout(Json annotations, std::size_t disks);
std::string EncodeScratchMounts(const std::map<std::string, ScratchMounts>& mounts);

}  // namespace berth::kube
