# The chart's own checks of a values file. Its schema is compiled in, so the two cannot drift apart.
set(schema_file ${PROJECT_SOURCE_DIR}/charts/berth/values.schema.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema_file})
file(READ ${schema_file} schema)
file(CONFIGURE OUTPUT values_schema.inc CONTENT "R\"schema(@schema@)schema\"\n" @ONLY)

berth_library(berth_chart *.cc)
target_include_directories(berth_chart PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(berth_chart PUBLIC berth_objects)
