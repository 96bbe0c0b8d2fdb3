"""Files that are cut short or need ffmpeg, and finding them in folders."""

import warnings

import numpy as np
import pytest

import descant
from support import convert, tone, write_wav


@pytest.fixture
def half_flac(tmp_path):
    tune = np.concatenate([tone(hz, 0.5) for hz in [220, 247, 277, 294] * 5])
    whole = convert(write_wav(tmp_path / "whole.wav", tune), tmp_path / "whole.flac").read_bytes()
    (tmp_path / "half.flac").write_bytes(whole[: len(whole) // 2])
    return tmp_path / "half.flac"


def test_a_file_that_is_cut_short_warns_with_both_lengths(half_flac, tmp_path):
    index = descant.Index(tmp_path / "songs.index")
    for read in descant.read_audio, descant.melody, descant.peaks, descant.salience, index.add, index.search:
        with pytest.warns(descant.AudioWarning, match=r"half.flac: .* 4\.\d s of the 10.0 s") as caught:
            read(half_flac)
        assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(descant.AudioWarning, match="cut short"):
        samples, rate = descant.read_audio(half_flac.read_bytes())
    assert 4 < len(samples) / rate < 5


def test_the_warning_can_be_made_an_error(half_flac, tmp_path):
    with warnings.catch_warnings(action="error", category=descant.AudioWarning):
        descant.melody(tmp_path / "whole.flac")
        with pytest.raises(descant.AudioWarning):
            descant.melody(half_flac)


def test_a_warning_that_is_an_error_takes_only_its_own_place_in_a_batch(half_flac, tmp_path):
    whole, odd_name = tmp_path / "whole.flac", tmp_path / "take: 2.flac"
    odd_name.write_bytes(half_flac.read_bytes())
    batch = [half_flac, whole, half_flac.read_bytes(), whole.read_bytes(), tmp_path / "gone.wav", odd_name]
    with warnings.catch_warnings(action="error"):
        results = descant.Extractor().melody_many(batch, return_exceptions=True)
    cut, melody = descant.AudioWarning, descant.Melody
    assert [type(result) for result in results] == [cut, melody, cut, melody, FileNotFoundError, cut]
    with pytest.warns(descant.AudioWarning):
        assert isinstance(descant.Extractor().melody_many([half_flac], return_exceptions=True)[0], melody)


def test_other_formats_go_to_ffmpeg(tmp_path, monkeypatch):
    wma = convert(write_wav(tmp_path / "tone.wav", tone(220, 1.0)), tmp_path / "tone.wma")
    for audio in wma, wma.read_bytes():
        assert np.median(descant.melody(audio).frequencies) == pytest.approx(220, abs=1)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ValueError, match="Windows Media; install ffmpeg"):
        descant.melody(wma)


def test_find_audio_goes_by_name_and_by_content(tmp_path):
    unnamed = write_wav(tmp_path / "b" / "take", tone(220, 0.1))
    (tmp_path / "a.mp3").write_text("")
    (tmp_path / "labels.csv").write_text("0,220")
    (tmp_path / "c.wav").symlink_to("gone")
    assert descant.find_audio(tmp_path) == [tmp_path / "a.mp3", unnamed, tmp_path / "c.wav"]
    with pytest.raises(FileNotFoundError, match="nowhere"):
        descant.find_audio(tmp_path / "nowhere")
