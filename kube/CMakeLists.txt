# Objects to and from the model. No network, so that the command-line tool can link it alone.
berth_library(berth_objects config/*.cc objects/*.cc)
target_link_libraries(berth_objects PUBLIC berth_core berth_documents berth_files PRIVATE absl::time)

add_subdirectory(api)
add_subdirectory(chart)
