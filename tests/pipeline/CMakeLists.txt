add_library(tpcgpu_pipeline STATIC sample.c station.c steps.c)
target_include_directories(tpcgpu_pipeline SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(tpcgpu_pipeline PUBLIC tpcgpu tpcgpu_raw_judge tpcgpu_simulate m)
