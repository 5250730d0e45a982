// Helps config_file.cc read a document strictly, with errors that name the key.
#pragma once

#include <chrono>
#include <initializer_list>
#include <string>
#include <vector>

#include "core/units/quantity.h"
#include "support/json.h"

namespace berth::kube {

// One value of the document, with the path of keys that leads to it. It points into the document
// and to the status, and must outlive neither.
//
// All the settings of a document share that status, which keeps the first error. The code that
// reads them therefore checks for an error once, at the end.
class Setting {
 public:
  Setting(Json root, absl::Status& status) : value_(root), status_(&status) {}

  bool present() const { return !value_.IsNull(); }
  // Returns a scalar as it was written. For a map or a list, it records an error.
  std::string_view Text() const;
  // Records "path: why" as the error, unless there is one already.
  void Fail(std::string_view why) const;

  Setting operator[](std::string_view key) const;
  // Records an error if the value is not a map, or has a key that is not in `keys`.
  const Setting& WithKeys(std::initializer_list<std::string_view> keys) const;
  std::vector<Setting> Items() const;
  std::vector<std::pair<std::string_view, Setting>> Members() const;

  // Each Read() stores the value in its first argument, and leaves that unchanged if the key is
  // absent.
  void Read(std::string& text) const;
  void Read(bool& flag) const;
  void Read(int& number, int least, int greatest) const;
  void Read(Amount& amount, Unit unit, Rounding rounding) const;
  void Read(Factor& factor, Factor least, Factor greatest) const;
  void Read(std::chrono::milliseconds& duration, std::chrono::milliseconds least) const;
  // Returns the position of the value in `words`. If the key is absent, it returns 0, so the first
  // word is the default.
  int OneOf(std::initializer_list<std::string_view> words) const;

  // Returns the value of `result`. If that is an error, it records the error under this key and
  // returns a default value.
  template <typename T>
  T Take(absl::StatusOr<T> result) const {
    if (result.ok()) return *std::move(result);
    Fail(Message(result.status()));
    return T{};
  }

 private:
  Setting Child(Json value, std::string path) const;

  Json value_;
  std::string path_;
  absl::Status* status_;
};

}  // namespace berth::kube
