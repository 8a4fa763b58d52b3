# These tests choose their back ends themselves, so they run once.
add_executable(test_plugins choice.c loading.c)
target_link_libraries(test_plugins PRIVATE tpcgpu_test_support)
target_compile_definitions(test_plugins PRIVATE
  PLUGINS="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}" IMPOSTOR_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

foreach(fault NO_ENTRY NEWER INCOMPLETE NEEDS_RUNTIME)
  add_library(impostor_${fault} MODULE impostor.c)
  target_compile_definitions(impostor_${fault} PRIVATE ${fault})
  target_include_directories(impostor_${fault} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(impostor_${fault} PROPERTIES
    OUTPUT_NAME ${fault} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(test_plugins impostor_${fault})
endforeach()

add_test(NAME plugins.loading COMMAND test_plugins)
add_test(NAME plugins.linkage
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/linkage.sh ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
set_tests_properties(plugins.loading plugins.linkage PROPERTIES LABELS cpu)
