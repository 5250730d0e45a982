// Small functions on text. Debian builds Abseil with a string_view of its own, so Abseil's versions
// do not accept std::string_view. A view that is returned points into the argument.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

inline constexpr std::string_view kBlanks = " \t\r\n";

std::string_view Trim(std::string_view text);
// Splits `text` at every character that is in `separators`. Each piece is trimmed, and empty pieces
// are dropped.
std::vector<std::string_view> Split(std::string_view text, std::string_view separators = kBlanks);
// Turns "/mnt/a/" into "/mnt/a". The root, "/", is returned unchanged.
std::string_view WithoutEndingSlashes(std::string_view path);
// Returns nothing unless `text` is one whole decimal number, with or without blanks around it.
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
