import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference
import torch

import gemmsmith
from gemmsmith._arrays import NumpyArrays

random = np.random.default_rng(0)


def integers(*shape, dtype=np.float32):
    """Their products are exact."""
    return random.integers(-8, 9, shape).astype(dtype)


def readable_in_place(rows, columns):
    return [
        integers(rows, columns),
        integers(columns, rows).T,
        integers(2 * rows, columns + 5)[::2, 3 : columns + 3],
        integers(columns, rows + 1).T[1:],
    ]


def in_need_of_a_copy(rows, columns):
    record = np.zeros((rows, columns), [("flag", "i1"), ("value", "f4")])
    record["value"] = integers(rows, columns)
    return [
        integers(rows, 2 * columns)[:, ::2],
        integers(rows, columns)[::-1, ::-1],
        np.broadcast_to(integers(columns), (rows, columns)),
        record["value"],
    ]


@pytest.mark.parametrize(
    "n, k, m", [(7, 33, 20), (1, 9, 5), (5, 1, 3), (4, 6, 1), (0, 3, 2), (3, 0, 2), (3, 2, 0)]
)
def test_matmul_takes_any_strides(database, n, k, m):
    lefts, rights = (readable_in_place(*shape) + in_need_of_a_copy(*shape) for shape in ((n, k), (k, m)))
    for a, b in itertools.product(lefts, rights):
        result = database.matmul(a, b)
        np.testing.assert_array_equal(result, a @ b, strict=True)
        assert result.flags.c_contiguous


def test_what_blas_can_read_is_not_copied(database, monkeypatch):
    monkeypatch.delattr(NumpyArrays, "copy")
    for a, b in itertools.product(readable_in_place(7, 33), readable_in_place(33, 20)):
        database.matmul(a, b)
    database.matmul(integers(5, 3, 4).transpose(1, 0, 2), integers(1, 4, 6))


@pytest.mark.parametrize(
    "left, right", [((3,), (3,)), ((2, 3), ()), ((), (4,)), ((2, 1), (3,)), ((0,), (1,))]
)
def test_batches_broadcast(database, left, right):
    a, b = integers(*left, 5, 7), integers(*right, 6, 7).swapaxes(-1, -2)
    np.testing.assert_array_equal(database.matmul(a, b), a @ b, strict=True)


@pytest.mark.parametrize("dtype, out_dtype", [("f8", "f8"), ("c8", "c8"), ("i1", "i4")])
def test_each_kind_of_scalar(database, dtype, out_dtype):
    x, weight, residual = (
        integers(5, 40, dtype=dtype),
        integers(6, 40, dtype=dtype),
        integers(5, 6, dtype=out_dtype),
    )
    if dtype == "c8":
        x, weight = x * (1 + 2j), weight * (3 - 1j)
    wanted = x.astype(out_dtype) @ weight.T
    np.testing.assert_array_equal(database.matmul(x, weight.T), wanted, strict=True)
    np.testing.assert_array_equal(
        database.linear(x, weight, residual=residual), wanted + residual, strict=True
    )


def test_a_lazy_conjugate_counts(database, device):
    a, b = torch.randn(2, 4, 4, dtype=torch.complex64, device=device)
    torch.testing.assert_close(database.matmul(a.conj(), b), a.conj() @ b)


@pytest.mark.parametrize("activation", reference.ACTIVATIONS)
def test_linear(database, device, activation):
    x, weight, bias = (torch.randn(shape, device=device) for shape in ((2, 5, 48), (36, 48), (72,)))
    padded, permuted = torch.randn(2, 5, 40, device=device)[..., :36], torch.randn(36, 5, 2, device=device)
    for residual in [None] if activation == "swiglu" else [None, padded, permuted.permute(2, 1, 0)]:
        options = dict(bias=bias[::2] / 8, activation=activation, residual=residual)
        wanted = reference.linear(x, weight / 8, **options)
        reference.assert_near(database.linear(x, weight / 8, **options), wanted)


@pytest.mark.parametrize("dtype, activation", [(torch.float32, "none"), (torch.bfloat16, "swiglu")])
def test_groups(database, device, dtype, activation):
    x, weight, bias = (torch.randn(s, device=device, dtype=dtype) for s in ((40, 32), (4, 48, 32), (4, 48)))
    for ends in ([3, 3, 30, 40], [0, 17, 18, 35]):
        options = dict(activation=activation, group_ends=torch.tensor(ends, dtype=torch.int32, device=device))
        wanted = reference.linear(x, weight, bias, **options)
        reference.assert_near(database.linear(x, weight, bias, **options)[: ends[-1]], wanted)


def test_scales(database, device):
    for arguments, wanted in reference.scaled_cases(device):
        reference.assert_near(database.linear(**arguments), wanted)


def test_within_a_compiled_function(database, device):
    x, weight = torch.randn(5, 16, device=device), torch.randn(8, 16, device=device)
    layer = torch.compile(lambda x: database.linear(2 * x, weight) + 1, backend="eager")
    reference.assert_near(layer(x), reference.linear(2 * x, weight) + 1)


