#include "support/yaml.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <sstream>

#include "core/text.h"

namespace berth {
namespace {

constexpr std::size_t kMaxAliasBytes = 64 << 20;

// The spellings that Kubernetes and Helm take for booleans, but for "y" and "n".
std::optional<bool> PlainBool(const std::string& text) {
  static const std::map<std::string, bool> spellings = {
      {"true", true}, {"True", true},   {"TRUE", true},   {"yes", true},    {"Yes", true},
      {"on", true},   {"false", false}, {"False", false}, {"FALSE", false}, {"no", false},
      {"No", false},  {"off", false},   {"YES", true},    {"On", true},     {"ON", true},
      {"NO", false},  {"Off", false},   {"OFF", false}};
  const auto found = spellings.find(text);
  return found == spellings.end() ? std::nullopt : std::optional(found->second);
}

// Rewrites an integer of YAML 1.1 that is not plain decimal. Any other text stays as it is.
std::string InDecimal(const std::string& text) {
  if (text.size() < 2 || std::isdigit(static_cast<unsigned char>(text[0])) == 0) return text;
  std::string digits = text;
  std::erase(digits, '_');
  int base = digits[0] == '0' ? 8 : 10;
  const char* begin = digits.data();
  for (const auto& [prefix, its_base] : {std::pair("0x", 16), {"0o", 8}, {"0b", 2}}) {
    if (!digits.starts_with(prefix)) continue;
    base = its_base;
    begin += 2;
  }
  std::uint64_t number = 0;
  const char* end = digits.data() + digits.size();
  const std::from_chars_result read = std::from_chars(begin, end, number, base);
  return read.ec == std::errc() && read.ptr == end ? std::to_string(number) : text;
}

// Turns one YAML document into JSON text as it is parsed. That is several times faster than
// yaml-cpp's own tree, and lets the limits apply before memory is spent. Throws as yaml-cpp does.
class JsonBuilder : public YAML::EventHandler {
 public:
  // `repeats` is that of ParseManifests(), or null for ParseDocuments().
  explicit JsonBuilder(std::vector<std::string>* repeats) : repeats_(repeats) {}

  std::string Take() { return std::move(document_); }

