tracekit_bench(opengl_breadcrumbs opengl_breadcrumbs.c)
target_link_libraries(bench_opengl_breadcrumbs PRIVATE tracekit::tracekit)

if(TRACEKIT_VULKAN_INCLUDE)
  set(simulated ${PROJECT_SOURCE_DIR}/tests/gpu/simulated)
  tracekit_bench(vulkan_breadcrumbs vulkan_breadcrumbs.c ${simulated}_vulkan.c ${simulated}_queues.c
    ${PROJECT_SOURCE_DIR}/base/array.c)
  target_link_libraries(bench_vulkan_breadcrumbs PRIVATE tracekit::tracekit)
endif()

tracekit_bench(gpu_analysis gpu_analysis.c)
target_link_libraries(bench_gpu_analysis PRIVATE test_support)
