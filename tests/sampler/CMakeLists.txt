tracekit_host(confined hosts/confined.c UNLINKED)
tracekit_host(sampled hosts/main.c hosts/workloads.c hosts/signals.c hosts/frames.c hosts/loader.cpp
  hosts/waiting.c)
target_compile_options(host_sampled PRIVATE -O2 -g -fomit-frame-pointer)
set_target_properties(host_sampled PROPERTIES BUILD_RPATH $ORIGIN)

foreach(color red blue)
  tracekit_host(plugin_${color} hosts/plugin.c PLUGIN UNLINKED)
  tracekit_host(unstamped_${color} hosts/plugin.c PLUGIN UNLINKED)
  target_compile_definitions(host_plugin_${color} PRIVATE WORK=${color}_work)
  target_compile_definitions(host_unstamped_${color} PRIVATE WORK=${color}_work)
  target_link_options(host_plugin_${color} PRIVATE LINKER:--build-id)
  target_link_options(host_unstamped_${color} PRIVATE LINKER:--build-id=none)
  add_dependencies(host_sampled host_plugin_${color} host_unstamped_${color})
endforeach()

tracekit_host(threaded hosts/threaded.c)
tracekit_host(threaded_static hosts/threaded.c STATIC)
tracekit_host(threaded_plain hosts/threaded.c UNLINKED)
tracekit_host(threaded_plugin hosts/threaded.c PLUGIN)
tracekit_host(threaded_static_plugin hosts/threaded.c PLUGIN STATIC)
target_compile_definitions(host_threaded_plain PRIVATE TRACEKIT_DISABLE)
target_include_directories(host_threaded_plain PRIVATE ${PROJECT_SOURCE_DIR}/include)

# A test also builds this one with each compiler that it finds.
tracekit_host(fiber_stacks hosts/fibers.cpp)
set_target_properties(host_fiber_stacks PROPERTIES CXX_STANDARD 20)
target_link_options(host_fiber_stacks PRIVATE LINKER:--no-as-needed)

add_library(sampler_support STATIC samples.c)
target_link_libraries(sampler_support PUBLIC test_support)
add_dependencies(sampler_support host_confined host_sampled host_fiber_stacks host_threaded
  host_threaded_static host_threaded_plain host_threaded_plugin host_threaded_static_plugin)

foreach(test attribution stacks signals modules waiting walker)
  tracekit_test(sampler_${test} ${test}_test.c)
  target_link_libraries(sampler_${test}_test PRIVATE sampler_support)
endforeach()
target_compile_options(sampler_walker_test PRIVATE -O2 -fomit-frame-pointer)
list(JOIN tracekit_link_flags " " static_libraries)
target_compile_definitions(sampler_modules_test PRIVATE STATIC_LIBRARIES="${static_libraries}")

# They compare sampled time with the truth, which other tests on the same cores would blur.
set_tests_properties(sampler_attribution sampler_waiting PROPERTIES RUN_SERIAL ON)
