// The /sys and /proc trees of real machines. topologies/README.md says what each one tests.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>

#include "tests/support/temp_folder.h"

namespace berth::plugin {

inline constexpr const char* kCaptures[] = {"32em64t-2n8c+dax+nvme+mic+dimms",
                                            "48amd64-4pa2n6c-sparse",
                                            "nvidiagpunumanodes",
                                            "offline-cpu0-node0",
                                            "8em64t-2s2ca2c-buggynuma",
                                            "2arm-2c",
                                            "256ia64-64n2s2c"};

// Returns the folder in which a capture is unpacked, once for all tests.
inline std::string CaptureRoot(const std::string& name) {
  static std::map<std::string, TempFolder> roots;
  const auto [root, is_new] = roots.try_emplace(name);
  const std::string unpack =
      fmt::format("tar -C '{}' --strip-components=1 -xf 'tests/deviceplugin/topologies/{}.tar.bz2'",
                  root->second.path(), name);
  EXPECT_EQ(is_new ? std::system(unpack.c_str()) : 0, 0);
  return root->second.path();
}

}  // namespace berth::plugin
