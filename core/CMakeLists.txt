berth_library(berth_core *.cc */*.cc)
target_link_libraries(berth_core PUBLIC absl::status absl::statusor absl::strings absl::hash absl::flat_hash_map absl::flat_hash_set fmt::fmt)
