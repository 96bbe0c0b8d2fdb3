//! Any shapes and options for each operation. What passes its check must have an output that can be counted.
#![no_main]

use descant_core::conv::{ConvOptions, ConvSpec, Padding, PaddingMode};
use descant_core::fft::{FftKind, FftSpec};
use descant_core::harmonic::{Anchors, Harmonics, LowerSpec, Scale};
use descant_core::stft::{FrequencyAxis, IstftSpec, SpectrogramOptions, SpectrogramSpec, StftOptions, StftSpec};
use descant_core::tensor::element_count;
use libfuzzer_sys::arbitrary::{Result, Unstructured};

/// Mostly small, or else near a power of two, where sums and products overflow.
fn size(input: &mut Unstructured) -> Result<usize> {
    Ok(match input.arbitrary::<u8>()? {
        byte @ ..128 => usize::from(byte % 16),
        byte @ ..192 => (1usize << (u32::from(byte) % usize::BITS)).wrapping_sub(input.int_in_range(0..=1)?),
        byte @ ..252 => usize::from(byte - 176),
        byte => usize::MAX - usize::from(255 - byte),
    })
}

fn sizes(input: &mut Unstructured) -> Result<Vec<usize>> {
    (0..input.int_in_range(0..=6)?).map(|_| size(input)).collect()
}

fn conv_options(input: &mut Unstructured) -> Result<ConvOptions> {
    let padding = match input.int_in_range(0..=3)? {
        0 => Padding::Valid,
        1 => Padding::Same,
        2 => Padding::Causal,
        _ => Padding::ends(sizes(input)?.into_iter().zip(sizes(input)?).collect::<Vec<_>>()),
    };
    let modes = [PaddingMode::Zeros, PaddingMode::Reflect, PaddingMode::Replicate, PaddingMode::Circular];
    let mut options = ConvOptions::new().padding(padding).padding_mode(*input.choose(&modes)?);
    if input.arbitrary()? {
        options = options.stride(sizes(input)?);
    }
    if input.arbitrary()? {
        options = options.dilation(sizes(input)?);
    }
    Ok(if input.arbitrary()? { options.groups(size(input)?) } else { options })
}

fn harmonics(input: &mut Unstructured) -> Result<Harmonics> {
    let scale = if input.arbitrary()? { Scale::Log { bins_per_octave: input.arbitrary()? } } else { Scale::Linear };
    let anchors = if input.arbitrary()? { Anchors::Mixed(size(input)?) } else { Anchors::One(size(input)?) };
    Ok(Harmonics { scale, anchors })
}

fn stft_options(input: &mut Unstructured) -> Result<StftOptions> {
    Ok(StftOptions {
        n_fft: size(input)?,
        hop_length: size(input)?,
        win_length: size(input)?,
        center: input.arbitrary()?,
    })
}

fn spectrogram_options(input: &mut Unstructured) -> Result<SpectrogramOptions> {
    let (min_hz, bins_per_octave, sample_rate) = input.arbitrary()?;
    let axis = FrequencyAxis::Log { min_hz, bins_per_octave, bins: size(input)?, sample_rate };
    Ok(SpectrogramOptions { stft: stft_options(input)?, axis, ..SpectrogramOptions::new(16) })
}

fn output_shape(input: &mut Unstructured) -> Result<descant_core::Result<Vec<usize>>> {
    let (operation, shape) = (input.int_in_range(0..=6)?, sizes(input)?);
    Ok(match operation {
        0 => ConvSpec::new(&shape, &sizes(input)?, &conv_options(input)?).map(|spec| spec.output_shape().into()),
        1 => ConvSpec::harmonic(&shape, &sizes(input)?, harmonics(input)?, &conv_options(input)?)
            .map(|spec| spec.output_shape().into()),
        2 => LowerSpec::new(&shape, size(input)?, harmonics(input)?).map(|spec| spec.output_shape),
        3 => {
            let kinds = [FftKind::Fft, FftKind::Ifft, FftKind::Rfft, FftKind::Irfft { len: size(input)? }];
            FftSpec::new(*input.choose(&kinds)?, &shape, size(input)?).map(|spec| spec.output_shape().into())
        }
        4 => StftSpec::new(&shape, stft_options(input)?).map(|spec| spec.output_shape().into()),
        5 => {
            let length = if input.arbitrary()? { Some(size(input)?) } else { None };
            IstftSpec::new(&shape, stft_options(input)?, length).map(|spec| spec.output_shape().into())
        }
        _ => SpectrogramSpec::new(&shape, spectrogram_options(input)?).map(|spec| spec.output_shape().into()),
    })
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(Ok(shape)) = output_shape(&mut Unstructured::new(bytes)) {
        element_count("the output", &shape).unwrap();
    }
});
