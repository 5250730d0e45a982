#include "deviceplugin/enforcement/folder_watch.h"

#include "deviceplugin/enforcement/inotify_events.h"

namespace berth::plugin {

FolderWatch::FolderWatch() : inotify_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

int FolderWatch::Watch(const std::string& owner, const std::string& folder) {
  const int watch = inotify_add_watch(inotify_.get(), folder.c_str(), IN_MODIFY | IN_CREATE);
  quiet_.try_emplace(owner, true).first->second &= watch >= 0;
  return watch;
}

void FolderWatch::Add(const std::string& owner, const std::string& folder) {
  if (const int watch = Watch(owner, folder); watch >= 0) owners_[watch] = owner;
}

void FolderWatch::AddShared(const std::string& owner, const std::string& folder) {
  if (const int watch = Watch(owner, folder); watch >= 0) shared_.insert(watch);
}

void FolderWatch::Forget(const std::string& owner) {
  if (quiet_.erase(owner) == 0) return;
  std::erase_if(owners_, [&](const auto& entry) {
    if (entry.second == owner) inotify_rm_watch(inotify_.get(), entry.first);
    return entry.second == owner;
  });
}

void FolderWatch::Poll() {
  ReadInotifyEvents(inotify_, [this](const inotify_event& event, std::string_view name) {
    if ((event.mask & IN_MODIFY) != 0 && name.find(".events") != std::string_view::npos) return;
    if (const auto found = owners_.find(event.wd); found != owners_.end()) {
      quiet_[found->second] = false;
    } else if ((event.mask & IN_Q_OVERFLOW) != 0 || shared_.contains(event.wd)) {
      for (auto& [owner, quiet] : quiet_) quiet = false;
    }
  });
}

bool FolderWatch::IsQuiet(const std::string& owner) const {
  const auto found = quiet_.find(owner);
  return found != quiet_.end() && found->second;
}

}  // namespace berth::plugin
