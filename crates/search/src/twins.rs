//! Finds the songs that an index holds under two names, as it does once their files have moved.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::curve::Curve;
use crate::{Index, Song};

/// The most songs that another is compared with, which keeps the time linear among clips of one size and name.
const MAX_COMPARISONS: usize = 64;

impl Index {
    /// Pairs each song that is not among `names` with a song among them that is the same, if there is one.
    ///
    /// Two songs are the same if their melodies are. Another model or method finds a slightly different melody, so
    /// melodies need only be alike if the files have one size, and one name or time of modification.
    pub fn twins(&self, names: &HashSet<String>) -> Vec<(&Song, &Song)> {
        let (named, mut others): (Vec<_>, Vec<_>) = self.songs().partition(|song| names.contains(song.name()));
        let file_name = |song: &Song| song.name.rsplit(['/', '\\']).next().map(str::to_owned);
        [
            take_pairs(&named, &mut others, |song| (&song.curve, file_name(song))),
            take_pairs(&named, &mut others, |song| &song.curve),
            take_pairs(&named, &mut others, |song| (song.stamp.bytes, song.stamp.modified_nanoseconds)),
            take_pairs(&named, &mut others, |song| (song.stamp.bytes, file_name(song))),
        ]
        .concat()
    }
}

/// Takes out of `others` each song that has the key and the melody of a song in `named`.
fn take_pairs<'a, K: Eq + Hash>(
    named: &[&'a Song],
    others: &mut Vec<&'a Song>,
    key: impl Fn(&'a Song) -> K,
) -> Vec<(&'a Song, &'a Song)> {
    let mut groups: HashMap<K, Vec<&Song>> = HashMap::new();
    named.iter().for_each(|&song| groups.entry(key(song)).or_default().push(song));
    let mut pairs = Vec::new();
    others.retain(|&other| {
        let mut candidates = groups.get(&key(other)).into_iter().flatten().take(MAX_COMPARISONS);
        let twin = candidates.find(|song| are_alike(&song.curve, &other.curve));
        pairs.extend(twin.map(|&twin| (other, twin)));
        twin.is_none()
    });
    pairs
}

/// Whether the pitches agree to half a semitone in most of the frames where either curve has one.
fn are_alike(first: &Curve, second: &Curve) -> bool {
    let (mut sounding, mut agreeing) = (0, 0);
    for (&a, &b) in first.frames.iter().zip(&second.frames) {
        let notes = (first.note(a), second.note(b));
        sounding += usize::from(notes != (None, None));
        agreeing += usize::from(matches!(notes, (Some(a), Some(b)) if (a - b).abs() <= 0.5));
    }
    2 * agreeing > sounding
}
