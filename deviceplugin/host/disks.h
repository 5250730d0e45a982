// Finds the node's disks: those that its profile names, and the one under the kubelet's folder.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/config.h"
#include "deviceplugin/host/block_devices.h"
#include "deviceplugin/host/disk_ids.h"
#include "deviceplugin/host/file_system.h"
#include "deviceplugin/host/io_queue.h"

namespace berth::plugin {

inline constexpr const char* kNotMounted = "gone: not mounted";

// What a PersistentVolume says about where it lies.
struct VolumeSource {
  std::string path;  // A folder or a device. Empty if only the volume's driver knows it.
  std::string storage_class;
  bool made_on_use = false;  // As in kube::LocalVolume.
  Amount bound_size = 0;     // Its size, if it is bound to a claim.
  bool operator==(const VolumeSource&) const = default;
};
using VolumeSources = std::map<std::string, VolumeSource>;  // By the volume's name.

struct HostDisk {
  std::string id;         // Stays the same over reboots. Device ids and placements use it.
  DiskSettings settings;  // Its path is the one that matched, and not a glob.
  // The block device that its path leads to, such as "sda". A reboot can change that.
  std::string key;
  std::string bare_key;     // What `key` would be if the drive were removed and the mount stayed.
  bool is_default = false;  // It holds the kubelet's folder.
  std::optional<BlockDisk> block;
  std::string zfs_pool;                      // Set if it is a ZFS dataset.
  bool by_glob = false;                      // Its settings may be those of other disks too.
  std::set<std::string> entries;             // BlockDisk::entries of every known file system on it.
  std::vector<std::string> storage_classes;  // Those whose volumes can lie on no other disk.
  VolumeSources sharing_space;               // The bound volumes on its scratch file system.
  std::string no_quota;  // Why `settings.quota` cannot be obeyed, if it is set and cannot.
  bool read_only = false;
  // Whether its path really leads to its file system. That is not so under --host-root.
  bool measurable = false;
  std::optional<Space> space;
  bool hangs = false;       // It has long not answered the question how much space it has.
  std::string write_error;  // Why a scratch folder could not be made, until one can.

  // A disk stays listed while pods use it, even when it is not found any more. Then `missing` says
  // why. If it has only left the profile, that is all. If its path leads elsewhere, as after an
  // unmount, it is also `detached`. If its drive has been removed, it is `pulled` as well.
  std::string missing;
  bool detached = false;
  bool pulled = false;

  bool CapsFolders() const { return settings.quota && settings.scratch && no_quota.empty(); }
  // The free space that scratch folders must leave: the profile's keepFree.
  Amount Floor() const;
  // Why it takes no new pods, or empty if it does.
  std::string Fault() const;
  bool operator==(const HostDisk&) const = default;
};

struct HostDisks {
  std::vector<HostDisk> disks;
  std::map<std::string, std::string> volumes;  // The disk id of each PersistentVolume, by name.
  std::set<std::string> unmounted;             // Configured paths on which nothing is mounted.
  std::vector<Condition> conditions;

  const HostDisk* Find(const std::string& id) const;
  std::map<std::string, std::string> Paths() const;  // Each disk's path, by id.
  bool operator==(const HostDisks&) const = default;
};

// Remembers what it found, so that a disk that goes missing is reported as such. Not thread-safe.
class DiskFinder {
 public:
  // How a disk's space is read. That happens on another thread, so that one disk which hangs does
  // not stop the caller. Tests replace these.
  struct SpaceReader {
    std::function<absl::StatusOr<Space>(const std::string&)> read;
    std::chrono::milliseconds wait;         // After this long, the last reading is used.
    std::chrono::milliseconds hangs_after;  // After this long, the disk takes no new pods.
  };

  explicit DiskFinder(HostPaths host, SpaceReader reader = {ReadSpace, std::chrono::seconds(1),
                                                            std::chrono::seconds(10)})
      : host_(std::move(host)), reader_(std::move(reader)) {}

  // A disk whose id is in `held` stays listed whatever happens to it. The call is cheap unless the
  // mounts or the arguments have changed, or `rescan` is set.
  const HostDisks& Find(const std::vector<DiskSettings>& settings, const VolumeSources& volumes,
                        const std::set<std::string>& held, bool rescan);
  // What to save as kDiskIdsFile in the state folder, where the next DiskFinder looks for it.
  std::string IdsToSave() const { return ids_ ? ids_->Text() : ""; }

 private:
  struct Reading {
    std::future<absl::StatusOr<Space>> result;
    std::chrono::steady_clock::time_point started;
  };
  struct QuotaCheck {
    IoQueue queue;
    std::future<absl::Status> pending;
    absl::Status latest = absl::UnavailableError("the file system has not answered");
  };
  void Scan(const absl::StatusOr<std::string>& mounts_text, const std::set<std::string>& held);
  // Returns nothing if the file system does not answer in time, or still owes an earlier answer.
  std::optional<absl::StatusOr<Space>> AskSpace(const std::string& path);
  // Keeps the space of a disk that is always slow up to date. Returns whether any answer has come.
  bool CollectLateAnswers();
  void UpdateSpace(HostDisk& disk);
  // Returns the previous answer if the file system does not give a new one in time.
  absl::Status AskQuotas(const std::string& path);

  HostPaths host_;
  SpaceReader reader_;
  std::unique_ptr<IoQueue> queue_ = std::make_unique<IoQueue>();
  HostDisks found_;
  std::optional<DiskIds> ids_;                      // From the first scan on.
  std::map<std::string, Reading> unanswered_;       // By path.
  std::map<std::string, QuotaCheck> quota_checks_;  // By path.
  // What the last scan was made from.
  absl::StatusOr<std::string> mounts_text_;
  std::vector<DiskSettings> settings_;
  VolumeSources volumes_;
  std::set<std::string> held_;  // At the last call.
};

}  // namespace berth::plugin
