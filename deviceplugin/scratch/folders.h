// The scratch folders on one disk. The layout, which later releases must keep reading:
//
//   <disk path>/berth-scratch/          root only, so that no one else on the host gets in
//     pod-<uid>/data/                   mounted into the pod; writable by anyone
//     anon-<random>/data/               for a pod that could not be identified at admission
//     anon-<random>/slot                the device id that it was given
//     anon-<random>/owner               its UID, once that is known
#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <vector>

#include "core/status.h"
#include "core/units/amount.h"
#include "deviceplugin/host/paths.h"

namespace berth::plugin {

// How long making a folder may take. Long enough for a disk that is only flooded: giving up costs a
// pod its folder.
inline constexpr std::chrono::seconds kFolderPatience{10};

struct ScratchFolder {
  std::string name;
  std::string owner;  // Pod::kubelet_uid; empty if not known.
  std::string slot;   // Only of an anonymous one.
};

class ScratchArea {
 public:
  ScratchArea(const HostPaths& host, const std::string& disk_path)
      : root_(host.root), path_(disk_path + kScratchArea) {}

  // Both return the host's path to mount. A pod's folder is kept if it is there.
  absl::StatusOr<std::string> Make(const std::string& uid) const;
  absl::StatusOr<std::string> MakeAnonymous(const std::string& slot) const;
  // Makes a folder and removes it.
  absl::Status Probe() const;

  // Anything in the area that Berth did not make is not listed, and so never removed.
  std::vector<ScratchFolder> List() const;
  absl::Status SetOwner(const ScratchFolder& folder, const std::string& uid) const;
  Amount Measure(const ScratchFolder& folder, const std::stop_token& stop) const;
  absl::Status Remove(const ScratchFolder& folder, const std::stop_token& stop) const;

 private:
  absl::StatusOr<std::string> MakeNamed(const std::string& name) const;
  std::string At(const std::string& name) const { return root_ + path_ + "/" + name; }

  std::string root_;
  std::string path_;
};

}  // namespace berth::plugin
