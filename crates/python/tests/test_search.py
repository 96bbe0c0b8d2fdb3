import pickle

import numpy as np
import pytest

import descant
from support import tone, write_wav

TUNES = {"rising": [0, 2, 4, 5, 7, 9, 11, 12, 11, 7, 4, 2], "leaping": [7, 0, 9, 2, 5, 0, 12, 4, 7, 7, 0, 3]}


def sung(steps, hz, seconds):
    return np.concatenate([tone(hz * 2 ** (step / 12), seconds) for step in steps])


@pytest.fixture
def index(tmp_path):
    for name, steps in TUNES.items():
        write_wav(tmp_path / "songs" / f"{name}.wav", sung(steps, 220, 0.5))
    (tmp_path / "songs" / "empty.wav").touch()
    index = descant.Index(tmp_path / "songs.index")
    *counts, skipped = index.add(tmp_path / "songs")
    assert counts == [2, 0, 0] and [path.name for path in skipped] == ["empty.wav"]
    return index


def test_a_song_is_found_in_another_key_and_tempo(index):
    best, second = pickle.loads(pickle.dumps(index)).search(
        sung(TUNES["leaping"][2:], 220 * 2 ** (3 / 12), 0.4), 16_000
    )
    assert best.song.endswith("leaping.wav") and best.score > second.score
    assert (best.start_seconds, best.transposition_semitones, best.tempo_ratio) == pytest.approx((1, 3, 1.25), abs=0.2)
    assert np.nanmedian(abs(best.alignment[:, 2] - best.alignment[:, 3])) < 0.5


def test_changes_by_any_writer_are_seen(index, tmp_path):
    assert list(index.songs().values()) == pytest.approx([6, 6], abs=0.1)
    assert index.add(tmp_path / "songs").unchanged == 2
    [removed] = descant.Index(index.path).remove(tmp_path / "songs" / "rising.wav")
    assert removed.endswith("rising.wav") and len(index.songs()) == 1


def test_paths_that_name_no_song_are_refused(index, tmp_path):
    (tmp_path / "bare").mkdir()
    with pytest.raises(ValueError, match="no MIDI files or recordings found in .*bare"):
        index.add(tmp_path / "bare")
    with pytest.raises(ValueError, match="not in the index: typo.wav; 1 removed"):
        index.remove("typo.wav", tmp_path / "songs" / "rising.wav")
    assert len(index.songs()) == 1


def test_bad_queries_and_files_are_named(index, tmp_path):
    with pytest.raises(ValueError, match="query"):
        index.search(np.zeros(80_000), 16_000)
    with pytest.raises(FileNotFoundError):
        descant.Index(tmp_path / "none").songs()
    index.path.write_bytes(damaged := index.path.read_bytes()[:-9])
    for use in index.songs, lambda: index.add(tmp_path / "songs"):
        with pytest.raises(ValueError, match="songs.index: .*damaged"):
            use()
    assert index.path.read_bytes() == damaged


def test_a_moved_song_is_missing_until_it_is_added_again(index, tmp_path):
    (tmp_path / "songs").rename(tmp_path / "moved")
    query = sung(TUNES["leaping"], 220, 0.5)
    assert [match.missing for match in index.search(query, 16_000)] == [True, True]
    assert index.add(tmp_path / "moved")[:3] == (0, 2, 0)
    assert [match.missing for match in index.search(query, 16_000)] == [False, False]
