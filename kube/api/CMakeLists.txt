find_package(OpenSSL REQUIRED)
berth_library(berth_api *.cc)
target_link_libraries(berth_api
  PUBLIC berth_objects berth_support
  PRIVATE absl::time OpenSSL::SSL PkgConfig::httplib)
