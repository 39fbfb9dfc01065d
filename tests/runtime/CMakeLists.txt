foreach(host macros control deaths ring processes faults)
  tracekit_host(${host} hosts/${host}.c)
endforeach()
tracekit_host(macros_static hosts/macros.c STATIC)
tracekit_host(lifetimes hosts/lifetimes.cpp)
tracekit_host(lifetimes_static hosts/lifetimes.cpp STATIC)

tracekit_host(loader hosts/loader.c)
tracekit_host(loader_static hosts/loader.c STATIC)
tracekit_host(loader_plain hosts/loader.c UNLINKED)
target_compile_definitions(host_loader_plain PRIVATE TRACEKIT_DISABLE)
target_include_directories(host_loader_plain PRIVATE ${PROJECT_SOURCE_DIR}/include)
tracekit_host(mod_one hosts/mod.cpp PLUGIN)
tracekit_host(mod_two hosts/mod.cpp PLUGIN)
tracekit_host(mod_static hosts/mod.cpp PLUGIN STATIC)
foreach(name one two static)
  target_compile_definitions(host_mod_${name} PRIVATE NAME="${name}")
endforeach()

foreach(test macros control deaths ring ring_file processes faults plugins fibers)
  tracekit_test(recording_${test} ${test}_test.c)
endforeach()
target_compile_definitions(recording_fibers_test PRIVATE
  HOST_FLAGS="${CMAKE_CXX_FLAGS}" CROSS_BUILD=$<BOOL:${CMAKE_CROSSCOMPILING}>)

# The test builds this host itself, with each compiler; the target gives the linter its flags.
tracekit_host(fiber_scopes hosts/fibers.cpp)
set_target_properties(host_fiber_scopes PROPERTIES CXX_STANDARD 20 EXCLUDE_FROM_ALL ON)
