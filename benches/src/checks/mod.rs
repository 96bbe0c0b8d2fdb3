//! Comparisons with known results, which between them run every kernel.

pub mod golden;
mod references;

use descant::gpu::Context;
use descant_shaders::Kernel;

use self::references::Reference;
use crate::Result;

/// Each file's name, without its extension, and its bytes.
const GOLDEN: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/golden.rs"));

/// With the references, these are enough to run every kernel once.
const QUICK: [&str; 6] =
    ["anchor_mix_log", "conv1d_reflect", "fft_prime_1009", "irfft_pow2_512", "lower_anchor1", "rfft_pow2_8192"];

pub(crate) struct Test {
    pub(crate) name: String,
    kind: Kind,
}

enum Kind {
    Golden(&'static [u8]),
    Reference(Reference),
    /// The samples of one template.
    Compiles(Vec<Kernel>),
}

impl Test {
    pub(crate) fn all(quick: bool, on_gpu: bool) -> Vec<Self> {
        let golden = GOLDEN.iter().filter(|(name, _)| !quick || QUICK.contains(name));
        let golden = golden.map(|(name, bytes)| Self { name: format!("golden/{name}"), kind: Kind::Golden(bytes) });
        let references = Reference::ALL
            .map(|reference| Self { name: format!("reference/{}", reference.op()), kind: Kind::Reference(reference) });
        let mut kernels = if on_gpu && !quick { Kernel::samples() } else { Vec::new() };
        kernels.sort_by_key(Kernel::name);
        let compiles = kernels
            .chunk_by(|a, b| a.name() == b.name())
            .map(|alike| Self { name: format!("compiles/{}", alike[0].name()), kind: Kind::Compiles(alike.to_vec()) });
        golden.chain(references).chain(compiles).collect()
    }

    /// The operator whose workloads get no time if this fails.
    pub(crate) fn op(&self) -> String {
        match &self.kind {
            Kind::Golden(bytes) => golden::op(bytes).unwrap_or_default(),
            Kind::Reference(reference) => reference.op().into(),
            Kind::Compiles(_) => String::new(),
        }
    }

    /// Says how close it came.
    pub(crate) async fn run(&self, gpu: Option<&Context>) -> Result<String> {
        match &self.kind {
            Kind::Golden(bytes) => golden::verify(bytes, gpu).await,
            Kind::Reference(reference) => reference.run(gpu).await,
            Kind::Compiles(kernels) => {
                let (context, mut compiled) = (gpu.ok_or("only a GPU compiles kernels")?, 0);
                for kernel in kernels {
                    compiled += usize::from(context.compile(kernel).await?);
                }
                Ok(format!(
                    "{compiled} variants compile, and {} need more than the device has",
                    kernels.len() - compiled
                ))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_quick_check_exists() {
        assert!(super::QUICK.iter().all(|quick| super::GOLDEN.iter().any(|(name, _)| name == quick)));
    }
}
