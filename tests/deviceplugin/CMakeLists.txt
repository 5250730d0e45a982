file(GLOB sources CONFIGURE_DEPENDS *.cc)
berth_test(deviceplugin_test SOURCES ${sources} LIBRARIES berth_plugin berth_fake_api berth_proto)
