"""The whole network, and the file that Descant loads it from."""

import zlib
from pathlib import Path

from safetensors.torch import load_file, save
from torch import Tensor, nn

import descant
from training.network import LiveHead, Trunk
from training.offline import OfflineHead

BUILT_IN = Path(__file__).parent.parent / "crates/core/models/salience.safetensors"


def quantised(name: str, tensor: Tensor) -> dict[str, Tensor]:
    """Bytes halve a browser's download of the weights."""
    if tensor.dim() == 1:
        return {name: tensor}
    scale = tensor.flatten(1).abs().amax(1).clamp(min=1e-12) / 127
    return {name: (tensor.flatten(1) / scale[:, None]).round().char().view(tensor.shape), f"{name}.scale": scale}


def expanded(stored: dict[str, Tensor], name: str) -> Tensor:
    tensor = stored[name]
    return tensor if tensor.dim() == 1 else (tensor.flatten(1) * stored[f"{name}.scale"][:, None]).view(tensor.shape)


def read_model(network: nn.Module, file: Path) -> None:
    stored = load_file(file)
    network.load_state_dict({name: expanded(stored, name) for name in network.state_dict()})


def write_model(network: nn.Module, file: Path, metadata: dict[str, str]) -> None:
    tensors = dict(sorted(part for item in network.state_dict().items() for part in quantised(*item).items()))
    checksum = zlib.crc32(b"".join(tensor.numpy().tobytes() for tensor in tensors.values()))
    file.write_bytes(save(tensors, {"format": "descant-salience", "crc32": f"{checksum:08x}", **metadata}))


class Network(nn.Module):
    def __init__(self, file: Path | None = None) -> None:
        super().__init__()
        self.trunk, self.live, self.offline = Trunk(), LiveHead(), OfflineHead()
        if file:
            # This refuses a damaged file, which would otherwise be saved again with a sound checksum.
            descant.Extractor(model=file, device="cpu")
            read_model(self, file)

    def save(self, file: Path) -> None:
        write_model(self, file, {"version": "1"})
