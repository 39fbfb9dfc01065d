tracekit_test(memory_model model_test.c)
tracekit_test(memory_faults faults_test.c)
tracekit_test(memory_pools pools_test.c)
tracekit_test(memory_heap heap_test.c)

tracekit_host(memory_pools pools_host.c)
tracekit_host(memory_own_malloc own_malloc_host.c)
tracekit_host(memory_family family_host.c UNLINKED)
tracekit_host(memory_operators operators_host.cpp UNLINKED)
tracekit_host(memory_plugin operators_host.cpp PLUGIN UNLINKED)
set_target_properties(host_memory_operators host_memory_plugin PROPERTIES CXX_STANDARD 17)
add_library(host_memory_library SHARED early_library.c)
target_link_libraries(host_memory_family PRIVATE host_memory_library)
set_target_properties(host_memory_library PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/hosts)
# The compiler must not leave out an allocation, nor a frame.
foreach(host pools own_malloc family operators plugin library)
  target_compile_options(host_memory_${host} PRIVATE -g -fno-builtin -fno-optimize-sibling-calls)
endforeach()

add_dependencies(memory_pools_test tracekit_command host_memory_pools host_memory_own_malloc)
add_dependencies(memory_heap_test tracekit_command tracekit_memory host_memory_family
  host_memory_operators host_memory_plugin host_memory_own_malloc)
