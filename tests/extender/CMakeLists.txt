berth_test(extender_test
           SOURCES bind_test.cc cache_test.cc controllers_test.cc filter_test.cc fixture.cc
                   leader_election_test.cc preferences_test.cc quota_test.cc requests_test.cc
                   room_test.cc steering_test.cc work_queue_test.cc certificate_test.cc review_test.cc
           LIBRARIES berth_extender berth_webhook berth_fake_api)
