// Makes one file behave as if it were on a disk that hangs.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "support/files.h"
#include "tests/support/eventually.h"

namespace berth::plugin {

// Puts a named pipe at the path, so that whoever opens it waits until Release().
class HangingFile {
 public:
  explicit HangingFile(std::string path) : path_(std::move(path)) {
    std::filesystem::create_directories(std::filesystem::path(path_).parent_path());
    mkfifo((path_ + ".pipe").c_str(), 0600);
    pipe_ = Descriptor(open((path_ + ".pipe").c_str(), O_PATH | O_CLOEXEC));
    std::filesystem::rename(path_ + ".pipe", path_);
  }
  HangingFile(const HangingFile&) = delete;
  ~HangingFile() { Release(); }

  // Returns whether some thread has come to read the file. That thread goes on waiting.
  bool AwaitReader() {
    return Eventually([this] { return static_cast<bool>(held_ = Open(O_WRONLY)); });
  }

  // Lets every waiting thread go on. A reader gets `text`, and later ones find a plain file with
  // it.
  void Release(const std::string& text = "") {
    if (std::exchange(released_, true)) return;
    ReplaceFile(path_, text, Durability::kProcessCrash).IgnoreError();
    if (const Descriptor writer = Open(O_WRONLY)) {
      std::ignore = write(writer.get(), text.data(), text.size());
    }
    held_ = Open(O_RDONLY);  // It stays open, so that a writer is not killed by SIGPIPE.
  }

 private:
  Descriptor Open(int mode) const {
    const std::string pipe = "/proc/self/fd/" + std::to_string(pipe_.get());
    return Descriptor(open(pipe.c_str(), mode | O_NONBLOCK | O_CLOEXEC));
  }

  const std::string path_;
  Descriptor pipe_;
  Descriptor held_;
  bool released_ = false;
};

}  // namespace berth::plugin
