# shellcheck shell=bash
# The other build tools that are given our toolkit. Debian's own CMake is 3.25.

system_packages clangd-22 clang-19
toolkit cmake-4 conda_packages cmake=4
