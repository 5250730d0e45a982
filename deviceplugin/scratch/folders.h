// The scratch folders on one disk. Every later release must be able to read this layout:
//
//   <disk path>/berth-scratch/    Only root can enter it, so no other user of the host gets in.
//     pod-<uid>/                  Has the project id, if a quota caps the folder.
//     pod-<uid>/data/             Mounted into the pod. Anyone can write to it.
//     anon-<random>/data/         The same, for a pod that was not identified at admission.
//     anon-<random>/slot          The device id that this pod was given.
//     anon-<random>/owner         Its UID, once that is known.
#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <vector>

#include "core/status.h"
#include "core/units/amount.h"
#include "deviceplugin/host/paths.h"
#include "deviceplugin/scratch/tree.h"

namespace berth::plugin {

// A disk that takes longer than this to make a folder is reported with the fault kDiskHangs. A disk
// that is only flooded is quicker.
inline constexpr std::chrono::seconds kDiskHangsAfter{10};
inline constexpr const char* kDiskHangs = "it hangs";

// Names a folder in a ScratchArea, whether or not it exists.
struct ScratchFolder {
  std::string name;
  std::string owner;  // Pod::kubelet_uid, or empty if that is not known.
  std::string slot;   // Set only for an unidentified pod's folder.
  Amount cap = 0;     // The bytes to which a project quota is to hold it, or 0 for no quota.

  static ScratchFolder OfPod(const std::string& uid);
  static ScratchFolder Anonymous(const std::string& slot);  // Each call gives a new name.
};

// A value that holds only paths. Any method but HostPath() can hang if the disk does.
class ScratchArea {
 public:
  ScratchArea(const HostPaths& host, const std::string& disk_path)
      : root_(host.root), path_(disk_path + kScratchArea) {}

  // The path on the host that is mounted into the pod.
  std::string HostPath(const ScratchFolder& folder) const {
    return path_ + "/" + folder.name + "/data";
  }
  bool Has(const ScratchFolder& folder) const;
  // If the folder exists, its contents are kept. A folder that is capped at a tenth of the disk's
  // bytes is also capped at a tenth of its inodes.
  absl::Status Make(const ScratchFolder& folder) const;
  // Finds out whether the disk takes a folder, by making one and removing it.
  absl::Status Probe() const;

  // Lists only folders with one of Berth's names, so nothing else in the area is ever removed.
  std::vector<ScratchFolder> List() const;
  absl::Status SetOwner(const ScratchFolder& folder, const std::string& uid) const;
  TreeSize Measure(const ScratchFolder& folder, const std::stop_token& stop) const;
  absl::Status Remove(const ScratchFolder& folder, const std::stop_token& stop) const;

 private:
  std::string At(const std::string& name) const { return root_ + path_ + "/" + name; }

  std::string root_;
  std::string path_;
};

}  // namespace berth::plugin
