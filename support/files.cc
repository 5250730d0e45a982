#include "support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

namespace berth {
namespace {

absl::Status WriteOnce(const Descriptor& file, const std::string& path, std::string_view text) {
  const ssize_t count = file ? write(file.get(), text.data(), text.size()) : -1;
  if (count < 0) return SystemError("write " + path);
  // A short write sets no errno.
  if (count < std::ssize(text)) return absl::ErrnoToStatus(ENOSPC, "write " + path);
  return absl::OkStatus();
}

}  // namespace

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(fd_, other.fd_);
  return *this;
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

int Descriptor::Release() { return std::exchange(fd_, -1); }

absl::Status SystemError(const std::string& action) { return absl::ErrnoToStatus(errno, action); }

absl::StatusOr<std::string> ReadFile(const std::string& path, std::size_t max_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return SystemError("read " + path);
  std::string text;
  char buffer[16384];
  while (const ssize_t count = read(file.get(), buffer, sizeof buffer)) {
    if (count < 0) return SystemError("read " + path);
    text.append(buffer, count);
    if (text.size() > max_bytes) {
      return Invalid(fmt::format("{} is larger than the limit of {} KiB", path, max_bytes >> 10));
    }
  }
  return text;
}

absl::Status WriteExistingFile(const std::string& path, std::string_view text) {
  return WriteOnce(Descriptor(open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC)), path, text);
}

absl::Status ReplaceFile(const std::string& path, std::string_view text, Durability durability) {
  const std::string draft = path + ".new";
  const Descriptor file(
      open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
  BERTH_RETURN_IF_ERROR(WriteOnce(file, draft, text));
  if ((durability == Durability::kPowerCut && fdatasync(file.get()) != 0) ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    return SystemError("replace " + path);
  }
  return absl::OkStatus();
}

}  // namespace berth
