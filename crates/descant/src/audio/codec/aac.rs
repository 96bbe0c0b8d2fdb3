//! Opens mono and stereo AAC. Of HE-AAC only the AAC-LC core is decoded: the rest is treble and stereo width.

use symphonia::core::codecs::audio::AudioCodecParameters;

use super::symphonic::Symphonic;
use crate::Result;
use crate::audio::error::unsupported;

/// What ffmpeg's encoder puts before the recording.
pub(super) const USUAL_DELAY: u32 = 1024;

// Audio object types of ISO/IEC 14496-3.
const LOW_COMPLEXITY: u8 = 2;
const HIGH_EFFICIENCY: u8 = 5;
const HIGH_EFFICIENCY_V2: u8 = 29;

pub(super) fn open(parameters: &AudioCodecParameters) -> Result<Symphonic> {
    let mut core = parameters.clone();
    if let Some(config) = parameters.extra_data.as_deref().and_then(core_config) {
        core.extra_data = Some(config.into());
    }
    Symphonic::new(&core).map_err(|_| unsupported("surround or unusual AAC"))
}

/// An `AudioSpecificConfig` without the extensions that Symphonia would refuse.
///
/// It starts with 5 bits of type, 4 of rate and 4 of layout. AAC-LC goes on with 3 flags and may announce extensions
/// after them. The two HE types go on with 4 bits of output rate and 5 of core type, and then the flags.
fn core_config(config: &[u8]) -> Option<[u8; 2]> {
    let bits = |start: u32, count: u32| {
        let word = (0..4).fold(0, |word, index| word << 8 | u32::from(config.get(index).copied().unwrap_or(0)));
        (word << start >> (32 - count)) as u8
    };
    // These values announce longer fields.
    if bits(5, 4) == 15 || bits(9, 4) == 0 {
        return None;
    }
    let flags = match bits(0, 5) {
        LOW_COMPLEXITY => bits(13, 3),
        HIGH_EFFICIENCY | HIGH_EFFICIENCY_V2 if bits(13, 4) != 15 && bits(17, 5) == LOW_COMPLEXITY => bits(22, 3),
        _ => return None,
    };
    Some([LOW_COMPLEXITY << 3 | bits(5, 3), bits(8, 5) << 3 | flags])
}
