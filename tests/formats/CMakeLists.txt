berth_test(formats_test SINGLE_THREADED
           SOURCES formats_test.cc release_6c431dc.cc LIBRARIES berth_objects)
