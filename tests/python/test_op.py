import json
import subprocess

import pytest
import reference
import torch

import gemmsmith.torch
from gemmsmith.torch import _policy

linear = torch.ops.gemmsmith.linear


@pytest.fixture(params=["ours", "pytorch"])
def either_way(request, served, path):
    """Runs a test on our kernels, and again with none of them."""
    if request.param == "pytorch":
        _policy.replace(_policy.Recording())
    yield
    assert bool(served) == (request.param == "ours")


def ends(*totals):
    return torch.tensor(totals, dtype=torch.int32)


@pytest.mark.parametrize("activation", reference.ACTIVATIONS)
def test_values_and_gradients(either_way, activation):
    leaves = dict(x=torch.randn(3, 5, 24), weight=torch.randn(16, 24) / 4, bias=torch.randn(16))
    if activation != "swiglu":
        leaves["residual"] = torch.randn(5, 3, 16).transpose(0, 1)
    reference.assert_near(
        linear(**leaves, activation=activation), reference.linear(**leaves, activation=activation)
    )

    inputs = [leaf.requires_grad_() for leaf in leaves.values()]
    ours, theirs = (layer(**leaves, activation=activation) for layer in (linear, reference.linear))
    seed = torch.randn_like(ours)
    for pair in zip(
        torch.autograd.grad(ours, inputs, seed), torch.autograd.grad(theirs, inputs, seed.double())
    ):
        reference.assert_near(*pair)


@pytest.mark.parametrize("k", [24, 7])  # torch._grouped_mm refuses the second.
def test_gradients_of_groups(either_way, k):
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((20, k), (4, 16, k), (4, 16))]
    ours, theirs = (layer(*inputs, group_ends=ends(6, 6, 7, 18)) for layer in (linear, reference.linear))
    reference.assert_near(ours[:18], theirs)
    seed = torch.randn_like(ours)
    for pair in zip(
        torch.autograd.grad(ours, inputs, seed), torch.autograd.grad(theirs, inputs, seed[:18].double())
    ):
        reference.assert_near(*pair)


def test_gradients_of_groups_ignore_autocast(served, device):
    x, weight = torch.randn(20, 24), torch.randn(4, 16, 24, requires_grad=True)
    with torch.autocast(device, torch.bfloat16):
        linear(x, weight, group_ends=ends(6, 6, 7, 20)).sum().backward()
    reference.assert_near(weight.grad[0], x[:6].double().sum(0).expand(16, 24))


def test_forward_mode_is_refused(served):
    x, weight = torch.randn(3, 24), torch.randn(16, 24)
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jvp(lambda x: linear(x, weight), (x,), (x,))


def test_dynamo_does_not_trace_the_kernel(served):
    files = set()

    @torch.compiler.disable(recursive=False)
    def skipped(x, weight):
        return linear(x, weight)

    def backend(graph, _):
        files.update(str(node.stack_trace) for node in graph.graph.nodes)
        return graph

    x, weight = torch.randn(3, 24), torch.randn(16, 24)
    reference.assert_near(torch.compile(lambda: skipped(x, weight) + 0, backend=backend)(), x @ weight.T)
    assert files and not any("gemmsmith/" in name for name in files)


def test_second_gradients(served):
    inputs = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in ((3, 4), (5, 4), (5,))]
    assert torch.autograd.gradgradcheck(linear, inputs)


def test_scales(either_way, device):
    for arguments, wanted in reference.scaled_cases(device):
        reference.assert_near(linear(**arguments), wanted)


def test_autocast_changes_nothing(either_way, device):
    x, weight = torch.randn(5, 24), torch.randn(16, 24)
    with torch.autocast(device, torch.bfloat16):
        result = linear(x, weight)
    assert result.dtype == torch.float32
    reference.assert_near(result, reference.linear(x, weight))


def test_pytorchs_own_checks(either_way):
    x, weight = torch.randn(2, 3, 8, requires_grad=True), torch.randn(2, 12, 8, requires_grad=True)
    torch.library.opcheck(linear.default, (x, weight[0].detach()), dict(activation="swiglu"))
    torch.library.opcheck(linear.default, (x, weight), dict(group_ends=ends(2, 6)))


def test_a_result_may_be_changed_in_place(either_way):
    x, weight = torch.randn(2, 3, 8, requires_grad=True), torch.randn(12, 8)
    linear(x, weight).mul_(2).sum().backward()
    reference.assert_near(x.grad, 2 * weight.double().sum(0).expand_as(x))


def test_arguments_are_checked_anew_when_they_change(served):
    x, weight = torch.randn(5, 24), torch.randn(16, 24)
    linear(x, weight, torch.randn(16))
    with pytest.raises(ValueError, match="bias has the shape"):
        linear(x, weight, torch.randn(15))
    with pytest.raises(TypeError, match="types f32 and f64"):
        linear(x, weight.double(), torch.randn(16))
    with pytest.raises(ValueError, match="no gradients for 8-bit"):
        linear(x.to(torch.int8), weight.to(torch.int8), torch.randn(16, requires_grad=True))


def test_each_count_of_tokens_is_judged_by_its_speedup(served, tmp_path):
    """Only the count that was timed has one. Whatever it is, the op is ours up to that bar, and not above."""
    path, shapes = tmp_path / "timed.db", tmp_path / "shapes.csv"
    shapes.write_text("m,n,k,type,trans\n64,16,32,f32,TN\n")
    gemmsmith.tune(shapes, path)
    answers = subprocess.check_output(["gemmsmith", "query", shapes, "--db", path, "--json"])
    speedup = json.loads(answers)[0]["speedup"]
    for bar, counts in ((speedup * 0.99, [16]), (speedup * 1.01, [])):
        served.clear()
        gemmsmith.torch.use(path, min_speedup=bar)
        for x in (torch.randn(16, 32), torch.randn(1024, 32)):
            weight = torch.randn(64, 32)
            reference.assert_near(linear(x, weight), reference.linear(x, weight))
        assert [problem.n for problem in served] == counts


def test_the_variable_names_the_database(served, path, monkeypatch):
    x = torch.ones(32, 32, dtype=torch.int8)  # 8-bit products are ours whatever their speed-up.
    monkeypatch.delenv("GEMMSMITH_DB", raising=False)
    _policy.replace(_policy.Policy())
    with pytest.warns(UserWarning, match="has no database"):
        assert linear(x, x).eq(32).all() and not served
    monkeypatch.setenv("GEMMSMITH_DB", str(path))
    _policy.replace(_policy.Policy())
    assert linear(x, x).eq(32).all() and served


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_one_cuda_graph_serves_any_routing(served):
    x, weight, totals = (
        torch.randn(40, 32).bfloat16(),
        torch.randn(4, 48, 32).bfloat16(),
        ends(10, 20, 30, 40),
    )
    linear(x, weight, activation="swiglu", group_ends=totals)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = linear(x, weight, activation="swiglu", group_ends=totals)
    x.normal_()
    totals.copy_(ends(0, 3, 39, 40))
    graph.replay()
    reference.assert_near(result, reference.linear(x, weight, activation="swiglu", group_ends=totals))
    assert len(served) == 2
