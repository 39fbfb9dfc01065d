# The workloads are built three times: into an executable, into a shared library, and for the peer.
tracekit_bench(scopes main.c workloads.c)
target_link_libraries(bench_scopes PRIVATE tracekit::tracekit)

add_library(bench_scope_workloads SHARED workloads.c)
target_compile_definitions(bench_scope_workloads PRIVATE _GNU_SOURCE)
target_include_directories(bench_scope_workloads PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_scope_workloads PRIVATE tracekit::tracekit)
tracekit_bench(scopes_shared main.c)
target_link_libraries(bench_scopes_shared PRIVATE bench_scope_workloads tracekit::tracekit)

tracekit_bench(macros macros.c)
target_link_libraries(bench_macros PRIVATE tracekit::tracekit)

find_library(TRACY_LIBRARY TracyClient)
find_path(TRACY_HEADERS tracy/Tracy.hpp PATH_SUFFIXES tracy)
if(TRACY_LIBRARY AND TRACY_HEADERS)
  tracekit_bench(tracy_scopes tracy.cpp)
  target_compile_definitions(bench_tracy_scopes PRIVATE TRACY_ENABLE)
  target_include_directories(bench_tracy_scopes SYSTEM PRIVATE ${TRACY_HEADERS})
  target_link_libraries(bench_tracy_scopes PRIVATE ${TRACY_LIBRARY})
endif()
