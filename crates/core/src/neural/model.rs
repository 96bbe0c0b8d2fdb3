//! The layers of the network, in order, filled from a model file.

use std::sync::{Arc, LazyLock};

use super::heads::{LiveHead, OfflineHead};
use super::weights::Weights;
use super::{BINS, Context, FRAME_SECONDS, FrontEnd, INPUT_BINS, LOOK_AHEAD, Plane, STATE, Series, Tap, WIDTH};
use crate::Result;
use crate::salience::Framing;

/// Channels of the layers before the first harmonic one.
const STEM: usize = 8;

/// The weights of the salience network. Clones share them.
#[derive(Clone)]
pub struct Model(Arc<Parts>);

struct Parts {
    checksum: u32,
    front_end: FrontEnd,
    planes: Vec<Plane>,
    logit: Vec<f32>,
    live: LiveHead,
    offline: OfflineHead,
}

impl Model {
    /// The model that is built into the library.
    pub fn built_in() -> Self {
        static MODEL: LazyLock<Model> = LazyLock::new(|| {
            Model::from_bytes(include_bytes!("../../models/salience.safetensors")).expect("the built-in model is whole")
        });
        MODEL.clone()
    }

    /// Reads the contents of a model file, as the training recipe writes it.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut weights = Weights::open(bytes)?;
        let parts = Parts {
            checksum: crc32fast::hash(bytes),
            front_end: FrontEnd::new(),
            planes: trunk(&mut weights)?,
            logit: weights.take("trunk.logit", &[WIDTH])?,
            live: LiveHead::new(&mut weights)?,
            offline: OfflineHead::new(&mut weights)?,
        };
        weights.finish()?;
        Ok(Self(Arc::new(parts)))
    }

    /// The CRC-32 of its file, by which stored results tell one model from another.
    pub fn checksum(&self) -> u32 {
        self.0.checksum
    }

    /// The tables of its input.
    #[doc(hidden)]
    pub fn front_end(&self) -> &FrontEnd {
        &self.0.front_end
    }

    /// The trunk.
    #[doc(hidden)]
    pub fn planes(&self) -> &[Plane] {
        &self.0.planes
    }

    /// The weight of each of the trunk's channels in a bin's logit.
    #[doc(hidden)]
    pub fn logit(&self) -> &[f32] {
        &self.0.logit
    }

    /// How recordings are cut into frames for it.
    #[doc(hidden)]
    pub fn framing(&self) -> Framing {
        Framing {
            sample_rate: FrontEnd::SAMPLE_RATE,
            frame_size: FrontEnd::FRAME_SIZE,
            hop_ms: 1000.0 * FRAME_SECONDS,
            history: self.history(0) + FrontEnd::LEVEL_FRAMES - 1,
            look_ahead: LOOK_AHEAD,
        }
    }

    /// How many past frames of the input of the plane at `index` can affect a frame's result.
    pub(super) fn history(&self, index: usize) -> usize {
        let reach =
            |plane: &Plane| plane.reach().max(plane.context.as_ref().map_or(0, |context| context.update.reach()));
        self.planes()[index..].iter().map(reach).sum()
    }

    pub(super) fn live(&self) -> &LiveHead {
        &self.0.live
    }

    pub(super) fn offline(&self) -> &OfflineHead {
        &self.0.offline
    }
}

impl Default for Model {
    fn default() -> Self {
        Self::built_in()
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Model").finish_non_exhaustive()
    }
}

fn trunk(weights: &mut Weights) -> Result<Vec<Plane>> {
    let (spectra, stem, wide) = ([INPUT_BINS, 2], [INPUT_BINS, STEM], [BINS, WIDTH]);
    // The first three blocks are centred a frame back, and the stem may be too. That is the look-ahead.
    let mut block = |index: usize, spacing: [usize; 2]| {
        let plane = weights.plane(&format!("blocks.{index}"), wide, wide, Tap::grid(3, spacing), [3, 3])?;
        Ok(Plane { residual: Some(usize::from(index < 3)), ..plane })
    };
    let spacings = [[1, 1], [1, 1], [1, 1], [2, 1], [4, 3], [10, 6]].into_iter().enumerate();
    let mut blocks = spacings.map(|(index, spacing)| block(index, spacing)).collect::<Result<Vec<_>>>()?;
    blocks[2].context = Some(weights.context(0, WIDTH, 4)?);
    blocks[4].context = Some(weights.context(1, Context::INPUTS, 16)?);

    let first = weights.plane("stem", spectra, stem, Tap::grid(7, [1, 1]), [3, 7])?;
    let harmonics = weights.plane("harmonics", stem, wide, Tap::harmonics(24), [24, 1])?;
    let mut planes = vec![
        weights.with_places(first, "stem_places")?,
        Plane { residual: Some(0), ..weights.plane("texture", stem, stem, Tap::grid(3, [1, 1]), [3, 3])? },
        weights.with_places(harmonics, "harmonic_places")?,
        blocks.remove(0),
        Plane { residual: Some(0), ..weights.plane("octaves", wide, wide, Tap::harmonics(6), [6, 1])? },
    ];
    planes.append(&mut blocks);
    Ok(planes)
}

impl Weights<'_> {
    fn plane(
        &mut self,
        name: &str,
        input: [usize; 2],
        output: [usize; 2],
        taps: Vec<Tap>,
        kernel: [usize; 2],
    ) -> Result<Plane> {
        let (inputs, outputs) = (input[1], output[1]);
        let stored = self.take(&format!("trunk.{name}.weight"), &[outputs, inputs, kernel[0], kernel[1]])?;
        let stored_at =
            |at: usize| (at % outputs * inputs + at / outputs % inputs) * taps.len() + at / (inputs * outputs);
        let weights = (0..stored.len()).map(|at| stored[stored_at(at)]).collect();
        let bias = self.take(&format!("trunk.{name}.bias"), &[outputs])?;
        Ok(Plane { input, output, taps, weights, bias, residual: None, context: None })
    }

    fn with_places(&mut self, plane: Plane, name: &str) -> Result<Plane> {
        let places = self.take(&format!("trunk.{name}"), &plane.output)?;
        Ok(Plane { bias: places.iter().zip(plane.bias.iter().cycle()).map(|(a, b)| a + b).collect(), ..plane })
    }

    fn context(&mut self, index: usize, inputs: usize, apart: isize) -> Result<Context> {
        Ok(Context {
            update: self.series(&format!("trunk.contexts.{index}.update"), inputs, STATE, &[2 * apart, apart, 0])?,
            bias: self.series(&format!("trunk.contexts.{index}.bias"), STATE, WIDTH, &[0])?,
        })
    }

    pub(super) fn series(&mut self, name: &str, inputs: usize, outputs: usize, lags: &[isize]) -> Result<Series> {
        let columns = inputs * lags.len();
        let (stored, bias) = (
            self.take(&format!("{name}.weight"), &[outputs, columns])?,
            self.take(&format!("{name}.bias"), &[outputs])?,
        );
        let column =
            |at: usize| std::array::from_fn(|output| stored.get(output * columns + at).copied().unwrap_or(0.0));
        Ok(Series {
            inputs,
            lags: lags.to_vec(),
            weights: (0..columns).map(column).collect(),
            bias: std::array::from_fn(|output| bias.get(output).copied().unwrap_or(0.0)),
        })
    }
}
