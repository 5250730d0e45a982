// Reads and writes JSON. It wraps RapidJSON, so that its callers need not include that library.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/status.h"

namespace berth {

// How deeply a document may be nested, unless the caller allows more.
inline constexpr int kMaxNesting = 100;
// The limit for what the API server sends. The server lets any client store 10,000 levels in an
// object's managedFields, and one such object must not make a whole list unreadable.
inline constexpr int kMaxApiNesting = 10'100;

// A view of one value in a JsonDocument, which must outlive it. Any number of threads may read one
// document.
//
// No method can fail. A missing member is null, and so is a member of something that is not an
// object, so `pod["spec"]["nodeName"].Text()` is always safe. Numbers are kept as text: they lose
// no digits, and `2` reads the same as `"2"`.
class Json {
 public:
  Json() = default;

  bool IsNull() const;
  bool IsObject() const;
  bool IsArray() const;
  bool IsText() const;  // Whether the value is a string or a number.

  Json operator[](std::string_view key) const;
  // Returns a string or a number as written, or "true" or "false". Anything else gives an empty
  // string. The view points into the document.
  std::string_view Text() const;
  std::string String() const { return std::string(Text()); }
  std::optional<std::int64_t> Integer() const;
  std::optional<bool> Bool() const;

  // Lets a range-based for loop visit the items of an array. Any other value has no items.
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
  // The number of items of an array or members of an object. It is 0 for any other value.
  std::size_t size() const;

  // Visits the members of an object in their order. Any other value has no members.
  void ForEachMember(absl::FunctionRef<void(std::string_view, Json)> visit) const;
  // Like ForEachMember(), but stops at the first error and returns it.
  absl::Status TryEachMember(absl::FunctionRef<absl::Status(std::string_view, Json)> visit) const;

 private:
  friend class JsonDocument;
  explicit Json(const void* value) : value_(value) {}
  const void* value_ = nullptr;
};

// Owns a parsed document and its text. Views stay valid when the document is moved.
class JsonDocument {
 public:
  // The text is parsed in place and kept, so move it in to avoid a copy.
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

// Writes compact JSON. The caller must match each Begin with its End, and pass only valid UTF-8.
// Not thread-safe.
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
  // Writes `json` unchanged. It must be one well-formed value.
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

  // Returns a copy of what has been written.
  std::string Take() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Indents `json`, which must be well formed, for people to read.
std::string IndentJson(const std::string& json);

}  // namespace berth
