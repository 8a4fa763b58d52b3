# The GPU kernels on the host, as the back ends emu32 and emu64. They are not installed.
tpcgpu_gpu_units(kernels)

foreach(lanes 32 64)
  set(platform tpcgpu_emu${lanes}_platform)
  add_library(${platform} STATIC fiber.cpp runtime.cpp scheduler.cpp)
  target_compile_definitions(${platform} PUBLIC WAVE_SIZE=${lanes} GPU_NAME="emu${lanes}")
  target_include_directories(${platform} PUBLIC .)
  # Kernels read shared memory as more than one type.
  target_compile_options(${platform} PUBLIC -O1 ${line_tables} -fno-strict-aliasing)
  target_link_libraries(${platform} PUBLIC tpcgpu_common Threads::Threads)

  if(emu${lanes} IN_LIST emulators)
    tpcgpu_add_plugin(emu${lanes} ${kernels})
    target_link_libraries(tpcgpu_emu${lanes} PRIVATE ${platform})
  endif()
endforeach()

# Most of the time goes into taking turns, and no kernel's data is touched there.
set_source_files_properties(fiber.cpp scheduler.cpp PROPERTIES COMPILE_OPTIONS
  "-O2;-fno-sanitize=all;-fcf-protection=none")

foreach(lanes 32 64)
  add_executable(emulator_faults${lanes} faults.cpp)
  target_link_libraries(emulator_faults${lanes} PRIVATE tpcgpu_emu${lanes}_platform)
  add_test(NAME emulator.no_fault.emu${lanes} COMMAND emulator_faults${lanes})
  set_tests_properties(emulator.no_fault.emu${lanes} PROPERTIES LABELS emu${lanes})
endforeach()

function(expect_caught fault report)
  add_test(NAME emulator.${fault} COMMAND emulator_faults64 ${fault})
  set_tests_properties(emulator.${fault} PROPERTIES PASS_REGULAR_EXPRESSION ${report} LABELS emu64)
endfunction()

expect_caught(narrow_ballot "wrong result")
expect_caught(missing_barrier "wrong result")
expect_caught(unset_shared "wrong result")
expect_caught(stream_order "wrong result")
expect_caught(divergent_barrier "divergence: .*faults.cpp")
expect_caught(divergent_shuffle "deadlock: 1 lanes .*faults.cpp")
expect_caught(block_order "deadlock: it polls")
if(TPCGPU_SANITIZE MATCHES address)
  expect_caught(past_tile "heap-buffer-overflow")
endif()
if(TPCGPU_SANITIZE MATCHES undefined)
  expect_caught(misaligned "misaligned address")
endif()
