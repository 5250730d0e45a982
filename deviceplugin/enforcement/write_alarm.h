// Wakes a thread as soon as one of the pods' cgroup files is written.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>

#include "support/files.h"

namespace berth::plugin {

// It watches single files, unlike FolderWatch, so the kubelet's writes to other files of a cgroup
// wake nobody. Files are grouped by an owner, such as a pod's UID. Thread-safe.
class WriteAlarm {
 public:
  WriteAlarm();

  // Adding a file twice does no harm. One that the kernel will not watch raises no alarm.
  void Add(const std::string& owner, const std::string& file);
  // Raises the alarm when something is made in the folder, and not for writes to its files.
  void AddFolder(const std::string& owner, const std::string& folder);
  void Forget(const std::string& owner);

  // Returns the owners of the files that have been written since the last call. With `wait`, it
  // first waits for a write or for `stop`.
  std::set<std::string> Written(bool wait, const std::stop_token& stop);

 private:
  void Watch(const std::string& owner, const std::string& path, std::uint32_t events);

  const Descriptor inotify_;
  const Descriptor interrupt_;  // An eventfd.
  std::mutex mutex_;
  std::map<int, std::string> owners_;  // By watch descriptor.
};

}  // namespace berth::plugin
