#include "deviceplugin/host/sysfs.h"

#include <dirent.h>
#include <unistd.h>

#include <memory>

#include "core/text.h"

namespace berth::plugin {

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::string ReadAttribute(const std::string& path) {
  return std::string(Trim(ReadFile(path).value_or("")));
}

absl::StatusOr<Amount> ReadNumber(const std::string& path) {
  return ParseFile(path, [](std::string_view text) -> absl::StatusOr<Amount> {
    if (const auto number = ParseInteger(text); number && *number >= 0) return *number;
    return Invalid(Quoted(text) + " is not a number");
  });
}

std::vector<std::string> Subfolders(const std::string& folder) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (entry->d_type != DT_REG && entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace berth::plugin
