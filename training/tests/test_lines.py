"""The network of three lines, its model file and its training."""

import json
import sys

import numpy as np
import pytest
import torch
from safetensors import safe_open

from training import fitting
from training.clips import RATE, write_clip
from training.lines import train, validate
from training.lines.design import BANDS, BINS, DESIGN, LINES, STATE
from training.lines.network import LineNetwork
from training.lines.objective import answer_targets, pitch_targets
from training.lines.trunk import ShiftedProducts
from training.mixing import Excerpt
from training.model_file import BUILT_IN
from training.network import FRAME_SECONDS, INPUT_BINS
from training.sources import Kind
from training.synthesis import additive


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    network = LineNetwork().requires_grad_(False)
    for plane in network.trunk.planes:
        plane.bias.normal_(std=0.1)
    return network


def test_the_network_keeps_to_its_budget(network):
    assert sum(parameter.numel() for parameter in network.parameters()) < 185_000
    assert 2 * network.multiplies() / FRAME_SECONDS < 0.685e9


def test_each_plane_computes_what_the_model_file_lists(network, tmp_path):
    network.save(tmp_path / "model")
    with safe_open(tmp_path / "model", "pt") as stored:
        assert stored.metadata()["version"] == "2"
        layers = json.loads(stored.metadata()["network"])["layers"]
    frames, margin = 32, INPUT_BINS
    x, state = torch.randn(INPUT_BINS, frames, 2), torch.zeros(1, frames, STATE)
    for layer, plane in zip(layers, network.trunk.planes, strict=True):
        padded = torch.nn.functional.pad(x, [0, 0, margin, 0, margin, margin])

        def read(lag, shift):
            return padded[margin + shift :, margin - lag :][: layer["bins"], :frames]

        sums = (
            sum(read(*tap) @ plane.weight[:, at].T for at, tap in enumerate(layer["taps"])) + plane.bias[..., None, :]
        )
        if layer["context"]:
            sums += plane.context(x, state)[1][:, 0].repeat_interleave(BINS // BANDS, 0)
        expected = sums.relu() + (0 if layer["residual"] is None else read(layer["residual"], 0))
        x, state = plane(x, state)
        torch.testing.assert_close(x, expected, atol=1e-4, rtol=1e-4)


def test_shifted_products_have_the_right_gradients():
    inputs = [torch.randn(shape).double().requires_grad_() for shape in ((BINS + 4, 2, 2), (3, 2, 3), (BINS, 1, 3))]
    assert torch.autograd.gradcheck(ShiftedProducts.apply, (*inputs, [-5, 0, 9]), fast_mode=True)


def test_each_exit_looks_just_as_far_ahead_as_it_says(network):
    features = torch.randn(60, INPUT_BINS, 2)
    changed = torch.cat([features[:40], torch.randn(20, INPUT_BINS, 2)])
    before, after = network.trunk(features), network.trunk(changed)
    firsts = {name: (before[name].log_shares != after[name].log_shares).nonzero()[0, 0] for name in before}
    assert {name: 40 - int(first) for name, first in firsts.items()} == {"prompt": 0, "live": 4, "offline": 22}


@pytest.mark.parametrize("length", [1, 321, RATE // 4])
def test_every_exit_describes_every_frame_of_a_short_clip(network, length):
    found = validate.tracks(network, "voice", False, np.random.default_rng(0).normal(size=length))
    assert [len(hz) for _, hz in found.values()] == [-(-length // 320)] * 3


def test_a_model_file_is_read_back_or_refused(network, tmp_path):
    network.save(tmp_path / "model")
    features = torch.randn(30, INPUT_BINS, 2)
    stored, exact = (n.trunk(features)["offline"].log_shares for n in (LineNetwork(file=tmp_path / "model"), network))
    assert (stored - exact).abs().max() < 0.1
    for design, file in (DESIGN, BUILT_IN), (DESIGN[:-2], tmp_path / "model"):
        with pytest.raises(ValueError, match="does not list the layers"):
            LineNetwork(design, file)


def test_an_instrument_near_a_voice_is_no_lead_and_never_a_voice():
    ones, sung = np.ones(1050), (np.arange(1050) // 50 == 10).astype(float)
    excerpt = Excerpt(np.zeros(0), 60 * ones, ones, sung, 0 * ones, 0 * ones)
    # The voice sings from 10 to 11 s.
    frames = [0, 150, 450, 525, 560, 800, 1049]
    offline, live = (answer_targets(excerpt, exit).numpy() for exit in ("offline", "live"))
    np.testing.assert_equal(offline[frames, 0], [1, np.nan, 0, 1, 0, 0, 1])
    np.testing.assert_equal(live[frames, 0], [1, 1, 1, 1, 0, 1, 1])
    np.testing.assert_equal(offline[:, LINES.index("voice")], sung)
    np.testing.assert_equal(pitch_targets(excerpt)[[0, 525], :, 0].numpy(), [[108, np.nan, np.nan], [108, 108, np.nan]])


def test_a_run_resumes_exactly_and_its_model_is_scored(tmp_path, monkeypatch, capsys):
    samples, pitches = additive.perform(np.random.default_rng(0), "voice", 3, 0.5)
    for folder in "karaoke", "violins":
        stems = {".voice": samples, ".backing": samples[::-1]}
        write_clip(tmp_path / folder, "clip", stems, np.arange(300) / 100, pitches, pitches[::-1])
    monkeypatch.setattr(train, "KINDS", [Kind(1, "karaoke", "own"), Kind(1, "karaoke", None)])
    for name, value in ("TRUNK_SECONDS", {0.6: 1}), ("HEAD_SECONDS", {0.3: 1}), ("EXCERPTS_IN_STEP", 1):
        monkeypatch.setattr(train, name, value)
    monkeypatch.setattr(fitting, "CHECKPOINT_STEPS", 1)

    def run(name, steps):
        options = ["--data", str(tmp_path), "--steps", str(steps), "--head-steps", "1", "--bfloat16"]
        monkeypatch.setattr(sys, "argv", ["train", str(tmp_path / name), *options])
        train.main()
        return LineNetwork(file=tmp_path / name / "lines.safetensors").state_dict()

    def interrupt(*_):
        raise KeyboardInterrupt

    # The run is stopped at its first checkpoint, which is early enough for its length to change.
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(LineNetwork, "save", interrupt)
        run("broken", 1000)
    torch.testing.assert_close(run("broken", 4), run("whole", 4), atol=0, rtol=0)
    with pytest.raises(SystemExit, match="other --steps"):
        run("whole", 1000)

    capsys.readouterr()
    monkeypatch.setattr(validate, "MIXTURES", [("karaoke", None, 0, ("lead",)), ("karaoke", "own", 0, ("bass",))])
    monkeypatch.setattr(sys, "argv", ["validate", str(tmp_path), str(tmp_path / "whole/lines.safetensors")])
    validate.main()
    _, solo, *others = (line.split("|") for line in capsys.readouterr().out.splitlines())
    # Four steps teach nothing, and the built-in model knows a solo.
    assert len(others) == 4 and float(solo[5].split("/")[0]) < 50 < 85 < float(solo[6].split("/")[0])
