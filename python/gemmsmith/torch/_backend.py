"""torch.compile(model, backend="gemmsmith"): Inductor, on graphs in which our op has taken some products."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from functorch.compile import make_boxed_func
from torch._inductor import list_mode_options
from torch._inductor.compile_fx import compile_fx, compile_fx_inner
from torch._inductor.cudagraph_trees import reset_cudagraph_trees
from torch.fx import GraphModule, Node

from gemmsmith import _product
from gemmsmith._arrays import torch_arrays, type_of
from gemmsmith._layout import Layout, dense
from gemmsmith._problem import Problem
from gemmsmith.torch import _op, _policy
from gemmsmith.torch._activations import value
from gemmsmith.torch._fusions import Fusion, fusions_at

aten = torch.ops.aten
TOKEN_COUNTS = [1 << power for power in range(17)]


def example(size: Any) -> int:
    """A dynamic size as it was when traced, or 1 if it depends on data. It adds no guard."""
    hint = size if isinstance(size, int) else size.node.hint
    return 1 if hint is None else int(hint)


def layout_of(tensor: torch.Tensor) -> Layout:
    return Layout(
        type_of(tensor.dtype), tuple(map(example, tensor.shape)), tuple(map(example, tensor.stride()))
    )


def problems_of(fusion: Fusion) -> Iterator[Problem]:
    """That of the traced sizes and, if the count of tokens is dynamic, a range of others. None with a copy."""
    x = value(fusion.x)
    rows, weight = layout_of(x), layout_of(value(fusion.matrix).mT)
    product = _product.linear(
        rows,
        weight,
        fusion.bias and layout_of(value(fusion.bias)),
        fusion.residual and dense(rows.type, (rows.shape[0], weight.shape[-2])),
        fusion.group_ends and layout_of(value(fusion.group_ends)),
        activation=fusion.activation,
        compute=_policy.compute_for(x),
    )
    if product.copies:
        return
    yield product.problem
    if not isinstance(x.shape[0], int) and product.problem.trans_b == "N":
        yield from (product.problem._replace(n=count) for count in TOKEN_COUNTS)


def is_ours(fusion: Fusion, policy: _policy.Policy) -> bool:
    device = torch_arrays(value(fusion.x).device).device
    recording = isinstance(policy, _policy.Recording)
    return any(recording or policy.select(problem, device) for problem in problems_of(fusion))


def substitute(fusion: Fusion) -> None:
    """Leaves what it replaces in the graph, unused."""
    graph = fusion.last.graph

    def call(target: Any, *arguments: Any, **options: Any) -> Node:
        node = graph.call_function(target, arguments, options)
        fake_arguments, fake_options = torch.fx.map_arg((arguments, options), value)
        node.meta["val"] = target(*fake_arguments, **fake_options)
        return node

    def last_size(node: Node) -> Any:
        size = value(node).shape[-1]
        return size if isinstance(size, int) else call(aten.sym_size.int, node, value(node).ndim - 1)

    with graph.inserting_before(fusion.last), value(fusion.last).fake_mode:
        weight = call(aten.permute.default, fusion.matrix, [0, 2, 1] if fusion.group_ends else [1, 0])
        residual = fusion.residual and call(
            aten.view.default, fusion.residual, [-1, last_size(fusion.residual)]
        )
        options = {"activation": fusion.activation, "residual": residual, "group_ends": fusion.group_ends}
        result = call(_op.linear, fusion.x, weight, fusion.bias, **options)
        if fusion.leading_sizes is not None:
            # Autograd must not take it for a view, or the model could not change it in place.
            result = call(aten._unsafe_view.default, result, [*fusion.leading_sizes, last_size(result)])
    fusion.last.replace_all_uses_with(result)


def rewrite(module: GraphModule, policy: _policy.Policy) -> None:
    """Gives each product the longest fusion that is ours."""
    for node in list(module.graph.nodes):
        for fusion in reversed(list(fusions_at(node))):
            if is_ours(fusion, policy):
                substitute(fusion)
                erase_unused(fusion.last)
                break
    module.recompile()


def erase_unused(node: Node) -> None:
    """With all that only it used. Inductor's own sweep comes later, and till then they would count as uses."""
    inputs = node.all_input_nodes
    node.graph.erase_node(node)
    for one in inputs:
        if not one.users and one.op == "call_function" and not one._erased:
            erase_unused(one)


def compile_graph(
    module: GraphModule, inputs: Sequence[Any], mode: str | None = None, options: dict[str, Any] | None = None
) -> Any:
    """The entry point that Dynamo finds by our name. `mode` and `options` are Inductor's."""
    policy = _policy.current
    _policy.has_compiled = True

    def compile_aten(graph: GraphModule, graph_inputs: Sequence[Any], **settings: Any) -> Any:
        """Gets the forward and the backward graph, functional and with autocast's casts spelt out."""
        rewrite(graph, policy)
        if isinstance(policy, _policy.Recording):  # Generated code would be thrown away after tuning.
            return make_boxed_func(graph)
        return compile_fx_inner(graph, graph_inputs, **settings)

    patches = (list_mode_options(mode) if mode else {}) | (options or {})
    # That cache's key knows nothing of our rewrite, so we would swap graphs with plain Inductor. Inductor's own
    # cache comes after the rewrite, and stays on.
    with torch._functorch.config.patch(enable_autograd_cache=False, enable_remote_autograd_cache=False):
        return compile_fx(module, inputs, inner_compile=compile_aten, config_patches=patches)


# torch.compiler.reset() calls this, which frees the memory of Inductor's CUDA graphs.
compile_graph.reset = reset_cudagraph_trees  # type: ignore[attr-defined]
