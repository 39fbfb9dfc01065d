# libFuzzer supplies main. Elsewhere the same source is only compiled, so that it cannot rot.
add_library(fuzz_reader_objects OBJECT reader.c questions.c)
target_compile_definitions(fuzz_reader_objects PRIVATE _GNU_SOURCE)
target_link_libraries(fuzz_reader_objects PRIVATE tracekit_reading)

add_executable(fuzz_unpack unpack.c)
target_link_libraries(fuzz_unpack PRIVATE tracekit_reading)

if(TRACEKIT_FUZZ)
  add_executable(fuzz_reader)
  target_link_libraries(fuzz_reader PRIVATE fuzz_reader_objects tracekit_reading)
  target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)
  add_custom_target(fuzzers DEPENDS fuzz_reader fuzz_unpack)
endif()
