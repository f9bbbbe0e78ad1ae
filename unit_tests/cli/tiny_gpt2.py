"""A small GPT-2 of seeded random weights, and the tokens that the tests give a model."""

import json
from typing import Any

import numpy as np

CONFIG: dict[str, Any] = {"model_type": "gpt2", "n_embd": 24, "n_head": 4, "n_layer": 2, "n_positions": 16, "vocab_size": 53,
          "bos_token_id": 0, "eos_token_id": 0}
# "The capital of France is Paris. The capital of Italy", and three more rows.
ENGLISH = np.array([[464, 3139, 286, 4881, 318, 6342, 13, 383, 3139, 286, 8031],
                    [7454, 2402, 257, 640, 11, 612, 373, 257, 1402, 3290, 13],
                    [40, 588, 284, 1100, 3835, 546, 3783, 290, 2106, 13, 198],
                    [1026, 373, 262, 1266, 286, 1661, 11, 340, 373, 262, 5290]])
TEXT = np.random.RandomState(1).randint(CONFIG["vocab_size"], size=(5, 9)).astype(np.int32)


def weights():
    """Named as in openai-community/gpt2, with no prefix."""
    width, random = CONFIG["n_embd"], np.random.RandomState(2)
    shapes = {"wte.weight": (CONFIG["vocab_size"], width), "wpe.weight": (CONFIG["n_positions"], width),
              "ln_f.weight": (width,), "ln_f.bias": (width,)}
    layers = {"ln_1": (1,), "ln_2": (1,), "attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4),
              "mlp.c_proj": (4, 1)}
    for block in range(CONFIG["n_layer"]):
        for name, widths in layers.items():
            shapes[f"h.{block}.{name}.weight"] = tuple(width * n for n in widths)
            shapes[f"h.{block}.{name}.bias"] = (width * widths[-1],)
    return {name: (0.3 * random.standard_normal(shape) + ("ln_" in name and "weight" in name)).astype(np.float32)
            for name, shape in shapes.items()}


def write_model(folder, encode):
    """`encode` turns the weights into the bytes of a .safetensors file."""
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "model.safetensors").write_bytes(encode(weights()))


def sample(array, count):
    """About so many elements, evenly spaced."""
    return array.reshape(-1)[::max(array.size // count, 1)]
