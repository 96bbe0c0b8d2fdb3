//! The streaming decoder, which chooses between the built-in decoders and ffmpeg and keeps to one sample rate.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use descant_core::resample::Resampler;

use super::built_in::BuiltIn;
use super::container::Container;
use super::ffmpeg::Ffmpeg;
use super::input::Input;
use super::{AudioError, AudioWarning};
use crate::{Error, InputError, Result, Source};

/// What becomes of a file that the built-in decoders cannot read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fallback {
    /// It goes to the `ffmpeg` program, if that is on the path.
    Ffmpeg,
    /// It is refused, so no other program is ever started.
    Refuse,
}

impl Fallback {
    fn takes(self, refusal: &AudioError) -> bool {
        self == Self::Ffmpeg && *refusal != AudioError::Empty
    }
}

/// An audio file as a mono [`Source`], decoded a piece at a time.
///
/// A packet that cannot be decoded becomes silence of the same length, and a file that is cut short ends there. Both
/// leave [warnings](Self::warnings). Where the sample rate changes within a file, the sound is converted to the first.
pub struct Decoder {
    engine: Engine,
    /// The file that ffmpeg may still take over, should the built-in decoders fail in its middle.
    fallback_path: Option<PathBuf>,
    /// Whether only the lack of a path keeps ffmpeg from taking over.
    lacks_path: bool,
    sample_rate: u32,
    /// The rate of the current part and its converter, if that rate is not the first.
    conversion: Option<(u32, Resampler)>,
    samples_given: u64,
    /// The samples at the start of ffmpeg's output that were given before it took over.
    samples_to_skip: u64,
    /// `Some` once the file has been read to its end.
    warnings: Option<Vec<AudioWarning>>,
}

enum Engine {
    BuiltIn(Box<BuiltIn>),
    Ffmpeg(Box<Ffmpeg>),
}

