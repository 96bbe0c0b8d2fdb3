"""The trunk with a head for each exit, and the model file of version 2, which lists the layers."""

import json
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor, nn

import descant
from training.clips import RATE
from training.lines.design import ANSWERS, BANDS, BINS, DESIGN, HEAD_WIDTH, LINES, Design
from training.lines.trunk import Exit, Plane, Reading, Trunk
from training.model_file import read_model, write_model
from training.network import FRAME_SECONDS, LOOK_AHEAD, LiveHead, Series
from training.offline import OfflineHead, head_inputs

# The frames between the taps of each block of the causal heads.
SPACINGS = {"prompt": (1, 3, 9), "live": (1, 3, 9, 27)}


class LineNetwork(nn.Module):
    def __init__(self, design: Design = DESIGN, file: Path | None = None) -> None:
        super().__init__()
        self.trunk, self.heads = Trunk(design), nn.ModuleDict()
        for name, embedding in self.trunk.embeddings.items():
            if name in SPACINGS:
                self.heads[name] = LiveHead(embedding, HEAD_WIDTH, len(ANSWERS), SPACINGS[name])
            else:
                self.heads[name] = OfflineHead(embedding + 1 + 2 * len(LINES), len(ANSWERS))
        if file:
            with safe_open(file, "pt") as stored:
                if (stored.metadata() or {}).get("network") != self.listing():
                    raise ValueError(f"{file} does not list the layers of this design")
            read_model(self, file)

    def read(self, samples: np.ndarray, bfloat16: bool, to_the_end: bool = True) -> dict[str, tuple[Reading, Tensor]]:
        """Each exit's reading, and the input of its head. Unless `to_the_end`, an exit that looks far ahead leaves out
        the last frames, for which the trunk would have to run on through silence."""
        hop = round(FRAME_SECONDS * RATE)
        silence = (self.trunk.look_ahead - LOOK_AHEAD) * hop * to_the_end
        features, levels = map(torch.from_numpy, descant.neural_features(np.pad(samples, (0, silence)), RATE))
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            readings = self.trunk(features.bfloat16() if bfloat16 else features)
        results, frames = {}, -(-len(samples) // hop)
        for name, whole in readings.items():
            reading = Reading(whole.log_shares[:frames], whole.embedding[:frames])
            inputs = reading.embedding[None]
            if name not in SPACINGS:
                inputs = head_inputs(reading.log_shares[None], inputs, levels[None])
            results[name] = reading, inputs
        return results

    def multiplies(self) -> int:
        """The multiply-adds of one frame, with every exit and head."""
        planes = sum(plane.weight.numel() * plane.bins for plane in self.modules() if isinstance(plane, Plane))
        exits = sum(2 * exit.logits.numel() * BINS for exit in self.modules() if isinstance(exit, Exit))
        return planes + exits + sum(layer.weight.numel() for layer in self.modules() if isinstance(layer, Series))

    def listing(self) -> str:
        layers = [
            {
                "taps": layer.reads.taps(),
                "bins": plane.bins,
                "channels": layer.channels,
                "residual": layer.residual,
                "context": layer.context,
                "exit": layer.exit,
            }
            for layer, plane in zip(self.trunk.design, self.trunk.planes, strict=True)
        ]
        head_lags = {name: layer.lags for name, layer in self.heads.named_modules() if isinstance(layer, Series)}
        listing = {"lines": LINES, "answers": ANSWERS, "bands": BANDS, "layers": layers, "head_lags": head_lags}
        return json.dumps(listing, separators=(",", ":"))

    def save(self, file: Path) -> None:
        write_model(self, file, {"version": "2", "network": self.listing()})
