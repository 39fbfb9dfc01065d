tracekit_host(soak soak.cpp)
set_target_properties(host_soak PROPERTIES CXX_STANDARD 17)
