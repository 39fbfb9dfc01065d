tracekit_bench(generate generate.c ${PROJECT_SOURCE_DIR}/tests/support/synth.c)
target_link_libraries(bench_generate PRIVATE tracekit_reading)
