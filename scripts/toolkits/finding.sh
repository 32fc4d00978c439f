# shellcheck shell=bash
# For tests/real/remedies.

toolkit remedy-checker wheels py-rattler==0.30.0 packaging
