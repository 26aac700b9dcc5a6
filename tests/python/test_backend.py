import json
import math
import subprocess

import pytest
import reference
import torch
import torch.nn.functional as F
from torch import nn

import gemmsmith.torch
from gemmsmith.torch import _backend


@pytest.fixture(autouse=True)
def without_padding():
    """On a GPU, Inductor may pad a product before we see it. For these tiny ones, noise would decide."""
    with torch._inductor.config.patch(shape_padding=False):
        yield


@pytest.fixture
def without_codegen(monkeypatch):
    """Runs the rewritten graph as it is. Inductor takes seconds for each, so only some tests go through it."""
    monkeypatch.setattr(_backend, "compile_fx_inner", lambda graph, *_, **__: _backend.make_boxed_func(graph))


def compiled(function, **options):
    return torch.compile(function, backend="gemmsmith", fullgraph=True, **options)


def epilogues(problems):
    words = (
        ["bias"] * p.bias + ["residual"] * p.beta + [p.activation] * (p.activation != "none")
        for p in problems
    )
    return [" ".join(each) for each in words]


def swiglu(z):
    gate, up = z.chunk(2, -1)
    return F.silu(gate) * up


def gpt2_gelu(z):
    return 0.5 * z * (1 + torch.tanh(math.sqrt(2 / math.pi) * (z + 0.044715 * torch.pow(z, 3.0))))


def changed_input(x, w, b, r):
    x = x.clone()
    z = F.linear(x, w)
    x.zero_()
    return z + r + x.sum()


