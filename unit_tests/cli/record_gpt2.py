"""Records what transformers makes of two models, for test_gpt2.py.

    python record_gpt2.py > gpt2.json

It needs PyTorch and transformers, and downloads distilbert/distilgpt2. The tests need only its output.
"""

import json
import pathlib
import tempfile

import safetensors.numpy
import torch
import transformers
from tiny_gpt2 import ENGLISH, TEXT, sample, write_model

TRAINED = ["wte.weight", "h.0.attn.c_proj.weight", "h.1.mlp.c_fc.bias", "ln_f.weight"]


def rounded(tensor, count):
    return [float(f"{x:.8g}") for x in sample(tensor.detach().numpy(), count)]


def record(source, text):
    model = transformers.GPT2LMHeadModel.from_pretrained(source).eval()  # without dropout
    text = torch.tensor(text).long()
    tokens, logits = text[:1], []
    for _ in range(4):
        logits.append(model(tokens).logits[0, -1])
        tokens = torch.cat([tokens, logits[-1].argmax().reshape(1, 1)], 1)
    optimizer, losses = torch.optim.AdamW(model.parameters(), lr=1e-4), []
    for _ in range(3):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(text[:, :-1]).logits.flatten(0, 1), text[:, 1:].flatten())
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return {"tokens": tokens[0, -4:].tolist(), "logits": rounded(torch.stack(logits), 200), "losses": losses,
            "weights": {name: rounded(model.transformer.get_parameter(name), 23) for name in TRAINED}}


with tempfile.TemporaryDirectory() as scratch:
    write_model(pathlib.Path(scratch), lambda tensors: safetensors.numpy.save(tensors, {"format": "pt"}))
    print(json.dumps({"tiny": record(scratch, TEXT), "distilgpt2": record("distilbert/distilgpt2", ENGLISH)}))
