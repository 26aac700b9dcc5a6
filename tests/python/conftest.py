"""These tests run on the installed wheel; run.sh sets that up. PyTorch's use the GPU if there is one."""

import pytest
import torch

import gemmsmith
import gemmsmith.torch
from gemmsmith.torch import _op

# One problem of each signature that the tests run.
SIGNATURES = """type,out_type,activation,groups,scale_a,scale_b
f32,f32,none,0,none,none
f32,f32,relu,0,none,none
f32,f32,gelu,0,none,none
f32,f32,gelu_tanh,0,none,none
f32,f32,silu,0,none,none
f32,f32,swiglu,0,none,none
f32,f32,none,4,none,none
f64,f64,none,0,none,none
c32,c32,none,0,none,none
bf16,bf16,gelu,0,none,none
bf16,bf16,none,4,none,none
bf16,bf16,swiglu,4,none,none
i8,i32,none,0,none,none
i8,f32,none,4,tensor,tensor
f8e4m3,f32,none,0,vector,vector
f8e4m3,f32,none,0,block128,vector128
"""


@pytest.fixture(scope="session")
def device():
    return "cuda" if torch.cuda.is_available() else "cpu"


@pytest.fixture(scope="session")
def path(tmp_path_factory, device):
    """A database. The budget leaves it only the fallback kernels, so nothing in it depends on a timing."""
    folder = tmp_path_factory.mktemp("database")
    header, *rows = SIGNATURES.splitlines()
    lines = [f"{header},trans,m,n,k", *(f"{row},TN,128,16,256" for row in rows)]
    (folder / "shapes.csv").write_text("\n".join(lines) + "\n")
    for name in ["cpu"] if device == "cpu" else ["cpu", None]:
        gemmsmith.tune([folder / "shapes.csv"], folder / "test.db", device=name, budget=0.001)
    return folder / "test.db"


@pytest.fixture(scope="session")
def database(path):
    return gemmsmith.Database(path)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def served(path, device, monkeypatch):
    """Gives the op every product that has a kernel, and lists the problems that it then runs on ours."""
    problems = []
    launch_of = _op.launch_of

    def watched(product, *rest):
        launch = launch_of(product, *rest)
        return lambda *operands: (problems.append(product.problem), launch(*operands))[1]

    monkeypatch.setattr(_op, "launch_of", watched)
    gemmsmith.torch.use(path, min_speedup=0)
    torch.set_default_device(None if device == "cpu" else device)
    yield problems
    torch.set_default_device(None)
