#include "deviceplugin/host/paths.h"

#include <filesystem>
#include <vector>

namespace berth::plugin {

std::string HostPaths::Resolve(const std::string& path) const {
  namespace fs = std::filesystem;
  constexpr int kMostLinks = 40;  // As in the kernel.
  std::vector<fs::path> ahead;    // The next name is the last.
  const auto put_ahead = [&](const fs::path& names) {
    const std::vector<fs::path> split(names.begin(), names.end());
    ahead.insert(ahead.end(), split.rbegin(), split.rend());
  };
  put_ahead(path);
  fs::path at = "/";
  for (int links = 0; !ahead.empty();) {
    const fs::path name = std::move(ahead.back());
    ahead.pop_back();
    if (name.empty() || name == ".") continue;
    const fs::path next = name == ".." ? at.parent_path() : at / name;
    std::error_code no_link;
    const fs::path target = fs::read_symlink(root + next.string(), no_link);
    if (no_link) {
      at = next;
    } else if (++links <= kMostLinks) {
      put_ahead(target);
    } else {
      return "/proc/too many links";  // Nothing is there, in this root or in any other.
    }
  }
  return at;
}

}  // namespace berth::plugin
