// Taking text apart. Debian's Abseil has a string_view of its own, so its functions do not fit.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

inline constexpr std::string_view kBlanks = " \t\r\n";

std::string_view Trim(std::string_view text);
// The pieces between any of `separators`, trimmed, without the empty ones.
std::vector<std::string_view> Split(std::string_view text, std::string_view separators = kBlanks);
// "/mnt/a/" as "/mnt/a". "/" stays.
std::string_view WithoutEndingSlashes(std::string_view path);
// A whole decimal number and nothing else, blanks aside.
std::optional<std::int64_t> ParseInteger(std::string_view text);
// Makes any bytes safe to show in a log line, an Event or a protobuf string. The result is in
// double quotes, is cut after 120 bytes of `text`, and is valid UTF-8: control characters and bytes
// that are not UTF-8 are written as escapes.
std::string Quoted(std::string_view text);
// Whether `text` is well-formed UTF-8, which JSON and protobuf strings must be.
bool IsUtf8(std::string_view text);
// How many characters must be inserted, removed or replaced to turn `a` into `b`.
std::size_t EditDistance(std::string_view a, std::string_view b);

template <typename Texts>
std::string Join(const Texts& texts, std::string_view separator) {
  std::string joined;
  std::string_view before;
  for (const auto& text : texts) {
    joined.append(before).append(text);
    before = separator;
  }
  return joined;
}

}  // namespace berth
