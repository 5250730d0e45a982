# The request decoder stands alone, so that a fuzzer links little else.
berth_library(berth_extender_wire verbs/json_scan.cc verbs/replies.cc verbs/requests.cc)
target_link_libraries(berth_extender_wire PUBLIC berth_objects)

berth_library(berth_extender *.cc cache/*.cc controllers/*.cc room/*.cc
              verbs/binder.cc verbs/catch_up.cc verbs/verbs.cc)
target_link_libraries(berth_extender PUBLIC berth_api berth_extender_wire absl::flat_hash_map
                      PRIVATE absl::flat_hash_set)

find_package(OpenSSL REQUIRED)
berth_library(berth_webhook webhook/*.cc)
target_link_libraries(berth_webhook PUBLIC berth_api PRIVATE OpenSSL::Crypto)

add_executable(berth-extender main.cc)
target_link_libraries(berth-extender PRIVATE berth_extender berth_webhook)
