# Each folder is one area's benchmarks: its programs, and a script `run` that takes the build folder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

# tracekit_bench(NAME SOURCE...): the program bench/NAME, as the target bench_NAME.
function(tracekit_bench name)
  add_executable(bench_${name} ${ARGN})
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(bench_${name} PRIVATE _GNU_SOURCE)
  target_include_directories(bench_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(bench_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
endfunction()

tracekit_add_every_folder()
