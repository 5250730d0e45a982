#include "support/yaml.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "core/text.h"

namespace berth {
namespace {

constexpr std::size_t kMaxAliasBytes = 64 << 20;

// The spellings that Kubernetes and Helm take for booleans, but for "y" and "n".
std::optional<bool> PlainBool(const std::string& text) {
  static const std::map<std::string, bool> spellings = {
      {"true", true},   {"True", true}, {"TRUE", true},   {"yes", true},
      {"Yes", true},    {"on", true},   {"false", false}, {"False", false},
      {"FALSE", false}, {"no", false},  {"No", false},    {"off", false}};
  const auto found = spellings.find(text);
  return found == spellings.end() ? std::nullopt : std::optional(found->second);
}

// Turns one YAML document into JSON text as it is parsed. That is several times faster than
// yaml-cpp's own tree, and lets the limits apply before memory is spent. Throws as yaml-cpp does.
class JsonBuilder : public YAML::EventHandler {
 public:
  std::string Take() { return std::move(document_); }

  void OnDocumentStart(const YAML::Mark&) override { anchors_.clear(); }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Add(mark, {.json = "null"}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const bool is_key = !open_.empty() && open_.back().is_map && !open_.back().key;
    const std::optional<bool> flag = tag == "?" && !is_key ? PlainBool(text) : std::nullopt;
    Add(mark, {.json = flag ? (*flag ? "true" : "false") : JsonWriter().String(text).Take()},
        anchor);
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
    Members members;  // What merging it gives; kept only where it may be merged.
  };
  struct Frame {
    YAML::Mark mark;
    YAML::anchor_t anchor = YAML::NullAnchor;
    bool is_map = false;
    bool mergeable = false;
    std::string items;
    std::optional<std::string> key;
    std::set<std::string> keys;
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
    Value value;
    if (frame.is_map) {
      for (auto& member : frame.merged) {
        if (frame.keys.insert(member.first).second) frame.members.push_back(std::move(member));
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
      if (frame.mergeable) {
        frame.members.insert(frame.members.end(), value.members.begin(), value.members.end());
      }
    } else if (!frame.key) {
      if (!value.json.starts_with('"')) throw YAML::ParserException(mark, "a key is not text");
      if (value.json != kMergeKey && !frame.keys.insert(value.json).second) {
        throw YAML::ParserException(mark, "the key " + value.json + " is repeated");
      }
      frame.key = std::move(value.json);
    } else {
      if (frame.key == kMergeKey) {
        frame.merged.insert(frame.merged.end(), value.members.begin(), value.members.end());
      } else {
        frame.members.emplace_back(std::move(*frame.key), std::move(value.json));
      }
      frame.key.reset();
    }
  }

  std::vector<Frame> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  std::size_t alias_bytes_ = 0;
  std::string document_;
};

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

}  // namespace

absl::StatusOr<std::vector<JsonDocument>> ParseDocuments(std::string text) {
  Tidy(text);
  if (auto documents = ParseJsonStream(text)) return *std::move(documents);

  std::vector<JsonDocument> documents;
  // Each document takes at least one character, but yaml-cpp can find empty ones for ever in
  // text that it does not understand.
  std::size_t documents_left = text.size() + 1;
  std::istringstream stream(std::move(text));
  try {
    YAML::Parser parser(stream);
    JsonBuilder builder;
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

std::string JsonToYaml(const std::string& json) {
  YAML::Emitter out;
  Emit(YAML::Load(json), out);
  return std::string(out.c_str()) + "\n";
}

}  // namespace berth
