// Chooses each disk's id, and keeps it the same when the kernel comes to describe the disk in other
// words.
//
// A new disk's id is made from its WWID. That can change: a kernel may trim it, or stop trusting an
// NVMe drive's EUI and make up another. So ids are remembered under *marks* that such a change
// leaves alone, which are the drive's serial number and the file system's UUID. They are saved in
// /var/lib/berth/disk-ids, with a mark, a blank and an id on each line.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace berth::plugin {

inline constexpr const char* kDiskIdsFile = "disk-ids";

// Makes text safe in a device id, a label value's place and a comma-separated list.
std::string AsDiskId(std::string_view text);

// Not thread-safe.
class DiskIds {
 public:
  // `saved` is what an earlier Text() returned. Lines that are not understood are skipped.
  explicit DiskIds(std::string_view saved = {});
  std::string Text() const;

  // Call this before the disks are named again. `held` has the ids that pods hold.
  void StartScan(const std::set<std::string>& held);
  bool IsHeld(const std::string& id) const { return held_.contains(Shortened(id)); }

  // Returns the id that is remembered under the first of `marks` that has one and is not `taken`,
  // or "" if there is none.
  std::string Recall(const std::vector<std::string>& marks,
                     const std::function<bool(const std::string&)>& taken) const;
  void Remember(const std::vector<std::string>& marks, const std::string& id);

  // A device id may have 63 characters, with its slot. So a longer id is cut, and ends in a hash of
  // the whole. One that pods hold already stays whole for as long as this object lives.
  std::string Shortened(const std::string& id) const;

 private:
  std::map<std::string, std::string> by_mark_;
  std::set<std::string> seen_;  // The marks that the latest scan has come across.
  std::set<std::string> held_;
  std::set<std::string> kept_whole_;
};

}  // namespace berth::plugin
