"""An ordinary PyTorch program, which knows nothing of gemmsmith: it trains a transformer on random data."""

import torch
from torch import nn

torch.manual_seed(0)
torch.set_default_device("cuda")
layers = [nn.TransformerEncoderLayer(1024, 16, 4096, dropout=0, batch_first=True) for _ in range(12)]
model = nn.Sequential(*layers)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
inputs, targets = torch.randn(2, 32, 128, 1024)
for _ in range(100):
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(inputs), targets)
    loss.backward()
    optimizer.step()
print(f"loss {loss.item():.4f}")
