// Files as people save them, read into the same documents as the API server's JSON.
#pragma once

#include <string>
#include <vector>

#include "support/json.h"

namespace berth {

// Reads YAML or JSON: any number of documents, of which empty ones are dropped. Anchors and merge
// keys are expanded. Refuses a repeated key, nesting past kMaxNesting, and aliases that expand to
// more than 64 MiB.
absl::StatusOr<std::vector<JsonDocument>> ParseDocuments(std::string text);

// Well-formed JSON as block YAML.
std::string JsonToYaml(const std::string& json);

}  // namespace berth
