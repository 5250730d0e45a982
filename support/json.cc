#include "support/json.h"

#include <fmt/core.h>
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include "core/text.h"

namespace berth {
namespace {

using rapidjson::SizeType;

const rapidjson::Value& ValueOf(const void* value) {
  static const rapidjson::Value null;
  return value != nullptr ? *static_cast<const rapidjson::Value*>(value) : null;
}

std::string_view View(const rapidjson::Value& string) {
  return {string.GetString(), string.GetStringLength()};
}

// Builds a document, and stops the parser before its recursion can exhaust the stack.
class DepthGuard : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, DepthGuard> {
 public:
  DepthGuard(rapidjson::Document& document, int limit) : document_(document), limit_(limit) {}

  bool Null() { return document_.Null(); }
  bool Bool(bool value) { return document_.Bool(value); }
  // Keys and numbers come here too.
  bool String(const char* text, SizeType size, bool copy) {
    return document_.String(text, size, copy);
  }
  bool StartObject() { return ++depth_ <= limit_ && document_.StartObject(); }
  bool StartArray() { return ++depth_ <= limit_ && document_.StartArray(); }
  bool EndObject(SizeType count) { return --depth_ >= 0 && document_.EndObject(count); }
  bool EndArray(SizeType count) { return --depth_ >= 0 && document_.EndArray(count); }

 private:
  rapidjson::Document& document_;
  const int limit_;
  int depth_ = 0;
};

}  // namespace

bool Json::IsNull() const { return ValueOf(value_).IsNull(); }
bool Json::IsObject() const { return ValueOf(value_).IsObject(); }
bool Json::IsArray() const { return ValueOf(value_).IsArray(); }
bool Json::IsText() const { return ValueOf(value_).IsString(); }

Json Json::operator[](std::string_view key) const {
  if (!IsObject()) return {};
  for (const auto& member : ValueOf(value_).GetObject()) {
    if (View(member.name) == key) return Json(&member.value);
  }
  return {};
}

std::string_view Json::Text() const {
  const rapidjson::Value& value = ValueOf(value_);
  if (value.IsString()) return View(value);
  if (value.IsBool()) return value.GetBool() ? "true" : "false";
  return "";
}

std::optional<std::int64_t> Json::Integer() const {
  const std::string_view text = Text();
  return ParseInteger(text.ends_with(".0") ? text.substr(0, text.size() - 2) : text);
}

std::optional<bool> Json::Bool() const {
  const std::string_view text = Text();
  if (text != "true" && text != "false") return std::nullopt;
  return text == "true";
}

Json::Iterator& Json::Iterator::operator++() {
  at_ = static_cast<const rapidjson::Value*>(at_) + 1;
  return *this;
}

Json::Iterator Json::begin() const {
  return Iterator(IsArray() ? ValueOf(value_).Begin() : nullptr);
}
Json::Iterator Json::end() const { return Iterator(IsArray() ? ValueOf(value_).End() : nullptr); }

std::size_t Json::size() const {
  if (IsObject()) return ValueOf(value_).MemberCount();
  return IsArray() ? ValueOf(value_).Size() : 0;
}

void Json::ForEachMember(absl::FunctionRef<void(std::string_view, Json)> visit) const {
  if (!IsObject()) return;
  for (const auto& member : ValueOf(value_).GetObject()) {
    visit(View(member.name), Json(&member.value));
  }
}

absl::Status Json::TryEachMember(
    absl::FunctionRef<absl::Status(std::string_view, Json)> visit) const {
  absl::Status status;
  ForEachMember([&](std::string_view key, Json value) {
    if (status.ok()) status = visit(key, value);
  });
  return status;
}

struct JsonDocument::State {
  explicit State(std::string source)
      : text(std::move(source)),
        allocator(std::clamp<std::size_t>(text.size() * 2, 1024, 64 << 10)),
        document(&allocator) {}

  std::string text;  // The document's strings point into it.
  rapidjson::MemoryPoolAllocator<> allocator;
  rapidjson::Document document;
};

JsonDocument::JsonDocument() = default;
JsonDocument::JsonDocument(JsonDocument&&) noexcept = default;
JsonDocument& JsonDocument::operator=(JsonDocument&&) noexcept = default;
JsonDocument::~JsonDocument() = default;

absl::StatusOr<JsonDocument> JsonDocument::Parse(std::string text, int max_nesting) {
  // RapidJSON would take a NUL for the end, and pass over what follows.
  if (const std::size_t nul = text.find('\0'); nul != std::string::npos) {
    return Invalid(fmt::format("not JSON: a NUL character at byte {}", nul));
  }
  JsonDocument parsed;
  parsed.state_ = std::make_unique<State>(std::move(text));
  rapidjson::Reader reader;
  auto generate = [&](rapidjson::Document& document) {
    rapidjson::InsituStringStream stream(parsed.state_->text.data());
    DepthGuard guard(document, max_nesting);
    return !reader
                .Parse<rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag>(stream,
                                                                                            guard)
                .IsError();
  };
  parsed.state_->document.Populate(generate);
  if (reader.GetParseErrorCode() == rapidjson::kParseErrorTermination) {
    return Invalid(fmt::format("JSON is nested deeper than the limit of {}", max_nesting));
  }
  if (reader.HasParseError()) {
    return Invalid(fmt::format("not JSON at byte {}: {}", reader.GetErrorOffset(),
                               rapidjson::GetParseError_En(reader.GetParseErrorCode())));
  }
  return parsed;
}

Json JsonDocument::root() const {
  return Json(static_cast<const rapidjson::Value*>(&state_->document));
}

struct JsonWriter::State {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> writer{buffer};
};

JsonWriter::JsonWriter() : state_(std::make_unique<State>()) {}
JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::BeginObject() { return state_->writer.StartObject(), *this; }
JsonWriter& JsonWriter::EndObject() { return state_->writer.EndObject(), *this; }
JsonWriter& JsonWriter::BeginArray() { return state_->writer.StartArray(), *this; }
JsonWriter& JsonWriter::EndArray() { return state_->writer.EndArray(), *this; }
JsonWriter& JsonWriter::Key(std::string_view key) { return String(key); }
JsonWriter& JsonWriter::Int(std::int64_t number) { return state_->writer.Int64(number), *this; }
JsonWriter& JsonWriter::Bool(bool value) { return state_->writer.Bool(value), *this; }
JsonWriter& JsonWriter::Null() { return state_->writer.Null(), *this; }

JsonWriter& JsonWriter::String(std::string_view text) {
  state_->writer.String(text.empty() ? "" : text.data(), static_cast<SizeType>(text.size()));
  return *this;
}

JsonWriter& JsonWriter::Raw(std::string_view json) {
  state_->writer.RawValue(json.data(), json.size(), rapidjson::kObjectType);
  return *this;
}

std::string JsonWriter::Take() const {
  return {state_->buffer.GetString(), state_->buffer.GetSize()};
}

std::string IndentJson(const std::string& json) {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer(buffer);
  writer.SetIndent(' ', 2);
  rapidjson::StringStream stream(json.c_str());
  rapidjson::Reader().Parse<rapidjson::kParseFullPrecisionFlag>(stream, writer);
  return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace berth
