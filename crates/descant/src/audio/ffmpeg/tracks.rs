//! Reads ffmpeg's description of a file, and chooses the sound track by the same rule as the built-in decoders.

/// The sound and video tracks of a file. Cover art is no track.
#[derive(Default)]
pub(super) struct Tracks {
    /// ffmpeg's name for the container.
    pub format: String,
    all: Vec<Track>,
    /// A broadcast may carry several programmes, each with a clock of its own.
    programmes: usize,
}

pub(super) struct Track {
    pub index: usize,
    pub codec: String,
    is_sound: bool,
    is_default: bool,
    /// A broadcast may announce a track and never send it, and then ffmpeg knows no rate or picture size for it.
    is_usable: bool,
    programme: usize,
}

impl Tracks {
    /// Takes in a line of the description, without its level.
    pub fn take_in(&mut self, line: &str) {
        if let Some(rest) = line.strip_prefix("Input #0, ") {
            self.format = rest.split(',').next().unwrap_or_default().into();
        } else if line.starts_with("  Program ") {
            self.programmes += 1;
        } else if let Some(rest) = line.trim_start().strip_prefix("Stream #0:") {
            self.all.extend(Track::parse(rest, self.programmes));
        }
    }

    /// The first sound track that is marked as a default, or else the first.
    pub fn sound(&self) -> Option<&Track> {
        let sounds = self.all.iter().filter(|track| track.is_sound);
        sounds.min_by_key(|track| (!track.is_usable, !track.is_default, track.index))
    }

    pub fn has_video(&self) -> bool {
        self.all.iter().any(|track| !track.is_sound)
    }

    /// The other tracks that share the clock of `sound`.
    pub fn beside(&self, sound: &Track) -> impl Iterator<Item = &Track> {
        self.all
            .iter()
            .filter(|track| track.is_usable && track.programme == sound.programme && track.index != sound.index)
    }
}

impl Track {
    /// Reads a text such as `1[0x101](eng): Audio: mp2, 44100 Hz, mono (default)`.
    fn parse(text: &str, programme: usize) -> Option<Self> {
        let index = text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?;
        let (kind, details) = text.split_once(": ")?.1.split_once(": ")?;
        let words: Vec<_> = details.split([' ', ',']).collect();
        let is_count = |text: &str| text.parse::<u32>().is_ok_and(|count| count > 0);
        let is_size = |word: &&str| word.split_once('x').is_some_and(|(wide, high)| is_count(wide) && is_count(high));
        let has_shape = match kind {
            "Audio" => words.contains(&"Hz") && !details.contains(", 0 channels"),
            "Video" if !details.contains("(attached pic)") => words.iter().any(is_size),
            _ => return None,
        };
        Some(Self {
            index,
            codec: words[0].into(),
            is_sound: kind == "Audio",
            is_default: words.contains(&"(default)"),
            is_usable: has_shape && words[0] != "none",
            programme,
        })
    }
}
