#include "deviceplugin/state/state_file.h"

namespace berth::plugin {

void StateFile::Save(const std::function<std::string()>& contents) {
  absl::Status status = absl::DeadlineExceededError("write " + path_ + ": the disk is too slow");
  std::unique_lock lock(mutex_);
  // Behind a write that hangs, callers neither wait nor pile up more writes.
  if (queue_.BusyFor() < timeout_) {
    std::string text = contents();
    if (!written_.valid() || text != text_ || (IsReady(written_) && !written_.get().ok())) {
      text_ = std::move(text);
      written_ = queue_.Submit([path = path_, text = text_, durability = durability_] {
        return ReplaceFile(path, text, durability);
      });
    }
    const std::shared_future<absl::Status> written = written_;
    lock.unlock();
    if (IsReady(written, timeout_)) status = written.get();
    lock.lock();
  }
  log_.Report(status);
}

}  // namespace berth::plugin
