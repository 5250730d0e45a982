#include "deviceplugin/enforcement/write_alarm.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "deviceplugin/enforcement/inotify_events.h"

namespace berth::plugin {

WriteAlarm::WriteAlarm()
    : inotify_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)), interrupt_(eventfd(0, EFD_CLOEXEC)) {}

void WriteAlarm::Watch(const std::string& owner, const std::string& path, std::uint32_t events) {
  const std::lock_guard lock(mutex_);
  const int watch = inotify_add_watch(inotify_.get(), path.c_str(), events);
  if (watch >= 0) owners_[watch] = owner;
}

void WriteAlarm::Add(const std::string& owner, const std::string& file) {
  Watch(owner, file, IN_MODIFY);
}

void WriteAlarm::AddFolder(const std::string& owner, const std::string& folder) {
  Watch(owner, folder, IN_CREATE);
}

void WriteAlarm::Forget(const std::string& owner) {
  const std::lock_guard lock(mutex_);
  std::erase_if(owners_, [&](const auto& entry) {
    if (entry.second == owner) inotify_rm_watch(inotify_.get(), entry.first);
    return entry.second == owner;
  });
}

std::set<std::string> WriteAlarm::Written(bool wait, const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [this] { eventfd_write(interrupt_.get(), 1); });
  pollfd sources[] = {{inotify_.get(), POLLIN}, {interrupt_.get(), POLLIN}};
  poll(sources, 2, wait ? -1 : 0);

  std::set<std::string> written;
  const std::lock_guard lock(mutex_);
  ReadInotifyEvents(inotify_, [&](const inotify_event& event, std::string_view) {
    if (const auto found = owners_.find(event.wd); found != owners_.end())
      written.insert(found->second);
  });
  return written;
}

}  // namespace berth::plugin
