//! The system's default input device.

use std::sync::mpsc::{Receiver, Sender, channel};

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{ErrorKind, FromSample, SampleFormat, SizedSample, Stream, StreamConfig};

use super::Feed;
use crate::report::{self, Failure, Result};

type Block = std::result::Result<Vec<f32>, cpal::Error>;

pub struct Microphone {
    /// Recording stops when this is dropped.
    _stream: Stream,
    config: StreamConfig,
    blocks: Receiver<Block>,
}

fn failure(cause: impl std::fmt::Display) -> Failure {
    Failure(format!("the microphone: {cause}"))
}

impl Microphone {
    pub fn open() -> Result<Self> {
        let device = cpal::default_host().default_input_device().ok_or_else(|| failure("there is none"))?;
        let (offered, (sender, blocks)) = (device.default_input_config().map_err(failure)?, channel());
        let record = match offered.sample_format() {
            SampleFormat::F32 => record::<f32>,
            SampleFormat::I32 => record::<i32>,
            SampleFormat::I24 => record::<cpal::I24>,
            SampleFormat::I16 => record::<i16>,
            SampleFormat::U8 => record::<u8>,
            other => return Err(failure(format_args!("its sample format {other} is not supported"))),
        };
        let stream = record(&device, offered.config(), sender).map_err(failure)?;
        stream.play().map_err(failure)?;
        report::note("listening; press Ctrl-C to stop");
        Ok(Self { _stream: stream, config: offered.config(), blocks })
    }
}

fn record<T: SizedSample>(
    device: &cpal::Device,
    config: StreamConfig,
    blocks: Sender<Block>,
) -> std::result::Result<Stream, cpal::Error>
where
    f32: FromSample<T>,
{
    // Sending fails only once the command is ending.
    let errors = blocks.clone();
    let take = move |data: &[T], _: &_| _ = blocks.send(Ok(data.iter().map(|sample| sample.to_sample()).collect()));
    device.build_input_stream(config, take, move |error| _ = errors.send(Err(error)), None)
}

impl Feed for Microphone {
    fn sample_rate(&self) -> u32 {
        self.config.sample_rate
    }

    fn channels(&self) -> usize {
        self.config.channels.into()
    }

    fn next(&mut self) -> Result<Option<Vec<f32>>> {
        match self.blocks.recv().map_err(failure)? {
            Ok(block) => Ok(Some(block)),
            // The stream goes on after these.
            Err(error)
                if matches!(error.kind(), ErrorKind::DeviceChanged | ErrorKind::Xrun | ErrorKind::RealtimeDenied) =>
            {
                report::note(format_args!("the microphone: {error}"));
                Ok(Some(Vec::new()))
            }
            Err(error) => Err(failure(error)),
        }
    }
}
