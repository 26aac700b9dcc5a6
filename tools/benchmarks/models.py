"""The programs of the PyTorch benchmarks. They know nothing of gemmsmith, and their weights are random.

Each takes a maker of tensors, and returns its step. With `tiny` it runs on the CPU in moments.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from timing import Step, Tensor

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@dataclass
class Maker:
    dtype: Any
    tiny: bool
    widened: bool = False  # The same values in FP64, for a reference.
    compile: Callable[[Any], Any] = lambda function: function

    def __call__(self, *shape: int, std: float = 0.02, mean: float = 0) -> Tensor:
        values = torch.empty(shape, dtype=self.dtype, device=DEVICE).normal_(mean, std)
        return values.double() if self.widened else values


def swiglu(values: Tensor) -> Tensor:
    gate, up = values.chunk(2, -1)
    return F.silu(gate) * up


class Blocks(torch.nn.Module):  # type: ignore[misc]
    """A transformer's layers, with heads of 64 and an erf-GELU."""

    def __init__(self, new: Maker, depth: int, width: int, *, causal: bool = False) -> None:
        super().__init__()
        self.causal = causal
        shapes = [(3 * width, width), (width, width), (4 * width, width), (width, 4 * width)] * depth
        self.weights = torch.nn.ParameterList(new(*shape) for shape in shapes)
        self.biases = torch.nn.ParameterList(new(features) for features, _ in shapes)
        self.gains = torch.nn.ParameterList(new(width, mean=1) for _ in range(2 * depth))
        self.shifts = torch.nn.ParameterList(new(width) for _ in range(2 * depth))

    def linear(self, i: int, x: Tensor) -> Tensor:
        return F.linear(x, self.weights[i], self.biases[i])

    def norm(self, i: int, x: Tensor) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], self.gains[i], self.shifts[i])

    def forward(self, x: Tensor) -> Tensor:
        for layer in range(len(self.weights) // 4):
            parts = self.linear(4 * layer, self.norm(2 * layer, x)).view(*x.shape[:2], 3, -1, 64)
            mixed = F.scaled_dot_product_attention(*parts.permute(2, 0, 3, 1, 4), is_causal=self.causal)
            x = x + self.linear(4 * layer + 1, mixed.transpose(1, 2).flatten(2))
            hidden = F.gelu(self.linear(4 * layer + 2, self.norm(2 * layer + 1, x)))
            x = x + self.linear(4 * layer + 3, hidden)
        return F.layer_norm(x, x.shape[-1:])


def vit(new: Maker) -> Step:
    """ViT-B/16 on 64 images."""
    images, depth, width = (1, 1, 64) if new.tiny else (64, 12, 768)
    patches, first, positions = (new(width, 3, 16, 16), new(width)), new(1, 1, width), new(197, width)
    blocks, head = Blocks(new, depth, width).requires_grad_(False), (new(1000, width), new(1000))

    def forward(x: Tensor) -> Tensor:
        x = F.conv2d(x, *patches, stride=16).flatten(2).mT
        x = torch.cat([first.expand(images, 1, width), x], 1) + positions
        return F.linear(blocks(x)[:, 0], *head)

    return partial(new.compile(forward), new(images, 3, 224, 224, std=1))


def training(new: Maker, blocks: Blocks, batch: int, tokens: int, vocabulary: int) -> Step:
    """A language model's forward and backward pass. It gives all gradients."""
    embedding = new(vocabulary, blocks.gains[0].shape[0]).requires_grad_()

    def step(ids: Tensor, labels: Tensor) -> Tensor:
        with torch.enable_grad():
            logits = F.linear(blocks(F.embedding(ids, embedding)), embedding)
            loss = F.cross_entropy(logits.flatten(0, 1), labels.flatten())
            return torch.autograd.grad(loss, [*blocks.parameters(), embedding])

    return partial(step, *torch.randint(vocabulary, (2, batch, tokens), device=DEVICE))


def bert(new: Maker) -> Step:
    """A training step of BERT-large on 32 x 128 tokens."""
    depth, width, *sizes = (1, 64, 2, 8, 50) if new.tiny else (24, 1024, 32, 128, 30522)
    return training(new, Blocks(new, depth, width), *sizes)


def gpt2(new: Maker) -> Step:
    """A training step of GPT-2 on 8 x 1024 tokens, with its odd vocabulary."""
    depth, width, *sizes = (1, 64, 2, 8, 51) if new.tiny else (12, 768, 8, 1024, 50257)
    return training(new, Blocks(new, depth, width, causal=True), *sizes)


def llama(new: Maker, batch: int, tokens: int) -> Step:
    """Llama-3-8B, with QKV fused and gate and up fused, as servers have them. Four layers' weights serve all 32.

    With one token, each sequence attends to 512 earlier ones.
    """
    head_width, hidden, vocabulary, repeats = (8, 96, 500, 1) if new.tiny else (128, 14336, 128256, 8)
    heads, kv_heads, width = 32, 8, 32 * head_width
    embedding, gain = new(vocabulary, width), new(width, mean=1)
    layers = [
        (
            new((heads + 2 * kv_heads) * head_width, width),
            new(width, width, std=0.0025),
            new(2 * hidden, width),
            new(width, hidden, std=0.0025),
            new(2, batch, kv_heads, 512, head_width, std=1),
        )
        for _ in range(4)
    ]

    def norm(x: Tensor) -> Tensor:
        return F.rms_norm(x, (width,), gain, 1e-5)

    def attend(parts: Tensor, cache: Tensor) -> Tensor:
        q, k, v = (
            parts.view(batch, tokens, -1, head_width).transpose(1, 2).split([heads, kv_heads, kv_heads], 1)
        )
        if tokens > 1:
            return F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True).transpose(1, 2)
        cache[0, :, :, -1:], cache[1, :, :, -1:] = k, v
        return F.scaled_dot_product_attention(q.reshape(batch, kv_heads, -1, head_width), *cache)

    def four_layers(x: Tensor) -> Tensor:
        for qkv, out, up, down, cache in layers:
            x = x + F.linear(attend(F.linear(norm(x), qkv), cache).reshape(x.shape), out)
            x = x + F.linear(swiglu(F.linear(norm(x), up)), down)
        return x

    compiled = new.compile(four_layers)

    def forward(ids: Tensor) -> Tensor:
        x = 50 * F.embedding(ids, embedding)
        for _ in range(repeats):
            x = compiled(x)
        return F.linear(norm(x[:, -1]), embedding)

    return partial(forward, torch.randint(vocabulary, (batch, tokens), device=DEVICE))


