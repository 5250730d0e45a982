#include "kube/objects/volume_objects.h"

#include <fmt/core.h>

#include "core/units/quantity.h"

namespace berth::kube {
namespace {

Amount Storage(Json list, Rounding rounding) {
  return ParseQuantity(list["storage"].Text(), kDiskSpace, rounding).value_or(0);
}

std::string ClaimKey(Json names) {
  const std::string_view ns = names["namespace"].Text();
  return fmt::format("{}/{}", ns.empty() ? "default" : ns, names["name"].Text());
}

std::set<std::string> AccessModes(Json spec) {
  std::set<std::string> modes;
  for (const Json mode : spec["accessModes"]) modes.insert(mode.String());
  return modes;
}

bool IsBlock(Json spec) { return spec["volumeMode"].Text() == "Block"; }

}  // namespace

std::optional<LocalVolume> DecodeLocalVolume(Json object,
                                             const std::set<std::string>& local_classes) {
  const Json spec = object["spec"];
  const Json path = spec[spec["local"].IsObject() ? "local" : "hostPath"]["path"];
  const bool of_local_class = local_classes.contains(spec["storageClassName"].String()) &&
                              spec["nodeAffinity"]["required"]["nodeSelectorTerms"].size() > 0;
  if (!path.IsText() && !of_local_class) return std::nullopt;
  const std::string_view phase = object["status"]["phase"].Text();
  LocalVolume local{
      .volume = {.name = object["metadata"]["name"].String(),
                 .storage_class = spec["storageClassName"].String(),
                 .size = Storage(spec["capacity"], Rounding::kDown),
                 .claim = spec["claimRef"].IsObject() ? ClaimKey(spec["claimRef"]) : "",
                 .released = phase == "Released" || phase == "Failed",
                 .block = IsBlock(spec),
                 .access_modes = AccessModes(spec),
                 .labels = DecodeLabels(object["metadata"]["labels"])},
      .path = path.String(),
      .made_on_use = spec["hostPath"]["type"].Text() == "DirectoryOrCreate"};
  local.affinity = DecodeNodeSelector(spec["nodeAffinity"]["required"]);
  return local;
}

Claim DecodeClaim(Json object) {
  const Json spec = object["spec"];
  return {.key = ClaimKey(object["metadata"]),
          .storage_class = spec["storageClassName"].String(),
          .size = Storage(spec["resources"]["requests"], Rounding::kUp),
          .volume = spec["volumeName"].String(),
          .block = IsBlock(spec),
          .access_modes = AccessModes(spec),
          .selector = DecodeLabelSelector(spec["selector"]),
          .selected_node =
              object["metadata"]["annotations"]["volume.kubernetes.io/selected-node"].String(),
          .deleting = object["metadata"]["deletionTimestamp"].IsText()};
}

}  // namespace berth::kube
