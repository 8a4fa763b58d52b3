find_package(OpenMP REQUIRED COMPONENTS C)

# .npy files and the generators, which the tests link too.
tpcgpu_glob(base_sources tools/base *.c)
tpcgpu_glob(npy_sources tools/npy *.c)
add_library(tpcgpu_npy STATIC ${base_sources} ${npy_sources})
target_include_directories(tpcgpu_npy PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tpcgpu_npy PRIVATE m)

tpcgpu_glob(simulate_sources tools/simulate *.c)
add_library(tpcgpu_simulate STATIC ${simulate_sources})
target_link_libraries(tpcgpu_simulate PUBLIC tpcgpu_npy PRIVATE OpenMP::OpenMP_C Threads::Threads m)
