//! Traditional and other public-domain tunes, so that a search can be tried at once.

use descant_core::melody::Melody;

use crate::midi::{Note, to_melody};

/// Its first lines explain the notation.
const BOOK: &str = include_str!("book.txt");
/// The silence that ends a note, so that repeated notes can be heard and seen.
const GAP_SECONDS: f64 = 0.03;

/// A bundled tune.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tune {
    /// Its usual title.
    pub title: &'static str,
    units_a_minute: f64,
    notation: &'static str,
}

/// The bundled tunes, in order of title.
pub fn tunes() -> impl Iterator<Item = Tune> {
    BOOK.split("\n= ").skip(1).map(|entry| {
        let parse = || {
            let (heading, notation) = entry.split_once('\n')?;
            let (title, pace) = heading.split_once(" @ ")?;
            Some(Tune { title, units_a_minute: pace.trim().parse().ok()?, notation })
        };
        parse().expect("the book's headings are valid")
    })
}

impl Tune {
    /// Its pitch curve, to index, draw or play.
    pub fn melody(&self) -> Melody {
        let (mut notes, mut start) = (Vec::new(), 0.0);
        for word in self.notation.split_whitespace().filter(|&word| word != "|") {
            let (key, units) = parse_note(word);
            let end = start + units * 60.0 / self.units_a_minute;
            notes.extend(key.map(|key| Note { start, end: end - GAP_SECONDS, key }));
            start = end;
        }
        to_melody(&notes)
    }
}

/// The key, unless it is a rest, and the length.
fn parse_note(word: &str) -> (Option<u8>, f64) {
    let (pitch, length) = word.split_at(word.find(|c: char| c.is_ascii_digit() || c == '.').unwrap_or(word.len()));
    let units = if length.is_empty() { 1.0 } else { length.parse().expect("the book's lengths are valid") };
    let (letter, marks) = pitch.split_at(1);
    let key = (letter != "z").then(|| {
        let natural = 60 + "C D EF G A Bc d ef g a b".find(letter).expect("the book's letters are valid") as u8;
        marks.chars().fold(natural, |key, mark| match mark {
            '#' => key + 1,
            '-' => key - 1,
            ',' => key - 12,
            _ => panic!("the book has an unknown mark in {word}"),
        })
    });
    (key, units)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_are_of_one_length() {
        for tune in tunes() {
            let units = |bar: &str| bar.split_whitespace().map(|word| parse_note(word).1).sum();
            let bars: Vec<f64> = tune.notation.split('|').map(units).collect();
            // The first may be an upbeat, and the last may make room for it.
            let odd = (1..bars.len() - 1).find(|&bar| bars[bar] != bars[1]);
            assert_eq!(odd, None, "{}: {bars:?}", tune.title);
        }
    }
}
