pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)

# Reading the machine. Apart, so that fuzzers can link the parsers without gRPC.
berth_library(berth_host host/*.cc)
target_link_libraries(berth_host PUBLIC berth_core berth_files PRIVATE PkgConfig::hwloc)

berth_library(berth_plugin *.cc admission/*.cc commands/*.cc kubelet/*.cc report/*.cc scratch/*.cc)
target_link_libraries(berth_plugin PUBLIC berth_host berth_objects berth_api berth_support
                      PRIVATE berth_proto)

add_executable(berth-deviceplugin main.cc)
target_link_libraries(berth-deviceplugin PRIVATE berth_plugin)
