#include "extender/verbs/json_scan.h"

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <array>

#include "support/json.h"

namespace berth::extender {
namespace {

using Kind = ScannedValue::Kind;
using rapidjson::SizeType;

class Scanner : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Scanner> {
 public:
  Scanner(const rapidjson::StringStream& input,
          absl::FunctionRef<absl::Status(const ScannedValue&)> visit)
      : input_(input), visit_(visit) {}

  bool Default() { return Visit(Kind::kOther, {}); }
  bool RawNumber(const char* /*text*/, SizeType /*size*/, bool /*copy*/) { return Default(); }
  bool Null() { return Visit(Kind::kNull, {}); }
  bool String(const char* text, SizeType size, bool /*copy*/) {
    return Visit(Kind::kString, {text, size});
  }
  bool Key(const char* text, SizeType size, bool /*copy*/) {
    if (depth_ <= kScanDepth) path_[depth_ - 1].assign(text, size);
    return true;
  }
  bool StartObject() { return Open(); }
  bool StartArray() { return Open(); }
  bool EndObject(SizeType /*count*/) { return Close(Kind::kObject); }
  bool EndArray(SizeType /*count*/) { return Close(Kind::kArray); }

  const absl::Status& status() const { return status_; }

 private:
  // The reader has just taken the bracket, here and in Close().
  bool Open() {
    if (depth_ <= kScanDepth) starts_[depth_] = input_.src_ - 1;
    if (depth_ < kScanDepth) path_[depth_].clear();
    if (++depth_ <= kMaxNesting) return true;
    status_ = Invalid(fmt::format("JSON is nested deeper than the limit of {}", kMaxNesting));
    return false;
  }

  bool Close(Kind kind) {
    return --depth_ > kScanDepth || Visit(kind, {starts_[depth_], input_.src_});
  }

  bool Visit(Kind kind, std::string_view text) {
    if (depth_ > kScanDepth) return true;
    status_ = visit_({{path_.data(), depth_}, kind, text});
    return status_.ok();
  }

  const rapidjson::StringStream& input_;
  absl::FunctionRef<absl::Status(const ScannedValue&)> visit_;
  std::size_t depth_ = 0;
  std::array<std::string, kScanDepth> path_;
  std::array<const char*, kScanDepth + 1> starts_{};
  absl::Status status_;
};

}  // namespace

absl::Status ScanJson(const std::string& json,
                      absl::FunctionRef<absl::Status(const ScannedValue&)> visit) {
  rapidjson::StringStream input(json.c_str());
  Scanner scanner(input, visit);
  const rapidjson::ParseResult result =
      rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(input, scanner);
  BERTH_RETURN_IF_ERROR(scanner.status());
  if (result && input.Tell() == json.size()) return absl::OkStatus();
  return Invalid(fmt::format("not JSON at byte {}: {}", result ? input.Tell() : result.Offset(),
                             result ? "a NUL character" : GetParseError_En(result.Code())));
}

}  // namespace berth::extender
