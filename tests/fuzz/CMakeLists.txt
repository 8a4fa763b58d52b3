# The target is always compiled, and linked with libFuzzer in the build that ./run makes.
add_library(tpcgpu_fuzz_target OBJECT target.c)
target_link_libraries(tpcgpu_fuzz_target PUBLIC tpcgpu_raw_judge)

add_executable(fuzz_seeds seeds.c)
target_link_libraries(fuzz_seeds PRIVATE tpcgpu_raw_judge)

if(TPCGPU_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_pages)
  target_link_libraries(fuzz_pages PRIVATE tpcgpu_fuzz_target)
  target_link_options(fuzz_pages PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_pages PROPERTIES LINKER_LANGUAGE CXX) # for the emulators' sanitizers
  # The tests' own coverage must not guide it, and counting slows the emulators too much.
  foreach(target tpcgpu_fuzz_target tpcgpu_raw_judge tpcgpu_emu32 tpcgpu_emu64)
    target_compile_options(${target} PRIVATE -fno-sanitize=fuzzer-no-link)
  endforeach()
endif()
