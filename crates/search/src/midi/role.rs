//! What the name of a track says about its part.

const TUNE_WORDS: &str =
    "lead leadvocal leadvox melodia melodic melodie melody melodía mélodie sopran soprano theme tune vocal voice vox";
const BACKING_WORDS: &str = "accomp accompaniment arp arpeggio background backing backup bass bassline chord \
    contrabass counter countermelody counterpoint drum drumkit drumset harmonies harmony pad perc percussion";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Tune,
    Backing,
}

impl Role {
    /// Only whole words count, since a track is often named after the song.
    pub fn from_name(name: &str) -> Option<Self> {
        let words = words(name);
        let is_back_vocal = |pair: &[String]| pair[0] == "back" && (pair[1] == "up" || is_among(&pair[1], TUNE_WORDS));
        if words.iter().any(|word| is_among(word, BACKING_WORDS)) || words.windows(2).any(is_back_vocal) {
            return Some(Self::Backing);
        }
        words.iter().any(|word| is_among(word, TUNE_WORDS)).then_some(Self::Tune)
    }
}

/// A plural counts too.
fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| word.strip_prefix(known).is_some_and(|ending| matches!(ending, "" | "s" | "es")))
}

/// The words in lower case. A capital after a small letter starts a new one, as in `LeadVocal`.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let runs = letters.split(|letter| !letter.is_alphabetic());
    let words = runs.flat_map(|run| run.chunk_by(|before, letter| !(before.is_lowercase() && letter.is_uppercase())));
    words.map(|word| String::from_iter(word).to_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_by_whole_words() {
        for (names, role) in [
            (&["Lead Vocal", "MELODY", "LeadVox", "voice_1", "Vocals2", "Mélodie"][..], Some(Role::Tune)),
            (&["Backing Vocals", "Back vox", "SynthBass", "Basses", "Pad 2", "Counter-melody"], Some(Role::Backing)),
            (&["Back in the Valley", "Bassoon", "Paddy's Fortune", "Accordion", "Harpsichord", "Leaden", ""], None),
        ] {
            names.iter().for_each(|name| assert_eq!(Role::from_name(name), role, "{name}"));
        }
    }
}
