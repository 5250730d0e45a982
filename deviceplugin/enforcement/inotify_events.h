// Reads the events that an inotify descriptor has collected.
#pragma once

#include <sys/inotify.h>
#include <unistd.h>

#include <cstring>

#include "support/files.h"

namespace berth::plugin {

// Calls visit(event, name) for each. The descriptor must not block.
template <typename Visit>
void ReadInotifyEvents(const Descriptor& inotify, Visit visit) {
  char buffer[4096];
  for (ssize_t size = 0; (size = read(inotify.get(), buffer, sizeof buffer)) > 0;) {
    for (const char* at = buffer; at < buffer + size;) {
      inotify_event event{};
      std::memcpy(&event, at, sizeof event);
      visit(event, std::string_view(at + sizeof event, event.len));
      at += sizeof event + event.len;
    }
  }
}

}  // namespace berth::plugin
