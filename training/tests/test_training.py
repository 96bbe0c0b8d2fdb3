import subprocess
import sys

import numpy as np
import pytest
import torch

import descant
from training import fitting, validate
from training.clips import RATE, midi_from_hz, read_folder, write_clip
from training.mixing import Mixer
from training.model_file import BUILT_IN, Network
from training.offline import head_inputs
from training.sources import Sources, read_labels
from training.synthesis import additive

ROOT = BUILT_IN.parents[3]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    for index, style in enumerate(("voice", "hum", "whistle")):
        samples, pitches = additive.perform(np.random.default_rng(index), style, 6, 0.6)
        write_clip(folder, style, {"": samples}, np.arange(len(pitches)) / 100, pitches)
    return folder


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_descant_computes_what_pytorch_does(device):
    samples, rate = descant.read_audio(ROOT / "examples/song.flac")
    samples = np.tile(samples, 3)[: 22 * rate]
    network, (planes, levels) = Network(BUILT_IN), map(torch.from_numpy, descant.neural_features(samples, rate))
    with torch.no_grad():
        logits, embedding = network.trunk(planes[None])
        live = network.live(embedding)[0, :, :1].sigmoid() * (levels[: logits.shape[1], None] > 1e-9)
        offline = network.offline(head_inputs(logits, embedding, levels[None]))[0, :, 0].sigmoid()
    extractor = descant.Extractor(device=device, hop_ms=20, leap_cost=0, min_hz=33, max_hz=2300)
    assert (
        np.abs(extractor.salience(samples, rate).values.T - (live * logits[0].softmax(1))[:, :222].numpy()).max() < 1e-4
    )
    peaks = extractor.peaks(samples, rate)
    assert np.abs(peaks.track().confidence - offline.numpy() * peaks.arrays()[2][:, 0]).max() < 1e-4


def test_labels_follow_the_transposed_excerpts(labelled):
    mixer, errors = Mixer(Sources(None, labelled), 3.0), []
    for seed in range(12):
        excerpt = mixer.draw(np.random.default_rng(seed))
        found = descant.melody(excerpt.samples, RATE, method="classic", hop_ms=20).frequencies
        errors.append((midi_from_hz(found) - excerpt.pitch)[(excerpt.voicing == 1) & (found > 0)])
    assert np.median(np.abs(np.concatenate(errors))) < 0.1


def test_label_files_are_read_as_saved_or_refused_by_name(labelled, tmp_path):
    (tmp_path / "a.WAV").write_bytes((labelled / "hum.wav").read_bytes())
    (tmp_path / "a.backing.wav").write_bytes((labelled / "voice.wav").read_bytes())
    labels = tmp_path / "a.F0.csv"
    labels.write_text("\ufefftime;frequency\r\n1.0;440\r\n1.5;440\r\n2.0;-440\r\n", encoding="utf-8")
    [clip] = read_folder(tmp_path)
    assert clip.lead.any() and clip.backing is None
    pitch, voicing = read_labels(clip, np.array([-1, 0.5, 1.2, 2, 3, 7]))
    np.testing.assert_equal((pitch, voicing), ([0, 0, 69, 0, 0, 0], [0, np.nan, 1, 0, np.nan, 0]))
    for wrong in "0,440\n1000,440\n", "1,440\n0,440\n", "":
        labels.write_text(wrong)
        with pytest.raises(ValueError, match="a.F0.csv"):
            read_folder(tmp_path)


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "CHECKPOINT_STEPS", 2)

    def run(name, calls):
        torch.manual_seed(0)
        model, budget = torch.nn.Linear(4, 4), iter(range(calls))

        def losses(random):
            next(budget)
            return [model(torch.from_numpy(random.normal(size=4)).float()).square()]

        fitting.fit(model, losses, tmp_path / name, 7, 0.1, 1)
        return model.weight

    with pytest.raises(StopIteration):
        run("broken", 5)
    assert torch.equal(run("broken", 3), run("whole", 7))


def test_fine_tuning_gives_a_model_that_descant_loads(labelled, tmp_path):
    options = ["--labelled", labelled, "--start", BUILT_IN, "--steps", "3", "--head-steps", "3"]
    command = [sys.executable, "-m", "training.train", tmp_path, *options]
    subprocess.run(command, cwd=ROOT, check=True)
    other = subprocess.run([*command, "--seed", "2"], cwd=ROOT, capture_output=True, text=True)
    assert other.returncode == 1 and "a run with other --seed" in other.stderr
    tuned, usual = (descant.melody(labelled / "hum.wav", model=file) for file in (tmp_path / BUILT_IN.name, None))
    assert not np.array_equal(tuned.confidence, usual.confidence) and (tuned.voiced == usual.voiced).mean() > 0.9


def test_validation_scores_each_clip_from_one_extraction(tmp_path, monkeypatch, capsys):
    random = np.random.default_rng(0)
    samples, pitches = additive.perform(random, "voice", 6, 0.6)
    stems = {".voice": samples, ".backing": random.normal(size=len(samples))}
    for folder in "karaoke", "voices", "instruments", "additive", "drums":
        write_clip(tmp_path / folder, "clip", stems, np.arange(len(pitches)) / 100, pitches)
    methods, extract = [], descant.Extractor.melody_many

    def counted(extractor, audios, rate):
        methods.extend([extractor.settings["method"]] * len(audios))
        return extract(extractor, audios, rate)

    monkeypatch.setattr(descant.Extractor, "melody_many", counted)
    monkeypatch.setattr(sys, "argv", ["validate", str(tmp_path)])
    validate.main()
    _, *rows = (line.split("|") for line in capsys.readouterr().out.splitlines() if line.startswith("|"))
    assert methods.count("neural") == methods.count("classic") == len(rows) == 8
    assert all(float(cell.split("/")[1]) > 80 for cell in rows[1][2:5])
