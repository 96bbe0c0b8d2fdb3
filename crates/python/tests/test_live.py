import numpy as np
import pytest

import descant
from support import ROOT, pitch_of, tone

MODEL = ROOT / "crates/core/models/salience.safetensors"


def test_blocks_of_any_size_give_one_curve():
    samples, curves = tone(220, rate=44_100), []
    for block in 100, len(samples):
        live = descant.LiveMelody(44_100)
        parts = [live.push(samples[start : start + block]) for start in range(0, len(samples), block)] + [live.finish()]
        assert np.concatenate([part.times for part in parts]) == pytest.approx(np.arange(100) / 100)
        assert len(parts[-1].times) <= 100 * live.delay + 1
        curves.append(np.concatenate([part.frequencies for part in parts]))
    assert np.array_equal(*curves) and pitch_of(curves[0]) == 220


def test_misuse_is_named():
    live = descant.LiveMelody(16_000)
    with pytest.raises(ValueError, match="not a finite"):
        live.push([np.nan])
    assert len(live.push(np.zeros(0)).times) == len(live.finish().times) == 0
    with pytest.raises(ValueError, match="has finished"):
        live.push([0.0])
    with pytest.raises(ValueError, match="neural for live use"):
        descant.LiveMelody(16_000, method="classic")


def test_a_bad_array_in_a_batch_takes_only_its_own_place():
    bad, good = descant.Extractor().melody_many([np.zeros((2, 99)), tone(220)], 16_000, return_exceptions=True)
    assert isinstance(bad, ValueError) and pitch_of(good.frequencies) == 220


def test_a_model_file_is_read_afresh(tmp_path):
    model = tmp_path / "mine.safetensors"
    with pytest.raises(FileNotFoundError):
        descant.melody(tone(220), 16_000, model=model)
    model.write_bytes(MODEL.read_bytes())
    assert pitch_of(descant.melody(tone(220), 16_000, model=model).frequencies) == 220
    model.write_bytes(MODEL.read_bytes()[:-1])
    for use in lambda: descant.melody(tone(220), 16_000, model=model), lambda: descant.LiveMelody(8000, model=model):
        with pytest.raises(ValueError, match="mine.safetensors: the model file is damaged"):
            use()