  void OnDocumentStart(const YAML::Mark&) override { anchors_.clear(); }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Add(mark, {.json = "null"}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const bool is_key = !open_.empty() && open_.back().is_map && !open_.back().key;
    const bool plain = tag == "?" && !is_key;
    if (const std::optional<bool> flag = plain ? PlainBool(text) : std::nullopt)
      return Add(mark, {.json = *flag ? "true" : "false"}, anchor);
    const bool as_kubectl = plain && repeats_ != nullptr;
    Add(mark, {.json = JsonWriter().String(as_kubectl ? InDecimal(text) : text).Take()}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw YAML::ParserException(mark, "an alias contains itself");
    Spend(mark, found->second);
    Add(mark, found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    Open(mark, anchor, false);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    Open(mark, anchor, true);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  using Members = std::vector<std::pair<std::string, std::string>>;  // Both as JSON.
  struct Value {
    std::string json;
    Members members;         // What merging it gives; kept only where it may be merged.
    bool only_maps = false;  // It is a map or a list of maps, as what is merged must be.
  };
  struct Frame {
    YAML::Mark mark;
    YAML::anchor_t anchor = YAML::NullAnchor;
    bool is_map = false;
    bool mergeable = false;
    bool only_maps = true;
    std::string items;
    std::optional<std::string> key;
    int key_line = 0;
    std::map<std::string, std::size_t> keys;  // Positions in `members`.
    Members members;
    Members merged;
  };

  static constexpr std::string_view kMergeKey = "\"<<\"";

  void Spend(const YAML::Mark& mark, const Value& value) {
    alias_bytes_ += value.json.size();
    if (alias_bytes_ > kMaxAliasBytes) {
      throw YAML::ParserException(mark, "anchors and aliases expand past the limit of 64 MiB");
    }
  }

  void Open(const YAML::Mark& mark, YAML::anchor_t anchor, bool is_map) {
    if (std::ssize(open_) >= kMaxNesting) {
      throw YAML::ParserException(mark,
                                  fmt::format("nested deeper than the limit of {}", kMaxNesting));
    }
    const bool mergeable = anchor != YAML::NullAnchor ||
                           (!open_.empty() && (open_.back().is_map ? open_.back().key == kMergeKey
                                                                   : open_.back().mergeable));
    open_.push_back({.mark = mark, .anchor = anchor, .is_map = is_map, .mergeable = mergeable});
  }

  void Close() {
    Frame frame = std::move(open_.back());
    open_.pop_back();
    Value value{.only_maps = frame.only_maps};
    if (frame.is_map) {
      for (auto& member : frame.merged) {
        if (frame.keys.emplace(member.first, frame.members.size()).second)
          frame.members.push_back(std::move(member));
      }
      for (const auto& [key, json] : frame.members) {
        frame.items.append(frame.items.empty() ? "" : ",").append(key).append(":").append(json);
      }
    }
    value.json = frame.is_map ? "{" + frame.items + "}" : "[" + frame.items + "]";
    if (frame.mergeable) value.members = std::move(frame.members);
    Add(frame.mark, std::move(value), frame.anchor);
  }

  void Add(const YAML::Mark& mark, Value value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      Spend(mark, value);
      anchors_[anchor] = value;
    }
    if (open_.empty()) {
      document_ = std::move(value.json);
      return;
    }
    Frame& frame = open_.back();
    if (!frame.is_map) {
      frame.items.append(frame.items.empty() ? "" : ",").append(value.json);
      frame.only_maps &= value.json.starts_with('{');
      if (frame.mergeable) {
        frame.members.insert(frame.members.end(), value.members.begin(), value.members.end());
      }
    } else if (!frame.key) {
      if (!value.json.starts_with('"')) throw YAML::ParserException(mark, "a key is not text");
      if (repeats_ == nullptr && frame.keys.contains(value.json)) {
        throw YAML::ParserException(mark, "the key " + value.json + " is repeated");
      }
      frame.key = std::move(value.json);
      frame.key_line = mark.line + 1;
    } else {
      if (frame.key == kMergeKey) {
        if (!value.only_maps)
          throw YAML::ParserException(mark, "<< takes a map or a list of maps, such as *defaults");
        frame.merged.insert(frame.merged.end(), value.members.begin(), value.members.end());
      } else {
        SetMember(frame, std::move(*frame.key), std::move(value.json));
      }
      frame.key.reset();
    }
  }

  void SetMember(Frame& frame, std::string key, std::string json) {
    const auto [position, is_new] = frame.keys.emplace(key, frame.members.size());
    if (is_new) {
      frame.members.emplace_back(std::move(key), std::move(json));
    } else if (std::string& earlier = frame.members[position->second].second; earlier != json) {
      repeats_->push_back(
          fmt::format("{} on line {}", Quoted(key.substr(1, key.size() - 2)), frame.key_line));
      earlier = std::move(json);
    }
  }

  std::vector<std::string>* repeats_;
  std::vector<Frame> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  std::size_t alias_bytes_ = 0;
  std::string document_;
};

// RapidJSON finds the first of two equal keys, and kubectl the last.
void CopyWithLastKeys(Json value, JsonWriter& out, std::vector<std::string>& repeats) {
  if (value.IsObject()) {
    std::map<std::string_view, Json> members;
    value.ForEachMember([&](std::string_view key, Json member) {
      if (!members.insert_or_assign(key, member).second) repeats.push_back(Quoted(key));
    });
    out.BeginObject();
    for (const auto& [key, member] : members) CopyWithLastKeys(member, out.Key(key), repeats);
    out.EndObject();
  } else if (value.IsArray()) {
    out.BeginArray();
    for (const Json item : value) CopyWithLastKeys(item, out, repeats);
    out.EndArray();
  } else if (value.IsText()) {
    out.String(value.Text());
  } else {
    out.Raw(value.IsNull() ? "null" : value.Text());
  }
}

// Returns a key that some object within `value` has twice.
std::optional<std::string_view> RepeatedKey(Json value) {
  std::optional<std::string_view> repeated;
  std::vector<std::string_view> keys;
  value.ForEachMember([&](std::string_view key, Json member) {
    keys.push_back(key);
    if (!repeated) repeated = RepeatedKey(member);
  });
  for (const Json item : value) {
    if (!repeated) repeated = RepeatedKey(item);
  }
  std::sort(keys.begin(), keys.end());
  const auto twice = std::adjacent_find(keys.begin(), keys.end());
  return twice != keys.end() ? *twice : repeated;
}

// The objects of a stream of JSON objects, as `jq` and several runs of `kubectl -o json` write it.
// None if the text is anything else.
std::optional<std::vector<JsonDocument>> ParseJsonStream(std::string_view text) {
  std::vector<JsonDocument> documents;
  while (!(text = Trim(text)).empty()) {
    if (!text.starts_with('{')) return std::nullopt;
    std::size_t end = 0;
    bool in_string = false;
    for (std::size_t depth = 0; end < text.size() && (end == 0 || depth > 0); ++end) {
      if (in_string && text[end] == '\\') {
        ++end;
      } else if (text[end] == '"') {
        in_string = !in_string;
      } else if (!in_string) {
        depth += (text[end] == '{') - (text[end] == '}');
      }
    }
    auto document = JsonDocument::Parse(std::string(text.substr(0, end)));
    if (!document.ok()) return std::nullopt;
    documents.push_back(*std::move(document));
    text.remove_prefix(std::min(end, text.size()));
  }
  return documents;
}

// Files that were joined with `cat` have a byte order mark at the start of each. yaml-cpp does not
// take a lone CR for the end of a line, so one comment would swallow the file.
void Tidy(std::string& text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  if (text.find('\0') != std::string::npos) return;  // UTF-16, which yaml-cpp decodes.
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == kMark[0] && (kept == 0 || text[kept - 1] == '\n') &&
        text.compare(at, kMark.size(), kMark) == 0) {
      at += kMark.size() - 1;
    } else {
      text[kept++] = text[at] == '\r' && text[at + 1] != '\n' ? '\n' : text[at];
    }
  }
  text.resize(kept);
}

// Quoted, so that a tab or another invisible character shows.
std::string LineOf(std::istringstream& stream, int number) {
  stream.clear();
  stream.seekg(0);
  std::string line;
  while (number-- >= 0 && std::getline(stream, line)) {
  }
  return Quoted(line);
}

void Emit(const YAML::Node& node, YAML::Emitter& out) {
  if (node.IsScalar()) {
    // A JSON string that YAML would read as a number, a boolean or a time keeps its quotes.
    const std::string& text = node.Scalar();
    const bool lookalike = PlainBool(text) || text == "y" || text == "n" ||
                           InDecimal(text) != text ||
                           text.find_first_not_of("0123456789+-.:_eETZ") == std::string::npos;
    if (node.Tag() == "!" && lookalike) out << YAML::DoubleQuoted;
    out << text;
  } else if (node.IsMap()) {
    out << (node.size() == 0 ? YAML::Flow : YAML::Block) << YAML::BeginMap;
    for (const auto& member : node) {
      Emit(member.first, out);
      Emit(member.second, out);
    }
    out << YAML::EndMap;
  } else if (node.IsSequence()) {
    out << (node.size() == 0 ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const YAML::Node& item : node) Emit(item, out);
    out << YAML::EndSeq;
  } else {
    out << YAML::Null;
  }
}

absl::StatusOr<std::vector<JsonDocument>> ParseYaml(std::string text,
                                                    std::vector<std::string>* repeats) {
  std::vector<JsonDocument> documents;
  // Each document takes at least one character, but yaml-cpp can find empty ones for ever in
  // text that it does not understand.
  std::size_t documents_left = text.size() + 1;
  std::istringstream stream(std::move(text));
  try {
    YAML::Parser parser(stream);
    JsonBuilder builder(repeats);
    while (parser.HandleNextDocument(builder)) {
      if (documents_left-- == 0) return Invalid("not YAML: a stray character between documents");
      BERTH_ASSIGN_OR_RETURN(JsonDocument document, JsonDocument::Parse(builder.Take()));
      if (!document.root().IsNull()) documents.push_back(std::move(document));
    }
  } catch (const YAML::Exception& error) {
    return Invalid(fmt::format("line {}, column {}: {}, in {}", error.mark.line + 1,
                               error.mark.column + 1, error.msg, LineOf(stream, error.mark.line)));
  }
  return documents;
}

}  // namespace

absl::StatusOr<std::vector<JsonDocument>> ParseDocuments(std::string text) {
  Tidy(text);
  std::optional<std::vector<JsonDocument>> documents = ParseJsonStream(text);
  if (!documents) return ParseYaml(std::move(text), nullptr);
  for (const JsonDocument& document : *documents) {
    if (const std::optional<std::string_view> key = RepeatedKey(document.root()))
      return Invalid("the key " + Quoted(*key) + " is repeated");
  }
  return *std::move(documents);
}

absl::StatusOr<std::vector<JsonDocument>> ParseManifests(std::string text,
                                                         std::vector<std::string>& repeats) {
  Tidy(text);
  std::optional<std::vector<JsonDocument>> documents = ParseJsonStream(text);
  if (!documents) return ParseYaml(std::move(text), &repeats);
  for (JsonDocument& document : *documents) {
    if (!RepeatedKey(document.root())) continue;
    JsonWriter out;
    CopyWithLastKeys(document.root(), out, repeats);
    BERTH_ASSIGN_OR_RETURN(document, JsonDocument::Parse(out.Take()));
  }
  return *std::move(documents);
}

std::string JsonToYaml(const std::string& json) {
  YAML::Emitter out;
  Emit(YAML::Load(json), out);
  return std::string(out.c_str()) + "\n";
}

}  // namespace berth
