find_package(OpenMP REQUIRED COMPONENTS C)

# .npy files and the generators, which the tests link too.
tpcgpu_glob(base_sources tools/base *.c)
tpcgpu_glob(npy_sources tools/npy *.c)
add_library(tpcgpu_npy STATIC ${base_sources} ${npy_sources})
target_include_directories(tpcgpu_npy PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tpcgpu_npy PRIVATE Threads::Threads m)

tpcgpu_glob(simulate_sources tools/simulate *.c)
add_library(tpcgpu_simulate STATIC ${simulate_sources})
target_link_libraries(tpcgpu_simulate PUBLIC tpcgpu_npy PRIVATE OpenMP::OpenMP_C Threads::Threads m)

add_subdirectory(raw)

# Jansson is linked statically where that is possible, so that the command can be copied to a node.
find_library(JANSSON_LIBRARY NAMES libjansson.a jansson REQUIRED)
find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# All but main(), which a fuzzer links too.
tpcgpu_glob(command_sources tools/command *.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(tpcgpu_command_parts STATIC ${command_sources})
target_include_directories(tpcgpu_command_parts SYSTEM PUBLIC
  ${JANSSON_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(tpcgpu_command_parts PUBLIC
  tpcgpu tpcgpu_raw tpcgpu_simulate ${JANSSON_LIBRARY} OpenMP::OpenMP_C m)

add_executable(tpcgpu_command command/main.c)
set_target_properties(tpcgpu_command PROPERTIES OUTPUT_NAME tpcgpu)
target_link_libraries(tpcgpu_command PRIVATE tpcgpu_command_parts)
