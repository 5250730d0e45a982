// Strict reading of a configuration document.
#pragma once

#include <chrono>
#include <initializer_list>
#include <string>
#include <vector>

#include "core/units/quantity.h"
#include "support/json.h"

namespace berth::kube {

// A value and the key path that leads to it. Every setting of one document shares one status, which
// keeps the first error; so reading needs no checks, and gives defaults after an error. A Read
// leaves its target alone where the key is absent.
class Setting {
 public:
  Setting(Json root, absl::Status& status) : value_(root), status_(&status) {}

  bool present() const { return !value_.IsNull(); }
  // The scalar as it was written; anything else is an error.
  std::string_view Text() const;
  void Fail(std::string_view why) const;

  Setting operator[](std::string_view key) const;
  // Fails unless this is a map with no other keys than these.
  const Setting& WithKeys(std::initializer_list<std::string_view> keys) const;
  std::vector<Setting> Items() const;
  std::vector<std::pair<std::string_view, Setting>> Members() const;

  void Read(std::string& text) const;
  void Read(bool& flag) const;
  void Read(int& number, int least, int greatest) const;
  void Read(Amount& amount, Unit unit, Rounding rounding) const;
  void Read(Factor& factor, Factor least, Factor greatest) const;
  void Read(std::chrono::milliseconds& duration, std::chrono::milliseconds least) const;
  // The position of the value among `words`; 0 where it is absent.
  int OneOf(std::initializer_list<std::string_view> words) const;

  // The value of `result`; on an error, that is recorded against this key.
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
