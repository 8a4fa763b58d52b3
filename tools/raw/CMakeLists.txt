# The encoder of raw pages, which the tests link too.
tpcgpu_glob(raw_sources tools/raw *.c)
add_library(tpcgpu_raw STATIC ${raw_sources})
target_link_libraries(tpcgpu_raw PUBLIC tpcgpu tpcgpu_simulate)
