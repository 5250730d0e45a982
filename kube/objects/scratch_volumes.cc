#include "kube/objects/scratch_volumes.h"

#include <fmt/core.h>

#include "core/text.h"
#include "core/units/floors.h"
#include "core/units/quantity.h"
#include "kube/objects/pod.h"

namespace berth::kube {
namespace {

// Each may become an entry of berth.dev/scratch-mounts.
constexpr Amount kMostFoldersOfAllContainers = 4096;

struct ScratchVolume {
  std::string_view name;
  Amount size_limit = 0;  // 0 if it has none.
};

struct ScratchUser : SpecContainer {
  ScratchMounts mounts;        // Of the volumes that are being replaced.
  std::vector<int> positions;  // Where those stand in its volumeMounts.
  Amounts added;               // The resources that it is to ask for.

  Amount Limit(Resource resource) const {
    return ParseQuantity(object["resources"]["limits"][resource.name()].Text(), resource,
                         Rounding::kUp)
        .value_or(0);
  }
};

absl::StatusOr<ScratchVolume> FindEmptyDir(Json spec, std::string_view name) {
  for (const Json volume : spec["volumes"]) {
    if (volume["name"].Text() != name) continue;
    const Json empty_dir = volume["emptyDir"];
    if (!empty_dir.IsObject()) return Invalid("it is not an emptyDir");
    if (const std::string_view medium = empty_dir["medium"].Text(); !medium.empty())
      return Invalid(fmt::format("its medium is {}, and not a disk", Quoted(medium)));
    ScratchVolume found{name};
    if (empty_dir["sizeLimit"].IsNull()) return found;
    BERTH_ASSIGN_OR_RETURN(found.size_limit,
                           Within("sizeLimit", ParseQuantity(empty_dir["sizeLimit"].Text(),
                                                             kDiskSpace, Rounding::kUp)));
    return found;
  }
  return Invalid("the pod has no such volume");
}

absl::StatusOr<std::vector<ScratchVolume>> NamedVolumes(Json pod) {
  const std::vector<std::string_view> names =
      Split(pod["metadata"]["annotations"][kube::kScratchVolumesAnnotation].Text(), ",");
  if (names.size() > kMostScratchVolumes)
    return Invalid(fmt::format("it names more than the limit of {} volumes", kMostScratchVolumes));
  std::vector<ScratchVolume> volumes;
  for (const std::string_view name : names) {
    if (std::ranges::count(names, name) > 1) return Invalid(Quoted(name) + " is named twice");
    BERTH_ASSIGN_OR_RETURN(volumes.emplace_back(),
                           Within(Quoted(name), FindEmptyDir(pod["spec"], name)));
  }
  return volumes;
}

absl::Status FindMounts(const std::vector<ScratchVolume>& volumes, ScratchUser& container) {
  int position = -1;
  for (const Json mount : container.object["volumeMounts"]) {
    ++position;
    const auto volume = std::ranges::find(volumes, mount["name"].Text(), &ScratchVolume::name);
    if (volume == volumes.end()) continue;
    const std::string where = fmt::format("{} in container {}", Quoted(volume->name),
                                          Quoted(container.object["name"].Text()));
    // Only the kubelet can mount a subPath safely. The runtime would follow a link that another
    // container had put in its place, out of the folder and into the host.
    const std::string_view propagation = mount["mountPropagation"].Text();
    if (!mount["subPath"].Text().empty() || !mount["subPathExpr"].Text().empty() ||
        (!propagation.empty() && propagation != "None")) {
      return Invalid(where +
                     " has a subPath or a mountPropagation, which a scratch folder cannot have; "
                     "mount the whole volume, or leave it out of the annotation");
    }
    // The kubelet takes a relative path to be below the root.
    BERTH_ASSIGN_OR_RETURN(std::string path,
                           Within(where, CleanMountPath("/" + mount["mountPath"].String())));
    container.mounts.push_back({static_cast<int>(volume - volumes.begin()), std::move(path),
                                mount["readOnly"].Bool() == true});
    container.positions.push_back(position);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<ScratchUser>> ContainersOf(Json spec,
                                                      const std::vector<ScratchVolume>& volumes) {
  std::vector<ScratchUser> containers;
  for (SpecContainer& container : SpecContainers(spec)) {
    containers.push_back({std::move(container)});
    BERTH_RETURN_IF_ERROR(FindMounts(volumes, containers.back()));
  }
  return containers;
}

// Space is reserved in equal parts on a pod's disks, so each gets the largest sizeLimit. Returns 0
// if some volume has none, since a pod is evicted when its folders together outgrow its request.
Amount SpaceFor(const std::vector<ScratchVolume>& volumes, Amount disks,
                std::vector<std::string>& warnings) {
  const Amount largest = std::ranges::max(volumes, {}, &ScratchVolume::size_limit).size_limit;
  if (largest == 0) return 0;
  if (std::ranges::count(volumes, 0, &ScratchVolume::size_limit) == 0 &&
      disks == std::ssize(volumes))
    return SaturatingMultiply(std::max(largest, FloorOf(kDiskSpace)), disks);
  warnings.push_back(
      fmt::format("Berth reserves no scratch space, because only some of the pod's scratch folders "
                  "have a sizeLimit; give each one, or ask for {}",
                  kDiskSpace.name()));
  return 0;
}

void AddToPatch(const ScratchUser& container, PodChanges& changes) {
  // From the last, so that the positions of the others stay as they are.
  for (auto at = container.positions.rbegin(); at != container.positions.rend(); ++at)
    changes.patch.Remove(fmt::format("{}/volumeMounts/{}", container.pointer, *at));
  changes.Request(container, container.added);
}

// Without scratch folders, the pod's rates would have gone to its volumes' disks.
void WarnIfRatesLeaveVolumes(Json pod, std::vector<std::string>& warnings) {
  const Demand before = DecodePod(pod).demand;
  if (!before.claims_inferred || !before.HasDiskRate()) return;
  warnings.push_back(
      fmt::format("Berth reserves the pod's bandwidth and IOPS on its scratch disks. To have "
                  "them on the disks of its PersistentVolumes, name those in {}",
                  kVolumesAnnotation));
}

absl::Status Replace(Json pod, const std::vector<ScratchVolume>& volumes, PodChanges& changes) {
  BERTH_ASSIGN_OR_RETURN(std::vector<ScratchUser> containers, ContainersOf(pod["spec"], volumes));
  const auto mounts_some = [](const ScratchUser& each) { return !each.mounts.empty(); };
  const auto first_lasting = std::ranges::find(containers, true, &ScratchUser::lasts);
  if (std::ranges::none_of(containers, mounts_some) || first_lasting == containers.end())
    return absl::OkStatus();

  // Each container that mounts any of the volumes holds all the pod's disks. With fewer, the
  // kubelet could hand it any of an init container's slots, without asking the plugin.
  Amount disks = std::ssize(volumes);
  for (const ScratchUser& each : containers) disks = std::max(disks, each.Limit(kDisk));
  if (disks > static_cast<Amount>(kMaxPools))
    return Invalid(fmt::format("the pod asks for more than the limit of {} disks", kMaxPools));
  BERTH_ASSIGN_OR_RETURN(ScratchLayout layout,
                         DecodeScratchLayout(pod["metadata"]["annotations"], disks));
  if (!layout.paths.empty())
    return Invalid(fmt::format("a pod cannot have {} too; make those paths emptyDirs",
                               kScratchPathsAnnotation));
  if (std::ssize(containers) * disks > kMostFoldersOfAllContainers) {
    return Invalid(fmt::format("the pod's containers times its disks are more than the limit of {}",
                               kMostFoldersOfAllContainers));
  }
  WarnIfRatesLeaveVolumes(pod, changes.warnings);
  const auto hold_disks = [&](ScratchUser& container) {
    const auto [entry, is_new] = layout.mounts.try_emplace(container.object["name"].String());
    ScratchMounts& mounts = entry->second;
    // The disks that it has asked for by itself, and that no volume takes, stay where they were.
    for (int disk = static_cast<int>(volumes.size()); is_new && disk < container.Limit(kDisk);
         ++disk)
      mounts.push_back({disk, layout.PathOf(disk)});
    for (const ScratchMount& mount : container.mounts) {
      std::erase_if(mounts, [&](const ScratchMount& old) { return old.path == mount.path; });
      mounts.push_back(mount);
    }
    std::ranges::stable_sort(mounts, {}, &ScratchMount::disk);
    container.added.Set(kDisk, disks);
  };
  for (ScratchUser& each : containers) {
    if (mounts_some(each)) hold_disks(each);
  }
  // The kubelet does not list what init containers hold, so another must hold as much.
  auto keeper = std::ranges::find_if(containers, [&](const ScratchUser& each) {
    return each.lasts && std::max(each.added[kDisk], each.Limit(kDisk)) == disks;
  });
  if (keeper == containers.end()) hold_disks(*(keeper = first_lasting));

  const auto states_space = [](const ScratchUser& each) { return each.Limit(kDiskSpace) > 0; };
  if (std::ranges::none_of(containers, states_space)) {
    if (const Amount space = SpaceFor(volumes, disks, changes.warnings))
      keeper->added.Set(kDiskSpace, space);
  }
  for (const ScratchUser& each : containers) AddToPatch(each, changes);
  changes.patch.SetText("/metadata/annotations", kScratchMountsAnnotation,
                        EncodeScratchMounts(layout.mounts));
  return absl::OkStatus();
}

}  // namespace

absl::Status ReplaceScratchVolumes(Json pod, PodChanges& changes) {
  const absl::StatusOr<std::vector<ScratchVolume>> volumes = NamedVolumes(pod);
  return Within(kScratchVolumesAnnotation,
                volumes.ok() ? Replace(pod, *volumes, changes) : volumes.status());
}

}  // namespace berth::kube
