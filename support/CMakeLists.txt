add_library(berth_files STATIC files.cc)
target_link_libraries(berth_files PUBLIC berth_core)

berth_library(berth_documents json.cc yaml.cc)
target_link_libraries(berth_documents PUBLIC berth_core PRIVATE yaml-cpp)

add_library(berth_version STATIC version.cc)
target_compile_definitions(berth_version PRIVATE BERTH_VERSION="${PROJECT_VERSION}")

# What both daemons need around their own work.
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp REQUIRED)
berth_library(berth_support daemon.cc http_connection.cc http_server.cc log.cc metrics.cc
              status_server.cc tls.cc)
target_link_libraries(berth_support
  PUBLIC berth_files berth_version Threads::Threads
  PRIVATE OpenSSL::SSL PkgConfig::httplib prometheus-cpp::core spdlog::spdlog)
