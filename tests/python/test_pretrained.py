from collections import Counter
from pathlib import Path

import pytest
import torch

import gemmsmith.torch

MODEL = "sentence-transformers/all-MiniLM-L6-v2"  # A BERT of six layers; 90 MB.
FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")


@pytest.fixture
def folder():
    from huggingface_hub import hf_hub_download

    try:
        files = [hf_hub_download(MODEL, name) for name in FILES]
    except Exception as error:  # Which kind depends on the client's release.
        pytest.skip(f"{MODEL} could not be fetched from the model hub ({type(error).__name__})")
    return Path(files[0]).parent


@torch.no_grad()
def test_a_pretrained_model_gives_the_same_outputs(folder, served, device, tmp_path):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder).to(device).eval()
    sentences = ["The kernel keeps its sums in registers.", "Rain fell all night."]
    inputs = tokenizer(sentences, padding=True, return_tensors="pt").to(device)

    fast = torch.compile(model, backend="gemmsmith")
    with gemmsmith.torch.tuning(tmp_path / "model.db", budget=5, min_speedup=0):
        fast(**inputs)
    torch.testing.assert_close(fast(**inputs).to_tuple(), model(**inputs).to_tuple(), rtol=1e-4, atol=1e-4)
    kinds = Counter("residual" if problem.beta else problem.activation for problem in served)
    assert (kinds["gelu"], kinds["residual"]) == (6, 12)
