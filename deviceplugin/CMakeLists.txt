pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)

# Reading the machine is a library of its own, so that fuzzers can link the parsers without gRPC.
berth_library(berth_host host/*.cc)
target_link_libraries(berth_host PUBLIC berth_core berth_files Threads::Threads
                      PRIVATE PkgConfig::hwloc)

berth_library(berth_plugin *.cc allocation/*.cc cluster/*.cc commands/*.cc enforcement/*.cc
              kubelet/*.cc loop/*.cc report/*.cc scratch/*.cc spare/*.cc state/*.cc usage/*.cc)
target_link_libraries(berth_plugin PUBLIC berth_host berth_objects berth_api berth_support
                      PRIVATE berth_chart berth_proto)

add_executable(berth-deviceplugin main.cc)
target_link_libraries(berth-deviceplugin PRIVATE berth_plugin)
