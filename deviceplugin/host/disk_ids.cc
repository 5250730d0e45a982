#include "deviceplugin/host/disk_ids.h"

#include <fmt/core.h>

#include <cstdint>

#include "core/text.h"

namespace berth::plugin {
namespace {

constexpr std::size_t kLongestDiskId = 63 - std::string_view("/1023").size();
// Past this many, the marks of disks that have gone are forgotten.
constexpr std::size_t kMostMarks = 4096;

// FNV-1a. It is a part of stored ids, so it must never change.
std::uint64_t StableHash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001b3;
  return hash;
}

}  // namespace

std::string AsDiskId(std::string_view text) {
  std::string id;
  for (const char c : text) {
    const bool plain = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '-';
    if (plain || !id.ends_with('_')) id += plain ? c : '_';
  }
  return id.substr(0, 160);
}

DiskIds::DiskIds(std::string_view saved) {
  for (const std::string_view line : Split(saved, "\n")) {
    const std::vector<std::string_view> words = Split(line);
    if (words.size() == 2 && AsDiskId(words[1]) == words[1]) by_mark_.emplace(words[0], words[1]);
  }
}

std::string DiskIds::Text() const {
  std::string text;
  for (const auto& [mark, id] : by_mark_) text += fmt::format("{} {}\n", mark, id);
  return text;
}

void DiskIds::StartScan(const std::set<std::string>& held) {
  if (by_mark_.size() > kMostMarks && !seen_.empty())
    std::erase_if(by_mark_, [this](const auto& entry) { return !seen_.contains(entry.first); });
  seen_.clear();
  held_ = held;
  for (const std::string& id : held) {
    if (id.size() > kLongestDiskId) kept_whole_.insert(id);
  }
}

std::string DiskIds::Recall(const std::vector<std::string>& marks,
                            const std::function<bool(const std::string&)>& taken) const {
  for (const std::string& mark : marks) {
    const auto known = by_mark_.find(AsDiskId(mark));
    if (known != by_mark_.end() && !taken(known->second)) return known->second;
  }
  return {};
}

void DiskIds::Remember(const std::vector<std::string>& marks, const std::string& id) {
  for (const std::string& mark : marks) by_mark_[*seen_.insert(AsDiskId(mark)).first] = id;
}

std::string DiskIds::Shortened(const std::string& id) const {
  if (id.size() <= kLongestDiskId || kept_whole_.contains(id)) return id;
  const std::string ending = fmt::format("-{:016x}", StableHash(id));
  return id.substr(0, kLongestDiskId - ending.size()) + ending;
}

}  // namespace berth::plugin
