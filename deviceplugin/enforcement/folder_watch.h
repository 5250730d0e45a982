// Tells which pods' cgroup folders have been written to, so that the others need not be read again.
#pragma once

#include <map>
#include <set>
#include <string>

#include "support/files.h"

namespace berth::plugin {

// Uses inotify to notice when a file in a folder is written or a subfolder is made. Folders are
// grouped by an owner, such as a pod's UID. It passes over the files in which cgroup v2 counts
// events, such as memory.events, since the kernel itself keeps changing those. Not thread-safe.
class FolderWatch {
 public:
  FolderWatch();

  // Adds `folder` to those of `owner`. If the kernel refuses, `owner` counts as changed at once.
  void Add(const std::string& owner, const std::string& folder);
  // As Add(), for a folder that many owners have in common. A change in it counts as a change for
  // every owner, and it stays watched for good.
  void AddShared(const std::string& owner, const std::string& folder);
  void Forget(const std::string& owner);

  // Reads the changes that have happened since the last call. It does not wait.
  void Poll();
  // Whether `owner` has folders, and nothing has happened in them since they were added.
  bool IsQuiet(const std::string& owner) const;

 private:
  // Returns the watch descriptor, or -1.
  int Watch(const std::string& owner, const std::string& folder);

  Descriptor inotify_;
  std::map<int, std::string> owners_;  // By watch descriptor.
  std::set<int> shared_;
  std::map<std::string, bool> quiet_;
};

}  // namespace berth::plugin
