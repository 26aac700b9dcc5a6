"""Runs a selected product. All that can be is worked out beforehand, as a launch takes only microseconds."""

from collections.abc import Callable
from typing import Any

from gemmsmith import _c_api
from gemmsmith._arrays import Arrays
from gemmsmith._c_api import CALL, WORKSPACE_ALIGNMENT, Selection
from gemmsmith._problem import DTYPE_OF_TYPE
from gemmsmith._product import OPERANDS, Product

# Takes the operands, with None for those that the product lacks, and returns the result.
Launch = Callable[..., Any]


def launch_of(product: Product, selection: Selection, arrays: Arrays) -> Launch:
    """For operands that lie as `product` says. Threads and streams may share it."""
    new_result = arrays.allocator(product.shape, DTYPE_OF_TYPE[product.problem.out_type])
    workspace_bytes = selection.workspace_bytes
    new_workspace = arrays.allocator((workspace_bytes + WORKSPACE_ALIGNMENT,), "uint8")
    alpha, beta = _c_api.alpha_and_beta(product.problem)
    address, stream = arrays.address, arrays.stream
    run, pack, size = _c_api.library().gemmsmith_run, CALL.pack, CALL.size

    def launch(
        x: Any, weight: Any, bias: Any, residual: Any, ends: Any, scale_x: Any, scale_weight: Any
    ) -> Any:
        result = new_result()
        start = 0
        if workspace_bytes:
            # The libraries' allocators give freed memory only to later work on the same stream.
            workspace = new_workspace()
            start = -(-address(workspace) // WORKSPACE_ALIGNMENT) * WORKSPACE_ALIGNMENT
        call = pack(
            size,
            address(weight),
            address(x),
            0 if residual is None else address(residual),
            address(result),
            0 if bias is None else address(bias),
            alpha,
            beta,
            start,
            workspace_bytes,
            stream(),
            0,  # scalars_on_device
            0,  # member_alignment
            0 if scale_weight is None else address(scale_weight),
            0 if scale_x is None else address(scale_x),
            0,  # aux
            0 if ends is None else address(ends),
        )
        if status := run(selection.solution, call):
            raise _c_api.failure(status)
        return result

    def copy_and_launch(*operands: Any) -> Any:
        layouts = map(product.copies.get, OPERANDS)
        return launch(*(arrays.copy(one, to) if to else one for one, to in zip(operands, layouts)))

    return copy_and_launch if product.copies else launch
