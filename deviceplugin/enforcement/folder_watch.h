// Tells which pods' cgroup folders have been written to, so that the others need not be read again.
#pragma once

#include <map>
#include <string>

#include "support/files.h"

namespace berth::plugin {

// Uses inotify to notice when a file in a folder is written or a subfolder is made. Folders are
// grouped by an owner, such as a pod's UID. Not thread-safe.
class FolderWatch {
 public:
  FolderWatch();

  // Adds `folder` to those of `owner`. If the kernel refuses, `owner` counts as changed at once.
  void Add(const std::string& owner, const std::string& folder);
  void Forget(const std::string& owner);

  // Reads the changes that have happened since the last call. It does not wait.
  void Poll();
  // Whether `owner` has folders, and nothing has happened in them since they were added.
  bool IsQuiet(const std::string& owner) const;

 private:
  Descriptor inotify_;
  std::map<int, std::string> owners_;  // By watch descriptor.
  std::map<std::string, bool> quiet_;
};

}  // namespace berth::plugin
