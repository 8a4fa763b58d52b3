#include "shell.h"

static const char *const SAME_DETECTOR[] = {
    "{\"sectors\": 1, \"rows\": 2, \"pads_per_row\": [600, 600]}",
    "{\"pads_per_row\": [600, 600], \"name\": \"prototype\", \"row_x_cm\": null}",
    "\xEF\xBB\xBF{\r\n\t\"pads_per_row\": 6e2,\r\n\t\"rows\": 2.0\r\n}\r\n",
    "{\"Pads_Per_Row\": [600.0, 60E1], \"SECTORS\": 1, \"comment\": [{\"a\": \"\u00b5m\"}]}",
    ("{\"pads_per_row\": 600, \"row_x_cm\": [10, 11], \"pad_width_cm\": 0.2, \"pad_length_cm\": "
     "[1, "
     "1],"
     " \"drift_length_cm\": 50, \"drift_cm_per_bin\": 0.4, \"layer_thickness_x0\": [0.01]}"),
};

START_TEST(a_tpc_may_be_written_in_several_ways)
{
    const tpcgpu_digit digit = {.time = 5, .charge = 50, .row = 1, .pad = 590};
    write_array("frame", "digits.npy", &NPY_DIGIT, 0, &digit, 1);
    write_text("detector.json", SAME_DETECTOR[_i]);
    SUCCEEDS("tpcgpu clusterize frame frame --detector detector.json");
    uint64_t rows;
    uint32_t *counts = load_records("frame/cluster_counts.npy", &NPY_U32, &rows);
    tpcgpu_cluster *cluster = load_records("frame/clusters.npy", &NPY_CLUSTER, NULL);
    ck_assert(rows == 2 && counts[0] == 0 && counts[1] == 1 && cluster->pad == 590 * 64);
    free(counts);
    free(cluster);
    FAILS("ALICE", "tpcgpu compress frame flat --format o2 --detector detector.json");
}
END_TEST

START_TEST(any_encoding_with_a_mark_is_read)
{
    write_array("frame", "digits.npy", &NPY_DIGIT, 0, NULL, 0);
    write_text("marked", SAME_DETECTOR[2]);
    SUCCEEDS("for order in LE BE; do iconv -f UTF-8 -t UTF-16$order marked | tee wide | "
             "tpcgpu clusterize frame $order --detector /dev/stdin && "
             "grep -q '(1, 2)' $order/cluster_counts.npy || exit 1; done");
    FAILS("UTF-16, which breaks off at byte",
          "truncate -s -1 wide && tpcgpu clusterize frame out --detector wide");
    FAILS("frame: Is a directory", "tpcgpu clusterize frame out --detector frame");
}
END_TEST

START_TEST(silicon_layers_may_stand_alone)
{
    write_text("alice.json",
               "{\"layer_thickness_x0\": [0.005, 0.005, 0.005, 0.01, 0.01, 0.01, 0.01]}");
    write_text("thick.json", "{\"layers\": 7, \"layer_thickness_x0\": 0.05}");
    SUCCEEDS("tpcgpu simulate its small its --roads 20 && tpcgpu fit-its its a && "
             "tpcgpu fit-its its b --detector alice.json && diff -r a b && "
             "tpcgpu fit-its its c --detector thick.json && ! diff -r a c");
}
END_TEST

static const char *const FAULTS[][2] = {
    {"", "it is empty"},
    {"\xEF\xBB\xBF\r\n", "it is empty"},
    {"null", "JSON object"},
    {"{\"pads_per_row\": [5, 6, ]}", "no comma after the last"},
    {"// ours\n{}", "no comments"},
    {"{\"rows\": 2 # ours\n}", "no comments"},
    {"{'rows': 2}", "double quotes"},
    {"{\"name\": \"\xB5m\"}", "UTF-8"},
    {"{\"rows\": 2, \"Rows\": 2}", "'Rows' is a duplicate"},
    {"{\"pads_per_row\": [5], \"drift_length_cm\": [9]}",
     "drift_length_cm must be a positive number"},
    {"[192]", "JSON object"},
    {"{\n\"rows\": 2,\n}", "line 3"},
    {"{\n\"rows\": 2,\n}", "no comma after the last"},
    {"{\"rows\": 2, \"rows\": 3}", "duplicate"},
    {"{\"pads\": 192}", "unknown key 'pads'"},
    {"{\"sectors\": 8}", "no pads_per_row"},
    {"{\"pads_per_row\": 192}", "the key rows"},
    {"{\"pads_per_row\": []}", "pads_per_row has 0 entries"},
    {"{\"pads_per_row\": [5, 6], \"rows\": 3}", "2 entries, but there are 3 rows"},
    {"{\"pads_per_row\": [5, 65541]}", "pads_per_row[1] is 65541"},
    {"{\"pads_per_row\": [5.5]}", "pads_per_row[0] is 5.5"},
    {"{\"pads_per_row\": [\"5\"]}", "pads_per_row[0] must be a number"},
    {"{\"pads_per_row\": 5, \"rows\": 257}", "rows must be a whole number from 1 to 256"},
    {"{\"pads_per_row\": [5], \"sectors\": 0}", "sectors must be"},
    {"{\"pads_per_row\": [5], \"row_x_cm\": [9]}", "no pad_width_cm"},
    {"{\"field_map\": [[1], [2], [3]]}", "field_map must be 3 lists of 10 numbers"},
    {"{\"field_map\": 1}", "field_map must be"},
    {"{\"layers\": 3}", "no layer_thickness_x0"},
    {"{\"layer_thickness_x0\": [0.01, 2]}", "layer_thickness_x0[1] is 2"},
};

START_TEST(a_fault_is_named)
{
    write_text("detector.json", FAULTS[_i][0]);
    FAILS(FAULTS[_i][1], "tpcgpu clusterize in out --detector detector.json");
    assert_printed("detector.json: ");
}
END_TEST

void add_detector_tests(Suite *suite)
{
    TCase *detector = add_shell_case(suite, "detector");
    tcase_add_loop_test(detector, a_tpc_may_be_written_in_several_ways, 0, COUNT(SAME_DETECTOR));
    tcase_add_test(detector, any_encoding_with_a_mark_is_read);
    tcase_add_test(detector, silicon_layers_may_stand_alone);
    tcase_add_loop_test(detector, a_fault_is_named, 0, COUNT(FAULTS));
}