def prefill(new: Maker) -> Step:
    return llama(new, 1, 8 if new.tiny else 2048)


def decode(new: Maker) -> Step:
    return llama(new, 16, 1)


def experts(new: Maker) -> Step:
    """Mixtral's layer on 2048 tokens: 2 of 8 experts for each. The router's logits are given."""
    tokens, width, hidden = (64, 32, 64) if new.tiny else (2048, 4096, 14336)
    up, down = new(8, 2 * hidden, width), new(8, width, hidden)
    routing = torch.randn(tokens, 8, device=DEVICE) + 0.3 * torch.randn(8, device=DEVICE)

    def forward(x: Tensor, logits: Tensor) -> Tensor:
        shares, chosen = logits.softmax(-1).topk(2)
        order = chosen.flatten().argsort(stable=True)
        ends = F.one_hot(chosen.flatten(), 8).sum(0).cumsum(0).int()
        rows = swiglu(torch._grouped_mm(x[order // 2], up.mT, offs=ends))
        rows = torch._grouped_mm(rows, down.mT, offs=ends)
        return (rows[order.argsort()].view(tokens, 2, width) * shares[..., None]).sum(1)

    return partial(new.compile(forward), new(tokens, width, std=1), routing)


def muon(new: Maker) -> Step:
    """The five Newton-Schulz steps by which the Muon optimiser orthogonalises a gradient of 4096 x 14336."""

    def forward(x: Tensor) -> Tensor:
        x = x / x.norm()
        for _ in range(5):
            gram = x @ x.T
            x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
        return x

    return partial(forward, new(16, 40) if new.tiny else new(4096, 14336))


def exponential(new: Maker) -> Step:
    """The exponential of a dense matrix of order 8192."""
    order = 32 if new.tiny else 8192
    return partial(torch.linalg.matrix_exp, new(order, order, std=1 / order))


def solve(new: Maker) -> Step:
    """A linear system of order 4096, with as many right-hand sides."""
    order = 32 if new.tiny else 4096
    matrix = new(order, order, std=order**-0.5)
    matrix.diagonal().add_(3)
    return partial(torch.linalg.solve, matrix, new(order, order))
