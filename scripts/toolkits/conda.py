"""Creates an environment of conda-forge packages with py-rattler, so no conda program is needed."""

import argparse
import asyncio
import os
from pathlib import Path

from rattler import (
    BuildString,
    Gateway,
    GenericVirtualPackage,
    PackageName,
    Subdir,
    Version,
    VirtualPackage,
    install,
    solve,
)


def machine(platform: Subdir) -> list[GenericVirtualPackage]:
    """What packages may assume of the system."""
    if platform.is_windows:
        return [GenericVirtualPackage(PackageName("__win"), Version("10"), BuildString("0"))]
    detected = [package.into_generic() for package in VirtualPackage.detect()]
    # Machines with and without a driver must get the same packages.
    return [package for package in detected if package.name.normalized != "__cuda"]


async def create(prefix: Path, cache: Path, platform: Subdir, specs: list[str]) -> None:
    records = await solve(
        ["conda-forge"],
        specs,
        gateway=Gateway(cache_dir=cache / "repodata"),
        platforms=[platform, "noarch"],
        virtual_packages=machine(platform),
    )
    await install(
        records,
        prefix,
        cache_dir=cache / "packages",
        platform=platform,
        execute_link_scripts=False,
        show_progress=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--platform", type=Subdir, default=Subdir.current())
    parser.add_argument("specs", nargs="+")
    arguments = parser.parse_args()
    asyncio.run(create(arguments.prefix, arguments.cache, arguments.platform, arguments.specs))


if __name__ == "__main__":
    main()
    # One of rattler's threads may still hold Python objects, and it crashes the process if the
    # interpreter shuts down under it. All files are written by now, so we skip the shutdown.
    os._exit(0)
