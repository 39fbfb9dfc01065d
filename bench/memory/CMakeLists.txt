tracekit_bench(churn churn.c)
target_compile_options(bench_churn PRIVATE -g -fno-builtin -fno-optimize-sibling-calls)

tracekit_bench(locks locks.cpp)
target_link_libraries(bench_locks PRIVATE tracekit::tracekit)

tracekit_bench(allocations allocations.c)
target_link_libraries(bench_allocations PRIVATE tracekit::tracekit)
