// Reads and writes small files whole. Every error names the path, and a missing file gives
// absl::StatusCode::kNotFound.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/status.h"

namespace berth {

// Refuses a file longer than `max_bytes` without reading the rest. Works on pipes, /proc and /sys.
absl::StatusOr<std::string> ReadFile(const std::string& path, std::size_t max_bytes = 16 << 20);

// Writes `text` to an existing file with a single system call, as cgroup files require.
absl::Status WriteExistingFile(const std::string& path, std::string_view text);

// What a written file must survive. Surviving a power cut means waiting for the disk.
enum class Durability { kProcessCrash, kPowerCut };

// Creates or replaces a file that only its owner can read. A crash of the given kind leaves either
// the old text or the new one.
absl::Status ReplaceFile(const std::string& path, std::string_view text,
                         Durability durability = Durability::kPowerCut);

// Turns errno into a status, such as "read /a/b: No such file or directory" for "read /a/b".
absl::Status SystemError(const std::string& action);

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.Release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int Release();

 private:
  int fd_;
};

}  // namespace berth
