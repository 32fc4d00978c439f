"""Creates an environment of conda-forge packages with py-rattler, so no conda program is needed."""

import argparse
import asyncio
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def create(prefix: Path, cache: Path, specs: list[str]) -> None:
    # The driver is left out, so that machines with and without one get the same packages.
    machine = [package.into_generic() for package in VirtualPackage.detect()]
    machine = [package for package in machine if package.name.normalized != "__cuda"]
    records = await solve(
        ["conda-forge"],
        specs,
        gateway=Gateway(cache_dir=cache / "repodata"),
        virtual_packages=machine,
    )
    await install(records, prefix, cache_dir=cache / "packages", show_progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("specs", nargs="+")
    arguments = parser.parse_args()
    asyncio.run(create(arguments.prefix, arguments.cache, arguments.specs))


if __name__ == "__main__":
    main()
