//! The stages of the salience method, each timed alone on all threads.

use std::sync::Arc;

use descant::gpu::Context;
use descant::gpu::salience::GpuSalience;
use descant::{Analysis, Settings, notes};
use descant_core::salience::{Batch, BatchOutput, CpuSalience, Framer, SaliencePlan};
use rayon::prelude::*;

use crate::Result;
use crate::results::Timing;
use crate::timing::Meter;

pub async fn measure(
    settings: &Settings,
    clips: &[&[f32]],
    sample_rate: u32,
    gpu: Option<&Context>,
    analyses: &[Analysis],
    meter: &Meter,
) -> Result<Vec<(String, Timing)>> {
    let plan = Arc::new(SaliencePlan::new(settings.salience.clone())?);
    let frame = |clips: &[&[f32]]| -> descant::Result<Batch> {
        let mut batch = Batch::default();
        for clip in clips {
            let mut framer = Framer::new(&plan, sample_rate)?;
            clip.chunks(1 << 14).try_for_each(|piece| framer.push(piece, &mut batch))?;
            framer.finish(&mut batch);
        }
        Ok(batch)
    };
    let framing = meter.time(async || Ok(clips.par_chunks(10).try_for_each(|clips| frame(clips).map(drop))?)).await?;

    let batches = clips.par_chunks(10).map(frame).collect::<descant::Result<Vec<_>>>()?;
    let salience = match gpu {
        Some(context) => {
            let (on_gpu, mut output) = (GpuSalience::new(context, plan.clone()).await?, BatchOutput::default());
            let run = async || {
                // One batch is uploaded while the last one runs, as in the whole.
                let mut running = None;
                for batch in batches.iter().map(Some).chain([None]) {
                    if let Some(last) = std::mem::replace(&mut running, batch.map(|batch| on_gpu.submit(batch, false)))
                    {
                        last.finish(&mut output).await?;
                    }
                }
                Ok(())
            };
            meter.time(run).await?
        }
        None => {
            let on_cpu = CpuSalience::new(plan.clone());
            let run = async || {
                batches.par_iter().for_each(|batch| on_cpu.run(batch, false, &mut BatchOutput::default()));
                Ok(())
            };
            meter.time(run).await?
        }
    };

    let track = |analysis: &Analysis| descant::track(&analysis.candidates, &settings.tracking).map(drop);
    let transcribe = |analysis: &Analysis| notes::transcribe(&analysis.melody, &Default::default()).map(drop);
    let stages = [
        ("checking, resampling and framing", framing),
        ("spectrum, peaks, salience and its peaks", salience),
        ("contours, voicing and selection", meter.time(async || Ok(analyses.par_iter().try_for_each(track)?)).await?),
        ("notes (not in the total)", meter.time(async || Ok(analyses.par_iter().try_for_each(transcribe)?)).await?),
    ];
    Ok(stages.map(|(name, timing)| (name.to_owned(), timing)).into())
}
