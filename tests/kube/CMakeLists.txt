berth_test(objects_test SOURCES chart_test.cc config_test.cc documents_test.cc objects_test.cc
                   pinning_test.cc pod_trust_test.cc scratch_layout_test.cc
           LIBRARIES berth_chart)
