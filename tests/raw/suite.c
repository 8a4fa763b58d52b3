#include "raw/fixture.h"

Suite *make_suite(void)
{
    Suite *suite = suite_create("raw");
    add_encoder_tests(suite);
    add_rare_page_tests(suite);
    add_round_trip_tests(suite);
    add_o2_tests(suite);
    add_fault_tests(suite);
    add_frame_fault_tests(suite);
    add_sweep_tests(suite);
    add_list_tests(suite);
    add_calibration_tests(suite);
    add_call_tests(suite);
    add_replay_tests(suite);
    return suite;
}
