#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace berth {

// A new, empty folder, which is deleted with its contents when this object is destroyed.
class TempFolder {
 public:
  TempFolder() : path_(std::filesystem::temp_directory_path() / "berth-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) std::abort();
  }
  TempFolder(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

  // Creates or replaces a file, with any folders on the way, and returns its path.
  std::string Write(const std::string& name, const std::string& text) const {
    const std::filesystem::path file = path_ + "/" + name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text;
    return file;
  }

 private:
  std::string path_;
};

}  // namespace berth
