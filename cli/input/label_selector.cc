#include "cli/input/label_selector.h"

#include <fmt/core.h>

#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

namespace berth::cli {
namespace {

// Each Take method skips blanks first, and leaves the text as it is if it finds nothing.
class Scanner {
 public:
  explicit Scanner(absl::string_view text) : rest_(text) {}

  bool Take(absl::string_view token) { return !AtEnd() && absl::ConsumePrefix(&rest_, token); }
  std::string TakeWord() {
    if (AtEnd()) return "";
    std::string word(rest_.substr(0, rest_.find_first_of(" \t,=!()<>")));
    rest_.remove_prefix(word.size());
    return word;
  }
  bool AtEnd() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return rest_.empty();
  }

 private:
  absl::string_view rest_;
};

std::optional<Requirement> TakeRequirement(Scanner& scanner) {
  const bool negated = scanner.Take("!");
  const std::string key = scanner.TakeWord();
  if (key.empty()) return std::nullopt;
  if (negated) return Requirement{key, "DoesNotExist"};

  constexpr std::pair<const char*, const char*> kSigns[] = {
      {"!=", "NotIn"}, {"==", "In"}, {"=", "In"}, {">", "Gt"}, {"<", "Lt"}};
  for (const auto& [sign, op] : kSigns) {
    if (scanner.Take(sign)) return Requirement{key, op, {scanner.TakeWord()}};
  }

  const std::string word = scanner.TakeWord();
  if (word.empty()) return Requirement{key, "Exists"};
  if ((word != "in" && word != "notin") || !scanner.Take("(")) return std::nullopt;
  Requirement set{key, word == "in" ? "In" : "NotIn"};
  do {
    set.values.push_back(scanner.TakeWord());
  } while (scanner.Take(","));
  if (!scanner.Take(")")) return std::nullopt;
  return set;
}

}  // namespace

absl::StatusOr<Requirements> ParseLabelSelector(const std::string& text) {
  Scanner scanner(text);
  Requirements requirements;
  while (!scanner.AtEnd()) {
    const bool separated = requirements.empty() || scanner.Take(",");
    const std::optional<Requirement> next = TakeRequirement(scanner);
    if (!separated || !next) {
      return Invalid(fmt::format(
          "\"{}\" is not a label selector; write it like \"pool=data,zone in (a,b),!spot\"", text));
    }
    requirements.push_back(*next);
  }
  return requirements;
}

}  // namespace berth::cli