def test_threads_share_a_database(database):
    pairs = [(integers(30, 40), integers(40, 50)) for _ in range(200)]
    with ThreadPoolExecutor(4) as pool:
        for (a, b), result in zip(pairs, pool.map(lambda pair: database.matmul(*pair), pairs)):
            np.testing.assert_array_equal(result, a @ b)


def test_cupy_on_its_current_stream(database):
    cupy = pytest.importorskip("cupy", reason="CuPy is not installed")
    a, b = integers(512, 2048), integers(1024, 512)
    with cupy.cuda.Stream(non_blocking=True):
        result = database.matmul(cupy.asarray(a)[:, ::2] + 1, cupy.asarray(b)).get()
    np.testing.assert_array_equal(result, (a[:, ::2] + 1) @ b)


X, WEIGHT, ENDS = integers(4, 8), integers(6, 8), np.array([1, 4], np.int32)


@pytest.mark.parametrize(
    "changes, kind, words",
    [
        (dict(x=[[1.0]]), TypeError, "x is a list"),
        (dict(x=X.astype("i8")), TypeError, "no kernels for int64"),
        (dict(x=X.astype(">f4")), TypeError, "no kernels for >f4"),
        (dict(x=X.astype("f8")), TypeError, "types f64 and f32"),
        (dict(x=X[:, 1:]), ValueError, "last sizes must be equal"),
        (dict(weight=torch.ones(6, 8)), ValueError, "one library and one device"),
        (dict(x=torch.ones(4, 8, device="meta")), ValueError, "device meta"),
        (
            dict(x=torch.ones(4, 8, requires_grad=True), weight=torch.ones(6, 8)),
            ValueError,
            "requires a gradient",
        ),
        (dict(bias=integers(5)), ValueError, r"bias has the shape \(5,\), but must have \(6,\)"),
        (dict(bias=integers(6, dtype="f2")), TypeError, "bias has the type f16"),
        (dict(residual=integers(1, 6)), ValueError, "residual has the shape"),
        (dict(activation="tanh"), ValueError, "activation is 'tanh'"),
        (dict(activation="swiglu", weight=WEIGHT[1:]), ValueError, "5 rows"),
        (dict(activation="swiglu", residual=integers(4, 3)), ValueError, "no residual"),
        (dict(compute="sloppy"), ValueError, "compute is 'sloppy'"),
        (dict(group_ends=ENDS), ValueError, "groups, features, k"),
        (dict(weight=integers(3, 6, 8), group_ends=ENDS), ValueError, "group_ends has the shape"),
        (
            dict(weight=integers(2, 6, 8), group_ends=ENDS.astype("i8")),
            TypeError,
            "group_ends .* must have int32",
        ),
        (dict(weight=integers(2, 6, 8), group_ends=ENDS.astype("f4")), TypeError, "must have i32"),
        (dict(scale_x=integers(3, 1)), ValueError, "scale_x has the shape"),
        (dict(scale_x=integers(4, 1)), gemmsmith.NoSolutionError, "no kernels for scaled f32"),
        (dict(out_dtype=np.float16), ValueError, "cannot give f16 output"),
    ],
)
def test_bad_arguments_are_named(database, changes, kind, words):
    with pytest.raises(kind, match=words):
        database.linear(**dict(x=X, weight=WEIGHT) | changes)


def test_bad_shapes_of_matmul(database):
    with pytest.raises(ValueError, match="must end in"):
        database.matmul(X, WEIGHT)
    with pytest.raises(ValueError, match="do not broadcast"):
        database.matmul(integers(2, 3, 4), integers(3, 4, 5))


def test_bad_databases(tmp_path):
    with pytest.raises(gemmsmith.Error, match="absent.db"):
        gemmsmith.Database(tmp_path / "absent.db")
    (tmp_path / "text.db").write_text("m,n,k\n" * 100)
    with pytest.raises(gemmsmith.Error, match="text.db"):
        gemmsmith.Database(tmp_path / "text.db")


def test_a_missing_kernel_says_what_to_tune(database, tmp_path):
    a, b = integers(9, 16, dtype="f2"), integers(16, 24, dtype="f2")
    with pytest.raises(gemmsmith.NoSolutionError, match="tune such a problem") as caught:
        database.matmul(a, b)
    (tmp_path / "-shapes.csv").write_text("\n".join(str(caught.value).splitlines()[-2:]) + "\n")
    summary = gemmsmith.tune(tmp_path / "-shapes.csv", tmp_path / "new.db", device="cpu", budget=0.001)
    assert "new.db" in summary
    np.testing.assert_array_equal(gemmsmith.Database(tmp_path / "new.db").matmul(a, b), a @ b, strict=True)


def test_tune_reports_its_failure(tmp_path):
    (tmp_path / "bad.csv").write_text("m,n,k\n1,2,4o96\n")
    with pytest.raises(gemmsmith.Error, match="bad.csv:2.*4o96"):
        gemmsmith.tune([tmp_path / "bad.csv"], tmp_path / "new.db")
    with pytest.raises(ValueError, match="inputs is empty"):
        gemmsmith.tune([], tmp_path / "new.db")
    with pytest.raises(TypeError, match="budget is '5m'"):
        gemmsmith.tune([tmp_path / "bad.csv"], tmp_path / "new.db", budget="5m")
