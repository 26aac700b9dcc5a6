"""The command, as the wheel installs it."""

import os
import signal
import subprocess

import pytest


def gemmsmith(*arguments, **variables):
    return subprocess.run(
        ["gemmsmith", *arguments], env=os.environ | variables, capture_output=True, text=True
    )


def test_a_program_runs_under_the_drop_in_with_its_own_signals(tmp_path):
    script = "grep -c libgemmsmith-preload /proc/self/maps; grep SigIgn /proc/self/status; exit 7"
    result = gemmsmith("record", "-o", tmp_path / "app.log", "--", "sh", "-c", script)
    mappings, _, ignored = result.stdout.split()
    assert int(mappings) > 0 and result.returncode == 7
    assert int(ignored, 16) & 1 << (signal.SIGPIPE - 1) == 0


STAND_IN = """
void nvrtcVersion(void) {} void cublasLtCreate(void) {} void cublasCreate_v2(void) {}
void hiprtcCompileProgram(void) {} void rocblas_create_handle(void) {}
"""


@pytest.mark.parametrize(
    "folder, files",
    [
        ("nvidia/cu13/lib", ["libnvrtc.so.13"]),
        ("nvidia/cublas/lib", ["libcublasLt.so.12", "libcublas.so.12"]),
        ("_rocm_sdk_core/lib", ["libhiprtc.so.7"]),
        ("_rocm_sdk_libraries_gfx94X_dcgpu/lib", ["librocblas.so.5"]),
        ("torch/lib", ["libhiprtc.so"]),
        ("torch/lib", ["librocblas.so"]),
    ],
)
def test_the_environments_libraries_come_first(tmp_path, folder, files):
    """Stand-ins, laid out as in the vendors' wheels. They lack most functions, so the command names them."""
    (tmp_path / folder).mkdir(parents=True)
    for file in files:
        library = tmp_path / folder / file
        subprocess.run(
            ["cc", "-shared", "-o", library, "-x", "c", "-"], input=STAND_IN, text=True, check=True
        )
    found = gemmsmith("--version", PYTHONPATH=f"{tmp_path}:{os.environ.get('PYTHONPATH', '')}").stdout
    assert f"{library} has no" in found
