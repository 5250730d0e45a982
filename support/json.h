// Reading and writing JSON, with RapidJSON kept out of sight.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/status.h"

namespace berth {

inline constexpr int kMaxNesting = 100;
// For what the API server sends. It lets any client store 10,000 levels in an object's managed
// fields, and one such object must not make a whole list unreadable.
inline constexpr int kMaxApiNesting = 10'100;

// A view of a value in a JsonDocument. Nothing here can fail: a missing member, like a member of
// something that is not an object, is null, and null is empty. Numbers are kept as their text, so
// they lose no digits and `2` reads like `"2"`.
class Json {
 public:
  Json() = default;

  bool IsNull() const;
  bool IsObject() const;
  bool IsArray() const;
  bool IsText() const;  // A string or a number.

  Json operator[](std::string_view key) const;
  // A string, a number, "true" or "false"; otherwise empty. Valid as long as the document.
  std::string_view Text() const;
  std::string String() const { return std::string(Text()); }
  std::optional<std::int64_t> Integer() const;
  std::optional<bool> Bool() const;

  // An array's items, for range-based for; none for anything else.
  class Iterator {
   public:
    explicit Iterator(const void* at) : at_(at) {}
    Json operator*() const { return Json(at_); }
    Iterator& operator++();
    bool operator==(const Iterator&) const = default;

   private:
    const void* at_;
  };
  Iterator begin() const;
  Iterator end() const;
  std::size_t size() const;  // Of an array or an object.

  // An object's members in their order; none for anything else.
  void ForEachMember(absl::FunctionRef<void(std::string_view, Json)> visit) const;
  // The same, stopping at the first error.
  absl::Status TryEachMember(absl::FunctionRef<absl::Status(std::string_view, Json)> visit) const;

 private:
  friend class JsonDocument;
  explicit Json(const void* value) : value_(value) {}
  const void* value_ = nullptr;
};

class JsonDocument {
 public:
  // Parses in place, so move the text in.
  static absl::StatusOr<JsonDocument> Parse(std::string text, int max_nesting = kMaxNesting);

  JsonDocument(JsonDocument&&) noexcept;
  JsonDocument& operator=(JsonDocument&&) noexcept;
  ~JsonDocument();

  Json root() const;

 private:
  JsonDocument();
  struct State;
  std::unique_ptr<State> state_;
};

// Writes compact JSON. The caller balances Begin and End.
class JsonWriter {
 public:
  JsonWriter();
  ~JsonWriter();

  JsonWriter& BeginObject();
  JsonWriter& EndObject();
  JsonWriter& BeginArray();
  JsonWriter& EndArray();
  JsonWriter& Key(std::string_view key);
  JsonWriter& String(std::string_view text);
  JsonWriter& Int(std::int64_t number);
  JsonWriter& Bool(bool value);
  JsonWriter& Null();
  // `json` is one well-formed value, written as it is.
  JsonWriter& Raw(std::string_view json);

  JsonWriter& Field(std::string_view key, std::string_view text) { return Key(key).String(text); }
  template <typename Texts>
  JsonWriter& Strings(const Texts& texts) {
    BeginArray();
    for (const auto& text : texts) String(text);
    return EndArray();
  }
  template <typename Numbers>
  JsonWriter& Ints(const Numbers& numbers) {
    BeginArray();
    for (const auto number : numbers) Int(number);
    return EndArray();
  }

  std::string Take() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Well-formed JSON, indented for people.
std::string IndentJson(const std::string& json);

}  // namespace berth
