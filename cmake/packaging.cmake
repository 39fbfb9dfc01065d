# `cpack` makes a .deb and a tarball that works from any folder.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The tracekit project")
set(CPACK_PACKAGE_VENDOR "The tracekit project")
set(CPACK_PACKAGE_DESCRIPTION
  "Scopes, sampled stacks, GPU timing, allocations and waits, recorded in the\nprocess itself. Holds the library, its headers and the tracekit command.")
set(CPACK_PACKAGE_FILE_NAME tracekit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded at run time, where dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libdw1 | libdw1t64, libunwind8")
# The viewer's server, and what a program needs to link the static library.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "libmicrohttpd12 | libmicrohttpd12t64, libzstd-dev, liburcu-dev, zlib1g-dev, libdeflate-dev")

include(CPack)
