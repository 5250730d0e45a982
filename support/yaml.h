// Reads YAML files into the same documents as the API server's JSON, so that one decoder serves
// both.
#pragma once

#include <string>
#include <vector>

#include "support/json.h"

namespace berth {

// Parses YAML or JSON that holds any number of documents, and drops the empty ones. Anchors and
// merge keys are expanded. It is an error if a key is repeated, if the nesting is deeper than
// kMaxNesting, or if aliases expand to more than 64 MiB.
absl::StatusOr<std::vector<JsonDocument>> ParseDocuments(std::string text);

// The same for manifests, which are read as kubectl reads them. Integers such as 0x10, 010 and
// 1_000 are made decimal, and the last value of a repeated key counts. For each repetition that
// changes the value, a line is added to `repeats`.
absl::StatusOr<std::vector<JsonDocument>> ParseManifests(std::string text,
                                                         std::vector<std::string>& repeats);

// Converts `json`, which must be well formed, to YAML in block style.
std::string JsonToYaml(const std::string& json);

}  // namespace berth
