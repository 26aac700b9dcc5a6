"""Builds with scikit-build-core, then puts the oldest glibc that the wheel runs on into its tag."""

import platform
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from scikit_build_core import build

build_sdist = build.build_sdist
get_requires_for_build_sdist = build.get_requires_for_build_sdist
get_requires_for_build_wheel = build.get_requires_for_build_wheel
prepare_metadata_for_build_wheel = build.prepare_metadata_for_build_wheel

PARTS_OF_GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d+|ld-linux.*")
# A linker that packs relocations asks for this version, which has no number.
PACKED_RELOCATIONS, FIRST_WITH_PACKED_RELOCATIONS = "GLIBC_ABI_DT_RELR", 36


def needs_of(wheel: Path) -> str:
    """What readelf says of the libraries and symbol versions that the wheel's programs need."""
    with zipfile.ZipFile(wheel) as archive, tempfile.TemporaryDirectory() as folder:
        programs = [name for name in archive.namelist() if archive.read(name).startswith(b"\x7fELF")]
        archive.extractall(folder, programs)
        command = ["readelf", "--wide", "--dynamic", "--version-info", *programs]
        return subprocess.check_output(command, cwd=folder, text=True)


def manylinux_tag(needs: str) -> str | None:
    """None if it needs more than glibc, or another C library."""
    libraries = re.findall(r"\(NEEDED\).*\[(.*)\]", needs)
    versions = [int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needs)]
    if not versions or not all(PARTS_OF_GLIBC.fullmatch(library) for library in libraries):
        return None
    if PACKED_RELOCATIONS in needs:
        versions.append(FIRST_WITH_PACKED_RELOCATIONS)
    return f"manylinux_2_{max(versions)}_{platform.machine()}"


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    name: str = build.build_wheel(wheel_directory, config_settings, metadata_directory)
    wheel = Path(wheel_directory, name)
    tag = manylinux_tag(needs_of(wheel))
    if tag is None:
        return name
    retag = [sys.executable, "-m", "wheel", "tags", "--remove", "--platform-tag", tag, str(wheel)]
    return subprocess.check_output(retag, text=True).strip()