impl Decoder {
    /// Opens a file and reads its header. One that the built-in decoders cannot open goes to ffmpeg.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, Fallback::Ffmpeg)
    }

    /// The same for a stream that cannot seek, such as standard input.
    pub fn from_reader(reader: impl Read + Send + Sync + 'static) -> Result<Self> {
        Self::from_reader_with(reader, Fallback::Ffmpeg)
    }

    /// Like [`open`](Self::open), with a choice of whether ffmpeg may be started.
    pub fn open_with(path: impl AsRef<Path>, fallback: Fallback) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path)?;
        if !file.metadata()?.is_file() {
            return Self::from_reader_with(file, fallback);
        }
        let input = Input::new(file.try_clone()?);
        input.lock().forget_start();
        let fallback_path = (fallback == Fallback::Ffmpeg).then(|| path.to_owned());
        Ok(match BuiltIn::new(|| Container::open(input, Some(file))) {
            Err(Error::Audio(refusal)) if fallback.takes(&refusal) => {
                Self::new(Engine::Ffmpeg(Ffmpeg::open(path, None, refusal)?.into()), None)
            }
            built_in => Self::new(Engine::BuiltIn(built_in?.into()), fallback_path),
        })
    }

    /// Like [`from_reader`](Self::from_reader), with a choice of whether ffmpeg may be started.
    pub fn from_reader_with(reader: impl Read + Send + Sync + 'static, fallback: Fallback) -> Result<Self> {
        let input = Input::new(reader);
        let engine = match BuiltIn::new(|| Container::open(input.clone(), None)) {
            Err(Error::Audio(refusal)) if fallback.takes(&refusal) => {
                Engine::Ffmpeg(Ffmpeg::open_stream(&input, refusal)?.into())
            }
            built_in => Engine::BuiltIn(built_in?.into()),
        };
        input.lock().forget_start();
        Ok(Self { lacks_path: fallback == Fallback::Ffmpeg, ..Self::new(engine, None) })
    }

    fn new(mut engine: Engine, fallback_path: Option<PathBuf>) -> Self {
        let sample_rate = engine.output().sample_rate();
        Self {
            engine,
            fallback_path,
            lacks_path: false,
            sample_rate,
            conversion: None,
            samples_given: 0,
            samples_to_skip: 0,
            warnings: None,
        }
    }

    /// What was wrong with the file. The list is empty until the file has been read to its end.
    pub fn warnings(&self) -> &[AudioWarning] {
        self.warnings.as_deref().unwrap_or_default()
    }

    /// A source that passes each of the [warnings](Self::warnings) to `warn`, for an [`Extractor`](crate::Extractor),
    /// which does not give its source back.
    pub fn on_warning<F: FnMut(&AudioWarning) + Send>(self, warn: F) -> impl Source + use<F> {
        Warned { decoder: self, warn }
    }

    /// Appends the next piece, which may be empty.
    fn advance(&mut self, samples: &mut Vec<f32>) -> Result<()> {
        let start = samples.len();
        let outcome = self.engine.output().read(samples);
        let rate = self.engine.output().sample_rate();
        self.convert(samples, start, rate)?;
        let skipped = self.samples_to_skip.min((samples.len() - start) as u64);
        samples.drain(start..start + skipped as usize);
        self.samples_to_skip -= skipped;

        let refusal = match &outcome {
            Err(Error::Audio(refusal @ AudioError::Unsupported(_))) => Some(refusal.clone()),
            _ => self.engine.output().is_stuck().then(|| AudioError::Damaged("its packets cannot be decoded".into())),
        };
        let takeover = match refusal.and_then(|refusal| self.start_ffmpeg(refusal)) {
            // ffmpeg's failure replaces the advice to install it. After mere bad packets, decoding goes on without it.
            Some(Err(error)) if outcome.is_err() => return Err(error),
            takeover => takeover.and_then(Result::ok),
        };
        if let Some(ffmpeg) = takeover {
            self.end_conversion(samples);
            self.samples_to_skip = self.samples_given + (samples.len() - start) as u64;
            self.engine = Engine::Ffmpeg(ffmpeg.into());
        } else if !outcome? {
            self.end_conversion(samples);
            self.warnings = Some(match &mut self.engine {
                Engine::BuiltIn(built_in) => built_in.verdict()?,
                Engine::Ffmpeg(ffmpeg) => ffmpeg.verdict()?,
            });
        }
        self.samples_given += (samples.len() - start) as u64;
        Ok(())
    }

    /// ffmpeg is tried once.
    fn start_ffmpeg(&mut self, refusal: AudioError) -> Option<Result<Ffmpeg>> {
        if let (true, AudioError::Unsupported(what)) = (self.lacks_path, &refusal) {
            let given = format_args!("partly {what}, so give its path for ffmpeg to read");
            return Some(Err(InputError::parameter("a piped file", "in one format throughout", given).into()));
        }
        Some(Ffmpeg::open(&self.fallback_path.take()?, Some(self.sample_rate), refusal))
    }

    /// Brings the samples from `start` on from `rate` to the decoder's own.
    fn convert(&mut self, samples: &mut Vec<f32>, start: usize, rate: u32) -> Result<()> {
        if rate == self.sample_rate && self.conversion.is_none() {
            return Ok(());
        }
        let piece = samples.split_off(start);
        if self.conversion.as_ref().is_none_or(|(converted_rate, _)| *converted_rate != rate) {
            self.end_conversion(samples);
            self.conversion = Some((rate, Resampler::new(rate, self.sample_rate)?));
        }
        if let Some((_, resampler)) = &mut self.conversion {
            resampler.push(&piece, samples);
        }
        Ok(())
    }

    fn end_conversion(&mut self, samples: &mut Vec<f32>) {
        if let Some((_, resampler)) = self.conversion.take() {
            resampler.finish(samples);
        }
    }
}

impl Engine {
    fn output(&mut self) -> &mut BuiltIn {
        match self {
            Self::BuiltIn(built_in) => built_in,
            Self::Ffmpeg(ffmpeg) => &mut ffmpeg.output,
        }
    }
}

impl Source for Decoder {
    fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    fn seconds_hint(&self) -> Option<f64> {
        match &self.engine {
            Engine::BuiltIn(built_in) => built_in.seconds_hint(),
            Engine::Ffmpeg(ffmpeg) => ffmpeg.seconds_hint(),
        }
    }

    fn read(&mut self, samples: &mut Vec<f32>) -> Result<bool> {
        let start = samples.len();
        while self.warnings.is_none() && samples.len() == start {
            self.advance(samples)?;
        }
        Ok(samples.len() > start)
    }
}

impl std::fmt::Debug for Decoder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let uses_ffmpeg = matches!(self.engine, Engine::Ffmpeg(_));
        let mut fields = formatter.debug_struct("Decoder");
        fields.field("sample_rate", &self.sample_rate).field("uses_ffmpeg", &uses_ffmpeg).finish_non_exhaustive()
    }
}

struct Warned<F> {
    decoder: Decoder,
    warn: F,
}

impl<F: FnMut(&AudioWarning) + Send> Source for Warned<F> {
    fn sample_rate(&self) -> u32 {
        self.decoder.sample_rate()
    }

    fn seconds_hint(&self) -> Option<f64> {
        self.decoder.seconds_hint()
    }

    fn read(&mut self, samples: &mut Vec<f32>) -> Result<bool> {
        let more = self.decoder.read(samples)?;
        self.decoder.warnings.iter_mut().flat_map(std::mem::take).for_each(|warning| (self.warn)(&warning));
        Ok(more)
    }
}
