#include "kube/chart/schema.h"

#include <fmt/core.h>

#include <cmath>
#include <regex>

#include "absl/strings/numbers.h"
#include "core/text.h"

namespace berth::kube {
namespace {

// std::regex recurses for each character. No setting that has a pattern is nearly as long.
constexpr std::size_t kLongestMatched = 4096;

std::optional<double> NumberIn(Json value) {
  double number = 0;
  const bool is_number = value.IsText() && absl::SimpleAtod(value.String(), &number);
  return is_number && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

bool HasType(Json value, std::string_view type) {
  if (type == "object") return value.IsObject();
  if (type == "array") return value.IsArray();
  if (type == "null") return value.IsNull();
  if (type == "string") return value.IsText();
  if (type == "boolean") return !value.IsText() && !value.Text().empty();
  const std::optional<double> number = NumberIn(value);
  return number && (type == "number" || *number == std::floor(*number));
}

// The texts of a list, or the one text that stands in its place.
std::vector<std::string_view> TextsOf(Json list) {
  std::vector<std::string_view> texts;
  if (list.IsText()) texts.push_back(list.Text());
  for (const Json item : list) texts.push_back(item.Text());
  return texts;
}

absl::Status CheckRange(double number, Json rule) {
  if (const auto least = NumberIn(rule["minimum"]); least && number < *least)
    return Invalid(fmt::format("must be at least {}", *least));
  if (const auto bound = NumberIn(rule["exclusiveMinimum"]); bound && number <= *bound)
    return Invalid(fmt::format("must be above {}", *bound));
  if (const auto most = NumberIn(rule["maximum"]); most && number > *most)
    return Invalid(fmt::format("must be at most {}", *most));
  return absl::OkStatus();
}

absl::Status CheckText(Json value, Json rule) {
  if (std::ssize(value.Text()) < rule["minLength"].Integer().value_or(0))
    return Invalid("is too short");
  const std::string pattern = rule["pattern"].String();
  if (pattern.empty() || (value.Text().size() <= kLongestMatched &&
                          std::regex_search(value.String(), std::regex(pattern)))) {
    return absl::OkStatus();
  }
  return Invalid(fmt::format("{} does not match {}", Quoted(value.Text()), pattern));
}

// Makes the checks that do not look inside a map or a list.
absl::Status CheckValue(Json value, Json rule) {
  const std::vector<std::string_view> types = TextsOf(rule["type"]);
  bool has_type = types.empty();
  bool is_number = false;
  for (const std::string_view type : types) {
    if (!HasType(value, type)) continue;
    has_type = true;
    is_number |= type == "number" || type == "integer";
  }
  if (!has_type) return Invalid("must be of the type " + Join(types, " or "));
  for (const char* keyword : {"enum", "const"}) {
    const std::vector<std::string_view> allowed = TextsOf(rule[keyword]);
    if (!allowed.empty() && std::ranges::count(allowed, value.Text()) == 0)
      return Invalid(fmt::format("{} is not one of {}", Quoted(value.Text()), Join(allowed, ", ")));
  }
  if (is_number) return CheckRange(NumberIn(value).value_or(0), rule);
  return value.IsText() ? CheckText(value, rule) : absl::OkStatus();
}

class SchemaChecker {
 public:
  explicit SchemaChecker(Json schema) : definitions_(schema["definitions"]) {}

  absl::Status Check(Json value, Json rule, const std::string& path) const {
    if (const std::string_view ref = rule["$ref"].Text(); !ref.empty())
      return Check(value, definitions_[ref.substr(ref.rfind('/') + 1)], path);
    BERTH_RETURN_IF_ERROR(Within(path, CheckValue(value, rule)));
    if (rule["not"].IsObject() && Check(value, rule["not"], path).ok())
      return Invalid(fmt::format("{}: {} is not allowed", path, Quoted(value.Text())));
    absl::Status any;
    for (const Json choice : rule["anyOf"]) {
      any = Check(value, choice, path);
      if (any.ok()) break;
    }
    BERTH_RETURN_IF_ERROR(any);
    int position = 0;
    for (const Json item : value)
      BERTH_RETURN_IF_ERROR(Check(item, rule["items"], fmt::format("{}[{}]", path, position++)));
    return value.IsObject() ? CheckMembers(value, rule, path) : absl::OkStatus();
  }

 private:
  absl::Status CheckMembers(Json value, Json rule, const std::string& path) const {
    const auto path_of = [&](std::string_view key) {
      return fmt::format("{}{}{}", path, path.empty() ? "" : ".", key);
    };
    // Helm fills in no defaults inside a list. Elsewhere, null removes a default.
    const bool in_list = path.find('[') != std::string::npos;
    const std::vector<std::string_view> required = TextsOf(rule["required"]);
    for (const std::string_view key : required) {
      if (in_list && value[key].IsNull()) return Invalid(path_of(key) + ": is missing; state it");
    }
    return value.TryEachMember([&](std::string_view key, Json member) {
      const Json known = rule["properties"][key];
      if (known.IsNull() && rule["additionalProperties"].Bool() == false)
        return Invalid(path_of(key) + ": unknown key; check the spelling");
      if (member.IsNull() && !in_list && std::ranges::count(required, key) == 0)
        return absl::OkStatus();
      return Check(member, known.IsNull() ? rule["additionalProperties"] : known, path_of(key));
    });
  }

  Json definitions_;
};

}  // namespace

absl::Status CheckAgainstSchema(Json values, Json schema) {
  return SchemaChecker(schema).Check(values, schema, "");
}

}  // namespace berth::kube
