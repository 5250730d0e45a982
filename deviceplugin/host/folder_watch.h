#pragma once

#include <map>
#include <string>

#include "support/files.h"

namespace berth::plugin {

// Notices when a file in a folder is written or a subfolder is made. Not thread-safe.
class FolderWatch {
 public:
  FolderWatch();

  // Adds `folder` to those of `owner`. If the kernel refuses, `owner` counts as changed at once.
  void Add(const std::string& owner, const std::string& folder);
  void Forget(const std::string& owner);

  // Takes in what has happened since the last call.
  void Poll();
  // Whether `owner` has folders, and nothing has happened in them since they were added.
  bool IsQuiet(const std::string& owner) const;

 private:
  Descriptor inotify_;
  std::map<int, std::string> owners_;  // By watch descriptor.
  std::map<std::string, bool> quiet_;
};

}  // namespace berth::plugin
