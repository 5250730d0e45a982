#include "kube/config/settings.h"

#include <fmt/core.h>

#include "core/text.h"

namespace berth::kube {

void Setting::Fail(std::string_view why) const {
  status_->Update(Invalid(path_.empty() ? std::string(why) : fmt::format("{}: {}", path_, why)));
}

std::string_view Setting::Text() const {
  if (value_.IsObject() || value_.IsArray()) Fail("must be a single value");
  return value_.Text();
}

Setting Setting::Child(Json value, std::string path) const {
  Setting child(value, *status_);
  child.path_ = std::move(path);
  return child;
}

Setting Setting::operator[](std::string_view key) const {
  return Child(value_[key], path_.empty() ? std::string(key) : fmt::format("{}.{}", path_, key));
}

const Setting& Setting::WithKeys(std::initializer_list<std::string_view> keys) const {
  if (present() && !value_.IsObject()) Fail("must be a map with the keys " + Join(keys, ", "));
  for (const auto& [key, member] : Members()) {
    if (std::find(keys.begin(), keys.end(), key) == keys.end()) {
      member.Fail("unknown key; use one of " + Join(keys, ", "));
    }
  }
  return *this;
}

std::vector<Setting> Setting::Items() const {
  if (present() && !value_.IsArray()) Fail("must be a list; start each item with a dash");
  std::vector<Setting> items;
  for (const Json item : value_) {
    items.push_back(Child(item, fmt::format("{}[{}]", path_, items.size())));
  }
  return items;
}

std::vector<std::pair<std::string_view, Setting>> Setting::Members() const {
  if (present() && !value_.IsObject()) Fail("must be a map");
  std::vector<std::pair<std::string_view, Setting>> members;
  value_.ForEachMember(
      [&](std::string_view key, Json) { members.emplace_back(key, (*this)[key]); });
  return members;
}

void Setting::Read(std::string& text) const {
  if (present()) text = Text();
}

void Setting::Read(bool& flag) const {
  if (present()) flag = OneOf({"true", "false"}) == 0;
}

void Setting::Read(int& number, int least, int greatest) const {
  if (!present()) return;
  // Helm writes a large number as 1e+06.
  std::string_view text = Trim(Text());
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const auto up = ParseAmount(text, Unit::kCount, Rounding::kUp);
  const Amount value = up.ok() ? (negative ? -*up : *up) : 0;
  if (!up.ok() || up != ParseAmount(text, Unit::kCount, Rounding::kDown) || value < least ||
      value > greatest) {
    return Fail(
        fmt::format("{} is not a whole number from {} to {}", Quoted(Text()), least, greatest));
  }
  number = static_cast<int>(value);
}

void Setting::Read(Amount& amount, Unit unit, Rounding rounding) const {
  if (present()) amount = Take(ParseAmount(Text(), unit, rounding));
}

void Setting::Read(Factor& factor, Factor least, Factor greatest) const {
  if (!present()) return;
  factor = Take(ParseFactor(Text()));
  if (factor < least || factor > greatest) {
    Fail(fmt::format("{} is out of range; write a factor from {} to {}, or a percentage with %",
                     Quoted(Text()), FormatFactor(least), FormatFactor(greatest)));
  }
}

void Setting::Read(std::chrono::milliseconds& duration, std::chrono::milliseconds least) const {
  if (!present()) return;
  const std::chrono::milliseconds read = Take(ParseDuration(Text()));
  if (read < least || read > std::chrono::hours(24)) {
    return Fail(
        fmt::format("{} is out of range; write {}ms to 24h", Quoted(Text()), least.count()));
  }
  duration = read;
}

int Setting::OneOf(std::initializer_list<std::string_view> words) const {
  if (!present()) return 0;
  const auto* found = std::find(words.begin(), words.end(), Trim(Text()));
  if (found != words.end()) return static_cast<int>(found - words.begin());
  Fail(fmt::format("{} is not one of {}", Quoted(Text()), Join(words, ", ")));
  return 0;
}

}  // namespace berth::kube
