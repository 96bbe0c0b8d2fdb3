"""The whole network, and the file that Descant loads it from."""

import zlib
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import nn

from training.network import LiveHead, Trunk
from training.offline import OfflineHead

BUILT_IN = Path(__file__).parent.parent / "crates/core/models/salience.safetensors"


class Network(nn.Module):
    def __init__(self, file: Path | None = None) -> None:
        super().__init__()
        self.trunk, self.live, self.offline = Trunk(), LiveHead(), OfflineHead()
        if file:
            self.load_state_dict(load_file(file))

    def save(self, file: Path) -> None:
        tensors = {name: tensor.half().contiguous() for name, tensor in sorted(self.state_dict().items())}
        checksum = zlib.crc32(b"".join(tensor.numpy().tobytes() for tensor in tensors.values()))
        save_file(tensors, file, {"format": "descant-salience", "version": "1", "crc32": f"{checksum:08x}"})
