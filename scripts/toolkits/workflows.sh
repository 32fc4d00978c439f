# shellcheck shell=bash
# For tests/real/workflows: the tools that teams build with.

system_packages redis-server
