// Checks a values file against the part of JSON Schema that the chart's values.schema.json uses.
#pragma once

#include "support/json.h"

namespace berth::kube {

// The error names the key. Helm merges the chart's defaults into `values` first, so a required key
// may be left out unless it is inside a list. Json does not tell "2" from 2, so both pass wherever
// either does.
absl::Status CheckAgainstSchema(Json values, Json schema);

}  // namespace berth::kube
