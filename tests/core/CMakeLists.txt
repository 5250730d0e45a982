berth_test(core_test SINGLE_THREADED
           SOURCES cores_test.cc demand_test.cc disks_test.cc node_sampler_test.cc place_test.cc
           pod_mix_test.cc properties_test.cc quantity_test.cc room_test.cc
           spare_test.cc victims_test.cc LIBRARIES berth_core)
