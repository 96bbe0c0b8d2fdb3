//! Runs both passes over all songs.

use fearless_simd::Level;
use rayon::prelude::*;

use crate::align::Aligner;
use crate::query::Query;
use crate::scan::{Place, Scanner};
use crate::{Match, Song};

/// The places that are aligned. A larger index hides the right one among more that are nearly as cheap.
const MIN_SHORTLIST: usize = 1000;
const SONGS_PER_EXTRA_PLACE: usize = 10;

pub(crate) fn best_matches(songs: &[&Song], query: &Query, top: usize) -> Vec<Match> {
    let level = Level::new();
    let scanner = Scanner::new(level, query);
    let places: Vec<Vec<Place>> =
        songs.par_iter().map_init(Default::default, |scratch, song| scanner.places(&song.curve, scratch)).collect();
    let shortlist = shortlist(&places, MIN_SHORTLIST + songs.len() / SONGS_PER_EXTRA_PLACE, top);

    let aligner = Aligner::new(level, query);
    let mut scored: Vec<(f32, usize, Place)> = (shortlist.par_iter())
        .map_init(Default::default, |scratch, &(song, place)| {
            (aligner.score(&songs[song].curve, place, scratch), song, place)
        })
        .collect();
    // Of a song's equal places the earliest wins, and of equal songs the first by name.
    scored.sort_by(|a, b| a.1.cmp(&b.1).then(b.0.total_cmp(&a.0)).then(a.2.start.total_cmp(&b.2.start)));
    scored.dedup_by_key(|&mut (_, song, _)| song);
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.truncate(top);

    (scored.par_iter())
        .map_init(Default::default, |scratch, &(score, song, place)| {
            Match::new(songs[song], query, score, &aligner.path(&songs[song].curve, place, scratch))
        })
        .collect()
}

/// The `count` cheapest places with the number of their song, and more if these are in fewer than `top` songs.
fn shortlist(places: &[Vec<Place>], count: usize, top: usize) -> Vec<(usize, Place)> {
    let mut all: Vec<(usize, Place)> =
        places.iter().enumerate().flat_map(|(song, places)| places.iter().map(move |&place| (song, place))).collect();
    all.sort_by_key(|(_, place)| place.cost);
    let (mut is_listed, mut songs, mut taken) = (vec![false; places.len()], 0, 0);
    all.retain(|&(song, _)| {
        let is_new = !std::mem::replace(&mut is_listed[song], true);
        songs += usize::from(is_new);
        taken += 1;
        taken <= count || (is_new && songs <= top)
    });
    all
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tunes;

    #[test]
    fn instruction_sets_agree() {
        let query = Query::new(&tunes().next().unwrap().melody()).unwrap();
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        let levels = [Some(Level::baseline()), best.as_avx2().map(Level::Avx2)];
        #[cfg(not(target_arch = "x86_64"))]
        let levels = [Some(Level::baseline())];
        for tune in tunes().take(5) {
            let song = Song::from_melody("", &tune.melody()).unwrap().curve;
            let scored = |level| -> Vec<_> {
                let places = Scanner::new(level, &query).places(&song, &mut Default::default());
                let aligner = Aligner::new(level, &query);
                places.into_iter().map(|place| (place, aligner.score(&song, place, &mut Default::default()))).collect()
            };
            levels.into_iter().flatten().for_each(|level| assert_eq!(scored(level), scored(best)));
        }
    }
}
