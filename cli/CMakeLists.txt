berth_library(berth_cli */*.cc)
target_link_libraries(berth_cli PUBLIC berth_objects)

add_executable(kubectl-berth main.cc)

if(BERTH_SANITIZE)
  target_link_libraries(kubectl-berth PRIVATE berth_cli berth_version)
else()
  # One static file, since a kubectl plugin is copied to machines that have none of our libraries.
  # Our archives are named as files, because their targets would bring the shared libraries along.
  pkg_check_modules(cli_archives REQUIRED absl_statusor absl_hash absl_time absl_flat_hash_map yaml-cpp)
  target_sources(kubectl-berth PRIVATE static_fmt.cc)
  foreach(library berth_cli berth_objects berth_documents berth_files berth_core berth_version)
    add_dependencies(kubectl-berth ${library})
    target_link_libraries(kubectl-berth PRIVATE $<TARGET_FILE:${library}>)
  endforeach()
  # mold would accept a shared library here, and leave its symbols null.
  target_link_libraries(kubectl-berth PRIVATE -static -fuse-ld=bfd ${cli_archives_STATIC_LDFLAGS})
endif()