# Functions of x (2, 5, 24), a weight (16, 24), a bias and a residual, with what must be fused.
CASES = {
    "plain": (lambda x, w, b, r: x @ w.T, ""),
    "relu": (lambda x, w, b, r: F.linear(x, w, b).relu_(), "bias relu"),
    "gelu": (lambda x, w, b, r: F.gelu(F.linear(x, w, b)), "bias gelu"),
    "gelu_tanh": (lambda x, w, b, r: F.gelu(F.linear(x, w), approximate="tanh"), "gelu_tanh"),
    "spelt out": (lambda x, w, b, r: gpt2_gelu(x @ w.T + b), "bias gelu_tanh"),
    "silu": (lambda x, w, b, r: F.silu(F.linear(x, w)), "silu"),
    "swiglu": (lambda x, w, b, r: swiglu(F.linear(x, w, b)), "bias swiglu"),
    "sliced swiglu": (lambda x, w, b, r: (z := F.linear(x, w))[..., 8:] * F.silu(z[..., :8]), "swiglu"),
    "residual": (lambda x, w, b, r: r + F.dropout(F.linear(x, w, b), training=False), "bias residual"),
    "residual first": (lambda x, w, b, r: F.relu(F.linear(x, w) + r), "residual relu"),
    "activation first": (lambda x, w, b, r: F.relu(F.linear(x, w)) + r, "relu"),
    "input changes": (changed_input, "residual"),
    # These only look alike.
    "gate second": (lambda x, w, b, r: (z := F.linear(x, w))[..., :8] * F.silu(z[..., 8:]), ""),
    "interleaved": (lambda x, w, b, r: F.silu((z := F.linear(x, w))[..., ::2]) * z[..., 1::2], ""),
    "geglu": (lambda x, w, b, r: F.gelu((z := F.linear(x, w))[..., :8]) * z[..., 8:], ""),
    "quick gelu": (lambda x, w, b, r: (z := F.linear(x, w)) * torch.sigmoid(1.702 * z), ""),
    "far clamp": (lambda x, w, b, r: (z := F.linear(x, w)).relu() - (z - 1e4).relu(), ""),
    "narrow bump": (
        lambda x, w, b, r: (z := F.linear(x, w)).relu()
        + (z - 1.1).relu()
        - 2 * (z - 1.2).relu()
        + (z - 1.3).relu(),
        "",
    ),
    "clamped up": (
        lambda x, w, b, r: F.silu((z := F.linear(x, w))[..., :8]) * ((up := z[..., 8:]) - (up - 7).relu()),
        "",
    ),
    "truncated": (lambda x, w, b, r: F.linear(x, w).int().float().relu(), ""),
    "used twice": (lambda x, w, b, r: F.gelu(z := F.linear(x, w)) + z.sum(), ""),
    "doubled": (lambda x, w, b, r: (z := F.linear(x, w)) + z, ""),
    "broadcast sum": (lambda x, w, b, r: F.linear(x, w) + r[0], ""),
    "scaled sum": (lambda x, w, b, r: torch.add(r, F.linear(x, w), alpha=2), ""),
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_fused(served, without_codegen, name):
    function, wanted = CASES[name]
    inputs = torch.randn(2, 5, 24), torch.randn(16, 24) / 4, torch.randn(16), torch.randn(2, 5, 16)
    reference.assert_near(compiled(function)(*inputs), function(*(one.double() for one in inputs)))
    assert epilogues(served) == [wanted]


def test_a_scaled_product_is_left_alone(served, without_codegen):
    c, a, b = torch.randn(3, 32, 32)
    reference.assert_near(compiled(lambda: torch.addmm(c, a, b, beta=2))(), torch.addmm(c, a, b, beta=2))
    assert served == []


def test_a_result_can_be_changed_in_place(served, without_codegen):
    x, weight = torch.randn(2, 5, 24), torch.randn(24, 24, requires_grad=True)
    result = compiled(lambda x, w: x + F.linear(x, w))(x, weight).mul_(2)
    reference.assert_near(result, 2 * (x.double() + F.linear(x.double(), weight.double())))
    assert epilogues(served) == ["residual"]


def test_constants(served, without_codegen, device):
    def layer(x):
        matrix = torch.tensor([[1.0, -2, 3], [4, 5, -6]], device=device)
        return F.relu(x @ matrix + torch.tensor([1.0, 2, 3], device=device))

    x = torch.randn(40, 2)
    reference.assert_near(compiled(layer)(x), layer(x))
    assert epilogues(served) == ["bias relu"]


def test_a_count_of_tokens_that_depends_on_data(served):
    def expert(x, up, down, chosen):
        rows = x[chosen]
        return rows + F.linear(swiglu(F.linear(rows, up)), down)

    x, up, down = torch.randn(20, 24), torch.randn(32, 24), torch.randn(24, 16)
    fast = compiled(expert)
    for count in (7, 1, 0):
        inputs = x, up, down, torch.arange(20) < count
        torch.testing.assert_close(fast(*inputs), expert(*inputs), rtol=1e-4, atol=1e-3)
    assert [problem.n for problem in served] == [7, 7, 1, 1, 0, 0]
    assert epilogues(served[:2]) == ["swiglu", "residual"]


def test_autocast(served, without_codegen, device):
    model, x = nn.Sequential(nn.Linear(24, 16), nn.GELU()), torch.randn(2, 5, 24)
    with torch.no_grad(), torch.autocast(device, torch.bfloat16):
        reference.assert_near(compiled(model)(x), model(x))
    assert [(problem.type, problem.activation) for problem in served] == [("bf16", "gelu")]


def test_experts(served):
    def experts(x, up, down, ends):
        return torch._grouped_mm(swiglu(torch._grouped_mm(x, up.mT, offs=ends)), down.mT, offs=ends)

    x, up, down = (torch.randn(shape).bfloat16() for shape in ((40, 32), (4, 96, 32), (4, 32, 48)))
    ends = torch.tensor([9, 9, 30, 40], dtype=torch.int32)
    hidden = reference.linear(x, up, activation="swiglu", group_ends=ends).bfloat16()
    reference.assert_near(
        compiled(experts)(x, up, down, ends), reference.linear(hidden, down, group_ends=ends)
    )
    assert [(problem.groups, problem.activation) for problem in served] == [(4, "swiglu"), (4, "none")]


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.up, self.down = nn.LayerNorm(32), nn.Linear(32, 96), nn.Linear(48, 32)

    def forward(self, x):
        return x + self.down(swiglu(self.up(self.norm(x))))


@torch.no_grad()
def test_one_graph_serves_any_count_of_tokens(served):
    model = Block()
    fast = compiled(model, dynamic=True)
    for tokens in (5, 9, 130):
        x = torch.randn(3, tokens, 32)
        with torch.compiler.set_stance("default" if tokens == 5 else "fail_on_recompile"):
            reference.assert_near(fast(x), model(x))
    assert [problem.n for problem in served] == [15, 15, 27, 27, 390, 390]
    assert epilogues(served[:2]) == ["bias swiglu", "bias residual"]


def test_inductors_settings_reach_it(served, monkeypatch):
    seen = []

    def compile_inner(graph, *_, **__):
        seen.append((torch._inductor.config.triton.cudagraphs, torch._inductor.config.epilogue_fusion))
        return _backend.make_boxed_func(graph)

    monkeypatch.setattr(_backend, "compile_fx_inner", compile_inner)
    x = torch.randn(32, 32)
    compiled(lambda: x @ x, mode="reduce-overhead")()
    compiled(lambda: x @ x.T, options={"epilogue_fusion": False})()
    assert seen == [(True, True), (False, False)]


def test_training(served):
    model, x = Block(), torch.randn(3, 5, 32, requires_grad=True)
    leaves = [x, *model.parameters()]
    ours, theirs = (torch.autograd.grad(run(x).square().sum(), leaves) for run in (compiled(model), model))
    for pair in zip(ours, theirs):
        reference.assert_near(*pair)
    assert epilogues(served) == ["bias", "bias residual", "", "", "", ""]


@torch.no_grad()
def test_losers_and_plain_inductor_keep_their_own_graphs(served, path):
    """The same model three times, so that a cache which mixed them up would show."""
    model, x = nn.Sequential(nn.Linear(24, 16), nn.ReLU()), torch.randn(5, 24)

    def calls_our_op(fast):
        fast(x)
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            reference.assert_near(fast(x), model(x))
        return any(event.name == "gemmsmith::linear" for event in profile.events())

    fast = compiled(model)
    assert calls_our_op(fast)
    gemmsmith.torch.use(path)  # Nothing in it was timed.
    assert not calls_our_op(fast)
    gemmsmith.torch.use(path, min_speedup=0)
    assert not calls_our_op(torch.compile(model))
    assert calls_our_op(fast)


def test_tuning_covers_a_training_step(served, without_codegen, tmp_path):
    model, x = nn.Linear(24, 16), torch.randn(5, 24)
    fast = compiled(model)
    with gemmsmith.torch.tuning(tmp_path / "step.db", min_speedup=0):
        fast(x).sum().backward()
    assert served == []
    fast(x).sum().backward()
    assert len(served) == 2

    # Each is known to the database as the very problem that the model runs.
    (tmp_path / "ran.csv").write_text(gemmsmith._problem.as_csv(dict.fromkeys(served, 1)))
    query = ["gemmsmith", "query", tmp_path / "ran.csv", "--db", tmp_path / "step.db", "--json"]
    assert [answer["match"] for answer in json.loads(subprocess.check_output(query))] == ["exact"] * 2


def test_tuning_nothing_or_failing_leaves_all_as_it_was(served, tmp_path):
    x = torch.ones(4, 4)
    with pytest.warns(UserWarning, match="saw no product"), gemmsmith.torch.tuning(tmp_path / "none.db"):
        x @ x
    with pytest.raises(KeyError), gemmsmith.torch.tuning(tmp_path / "none.db"):
        torch.ops.gemmsmith.linear(x, x)
        raise KeyError
    torch.ops.gemmsmith.linear(x, x)
    assert len(served) == 1 and not (tmp_path / "none.db").exists()
