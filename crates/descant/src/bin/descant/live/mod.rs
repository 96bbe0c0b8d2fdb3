//! `descant live`.

#[cfg(feature = "microphone")]
mod microphone;
mod raw;

use std::process::ExitCode;

use clap::value_parser;
use descant::audio::{Downmix, MAX_CHANNELS};
use descant::notes::{hz_to_midi, note_name};
use descant::{LiveMelody, LivePitch, Settings};

use self::raw::{Encoding, RawSamples};
use crate::options::CurveOptions;
use crate::output;
use crate::report::{Failure, Result};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct LiveOptions {
    /// Read raw samples at this rate from standard input, and not the microphone
    #[arg(long, value_name = "HZ")]
    rate: Option<u32>,
    /// How raw samples are stored
    #[arg(long, default_value = "s16le", requires = "rate")]
    encoding: Encoding,
    /// The channels of raw samples, which are interleaved
    #[arg(long, value_name = "N", default_value_t = 1, requires = "rate", value_parser = value_parser!(u16).range(1..=MAX_CHANNELS as i64))]
    channels: u16,
    #[command(flatten)]
    curve: CurveOptions,
}

/// Audio as it arrives.
trait Feed {
    fn sample_rate(&self) -> u32;
    fn channels(&self) -> usize;
    /// Waits for the next whole frames of interleaved samples, or for the end.
    fn next(&mut self) -> Result<Option<Vec<f32>>>;
}

pub fn run(options: &LiveOptions) -> Result<ExitCode> {
    let settings = options.curve.amend(Settings::default())?;
    let mut feed: Box<dyn Feed> = match options.rate {
        Some(rate) => Box::new(RawSamples::new(rate, options.encoding, options.channels.into())),
        #[cfg(feature = "microphone")]
        None => Box::new(microphone::Microphone::open()?),
        #[cfg(not(feature = "microphone"))]
        None => {
            let advice = "install it with `--features microphone`, or pipe raw samples in and give their --rate";
            return Err(Failure(format!("this build cannot read the microphone: {advice}")));
        }
    };
    let mut live = LiveMelody::new(settings, feed.sample_rate())?;
    let mut downmix = Downmix::new(feed.sample_rate());
    let mut is_read = print("time,frequency,confidence,note,cents\n", &[])?;
    while is_read && let Some(samples) = feed.next()? {
        let mono = downmix.mix(&samples, feed.channels());
        is_read = print("", live.push(&mono).map_err(|error| Failure(format!("{error}; is --encoding right?")))?)?;
    }
    print("", &live.finish())?;
    Ok(ExitCode::SUCCESS)
}

/// Returns whether anybody still reads the output.
fn print(header: &str, pitches: &[LivePitch]) -> Result<bool> {
    let text: String = [header.to_owned()].into_iter().chain(pitches.iter().map(row)).collect();
    output::to_stdout(|out| Ok(out.write_all(text.as_bytes())?))
}

fn row(LivePitch { seconds, pitch }: &LivePitch) -> String {
    let key = hz_to_midi(pitch.hz);
    let (nearest, cents) = (key.round() as u8, (100.0 * (key - key.round())).round() as i32);
    let note = if pitch.voiced { format!("{},{cents}", note_name(nearest)) } else { ",".to_owned() };
    format!("{seconds:.4},{:.3},{:.3},{note}\n", pitch.voiced_hz(), pitch.confidence)
}
