//! One-call operations and layers, on the CPU and on a GPU at default limits.

use descant::conv::{Algorithm, ConvOptions, ConvSpec, Padding, PaddingMode, Parameters};
use descant::fft::{SpectrogramOptions, StftOptions};
use descant::harmonic::{Harmonics, Scale};
use descant::{AsTensor, Compute, ConvLayer, Gradients, Result, Tensor};
use descant_core::conv::check::{Case, Results};
use descant_core::tensor::{TOLERANCE, relative_error};

fn devices() -> Vec<Compute> {
    #[cfg(feature = "gpu")]
    let gpu = {
        let options = descant::gpu::ContextOptions { allow_software: true, default_limits: true };
        let context = pollster::block_on(descant::gpu::Context::new(options)).unwrap();
        Some(Compute::new(descant::Device::Shared(context)).unwrap())
    };
    #[cfg(not(feature = "gpu"))]
    let gpu = None;
    [Compute::CPU].into_iter().chain(gpu).collect()
}

fn noise(shape: &[usize], seed: u64) -> Tensor {
    Tensor::uniform(shape, 1.0, seed).unwrap()
}

fn dot(a: &Tensor, b: &Tensor) -> f32 {
    a.values().iter().zip(b.values()).map(|(a, b)| a * b).sum()
}

#[track_caller]
fn assert_close(got: &Tensor, want: &Tensor) {
    assert_eq!(got.shape(), want.shape());
    assert!(relative_error(got.values(), want.values()) < TOLERANCE);
}

#[track_caller]
fn assert_matches_reference(case: &Case, output: Tensor, gradients: Gradients) {
    assert_eq!((output.shape(), gradients.input.shape()), (case.spec.output_shape(), case.spec.input_shape()));
    let got = Results {
        output: output.into_values(),
        grad_input: gradients.input.into_values(),
        gradients: gradients.parameters.map(Tensor::into_values),
    };
    assert!(got.error(&case.reference()) < TOLERANCE, "{:?}", case.spec);
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, start: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.starts_with(start), "{message}");
}

#[test]
fn ordinary_convolutions_match_the_reference() -> Result<()> {
    let options = ConvOptions::new().padding(1).stride(2);
    for compute in devices() {
        for dims in 1..=3 {
            let case =
                Case::new(ConvSpec::new(&[2, 3, 7, 6, 5][..dims + 2], &[4, 3, 3, 2, 3][..dims + 2], &options)?, 1)?;
            let Parameters { weight, bias, .. } = case.parameters.as_ref().map(|each| each as &dyn AsTensor);
            let output = match dims {
                1 => compute.conv1d(&case.input, weight, bias, &options),
                2 => compute.conv2d(&case.input, weight, bias, &options),
                _ => compute.conv3d(&case.input, weight, bias, &options),
            };
            let gradients = compute.conv_gradients(&case.input, weight, bias, &case.grad_output, &options)?;
            assert_matches_reference(&case, output?, gradients);
        }
    }
    Ok(())
}

#[test]
fn harmonic_convolutions_and_layers_match_the_reference() -> Result<()> {
    let options = ConvOptions::new().padding(Padding::Same);
    for compute in devices() {
        for harmonics in [Harmonics::linear(2), Harmonics::log(2, 3.5), Harmonics::mixed(Scale::Linear, 2)] {
            let case = Case::new(ConvSpec::harmonic(&[2, 2, 12, 9], &[3, 2, 4, 3], harmonics, &options)?, 2)?;
            let (input, parameters) = (&case.input, case.parameters.as_ref().map(|each| each as &dyn AsTensor));
            let Parameters { weight, bias, mix } = parameters;
            let output = match (mix, harmonics.scale) {
                (Some(mix), scale) => compute.anchor_mix(input, weight, bias, mix, scale, &options),
                (None, Scale::Linear) => compute.harmonic_conv(input, weight, bias, 2, &options),
                (None, _) => compute.log_harmonic_conv(input, weight, bias, 2, 3.5, &options),
            };
            let gradients = compute.harmonic_gradients(input, parameters, &case.grad_output, harmonics, &options)?;
            assert_matches_reference(&case, output?, gradients);

            let mut layer = ConvLayer::harmonic(2, 3, [4, 3], harmonics, &options, 0)?.on(&compute);
            // The kept plan must follow the new parameters.
            layer.forward(input)?;
            layer
                .parameters_mut()
                .into_iter()
                .zip(case.values())
                .for_each(|(ours, theirs)| ours.copy_from_slice(theirs));
            assert_matches_reference(&case, layer.forward(input)?, layer.backward(input, &case.grad_output)?);
        }
    }
    Ok(())
}

#[test]
fn lowering_gathers_harmonics_and_has_an_adjoint() -> Result<()> {
    let ramp = Tensor::new(&[1, 4, 1], vec![1.0, 2.0, 3.0, 4.0])?;
    let (x, z) = (noise(&[2, 2, 11, 5], 1), noise(&[2, 6, 11, 5], 2));
    for compute in devices() {
        assert_eq!(compute.lower(&ramp, 2, 1)?.values(), [1.0, 2.0, 3.0, 4.0, 1.0, 3.0, 0.0, 0.0]);
        assert_eq!(compute.shift(&ramp, 2, 1, 1.0)?.values(), [1.0, 2.0, 3.0, 4.0, 2.0, 3.0, 4.0, 0.0]);
        assert!((dot(&compute.lower(&x, 3, 2)?, &z) - dot(&x, &compute.lower_adjoint(&z, 3, 2)?)).abs() < 1e-3);
        assert!(
            (dot(&compute.shift(&x, 3, 2, 2.5)?, &z) - dot(&x, &compute.shift_adjoint(&z, 3, 2, 2.5)?)).abs() < 1e-3
        );
    }
    Ok(())
}

#[test]
fn transforms_invert() -> Result<()> {
    let (complex, real, options) = (noise(&[3, 8, 2], 1), noise(&[2, 101], 2), StftOptions::new(16));
    for compute in devices() {
        assert_close(&compute.fft(&complex, 2)?, &descant::fft(&complex, 2)?);
        assert_close(&compute.ifft(compute.fft(&complex, 2)?, 2)?, &complex);
        assert_close(&compute.irfft(compute.rfft(&real, 1)?, 1, 101)?, &real);
        let spectrum = compute.stft(&real, options)?;
        assert_close(&compute.istft(&spectrum, options, Some(101))?, &real);
        let powers = spectrum.values().chunks(2).map(|bin| bin[0] * bin[0] + bin[1] * bin[1]).collect();
        assert_close(&compute.spectrogram(&real, SpectrogramOptions::new(16))?, &Tensor::new(&[2, 1, 9, 26], powers)?);
    }
    Ok(())
}

#[test]
fn a_kernel_longer_than_the_signal_is_padded_or_refused_by_every_method() -> Result<()> {
    let (one, two) = (Tensor::new(&[1, 1, 1], vec![1.0])?, Tensor::new(&[1, 1, 2], vec![1.0, -1.0])?);
    let wanted = [
        (PaddingMode::Zeros, Some([-1.0, 1.0])),
        (PaddingMode::Reflect, None),
        (PaddingMode::Replicate, Some([0.0; 2])),
        (PaddingMode::Circular, Some([0.0; 2])),
    ];
    let assert_gives = |output: Tensor, want: [f32; 2]| {
        assert_eq!(output.shape(), [1, 1, 2]);
        assert!(output.values().iter().zip(want).all(|(got, want)| (got - want).abs() < 1e-6), "{output:?}");
    };
    for compute in devices() {
        for algorithm in [Algorithm::Auto, Algorithm::Direct, Algorithm::Winograd, Algorithm::Fft] {
            for (mode, want) in wanted {
                let options = ConvOptions::new().algorithm(algorithm).padding_mode(mode);
                assert_refused(compute.conv1d(&one, &two, None, &options), "the kernel");
                if algorithm != Algorithm::Winograd {
                    assert_gives(compute.conv1d(&two, &one, None, &options)?, [1.0, -1.0]);
                }
                let padded = compute.conv1d(&one, &two, None, &options.padding(1));
                match want {
                    Some(want) => assert_gives(padded?, want),
                    None => assert_refused(padded, "padding"),
                }
            }
        }
    }
    Ok(())
}

#[test]
fn a_bad_sample_spreads_on_the_cpu_and_is_refused_by_a_gpu() -> Result<()> {
    let devices = devices();
    for (taps, bad) in [(3, f32::NAN), (200, f32::NAN), (3, f32::INFINITY), (200, f32::INFINITY)] {
        let (mut input, weight) = (noise(&[1, 1, 1000], 1), noise(&[1, 1, taps], 2));
        input.values_mut()[100] = bad;
        let run = |compute: &Compute| compute.conv1d(&input, &weight, None, &ConvOptions::new());
        assert!(run(&devices[0])?.values()[101usize.saturating_sub(taps)..=100].iter().all(|value| !value.is_finite()));
        for gpu in &devices[1..] {
            assert!(run(gpu).unwrap_err().to_string().contains("at index 100"));
        }
    }
    Ok(())
}

#[test]
fn a_wrong_operand_is_named() {
    let (input, weight, options) = (noise(&[1, 2, 8], 1), noise(&[4, 2, 3], 2), ConvOptions::new());
    assert_refused(descant::conv2d(&input, &weight, None, &options), "weight must be of shape");
    assert_refused(descant::conv3d(&input, &weight, None, &options), "weight must be of shape");
    assert_refused(descant::conv1d(&input, noise(&[4, 1, 1, 3], 2), None, &options), "weight must be of shape");
    assert_refused(descant::conv1d(&input, &weight, Some(&noise(&[2, 2], 3)), &options), "bias");
    assert_refused(descant::conv1d(&input, &weight, Some(&[0.0; 3]), &options), "bias");
    assert_refused(descant::conv_gradients(&input, &weight, None, noise(&[1, 6, 4], 3), &options), "grad_output");
    assert_refused(descant::lower_adjoint(&weight, 3, 1), "grad_output");
    assert_refused(descant::lower_adjoint(&weight, 0, 1), "harmonics");
    assert_refused(descant::shift(&input, 2, 1, f64::NAN), "bins_per_octave");
    assert_refused(ConvLayer::new(2, 4, &[3], &options.clone().groups(0), 0), "groups");
    assert_refused(ConvLayer::new(2, 0, &[3], &options, 0), "out_channels");
    assert_refused(ConvLayer::harmonic(2, 4, [3, 3], Harmonics::linear(0), &options, 0), "anchor");
}

#[test]
fn a_layer_starts_as_in_pytorch() -> Result<()> {
    let start = |seed| {
        ConvLayer::new(8, 64, &[2, 2], &ConvOptions::new().groups(2), seed).map(|layer| layer.parameters().clone())
    };
    assert_eq!(start(1)?, start(1)?);
    assert_ne!(start(1)?, start(2)?);
    assert_eq!(start(1)?.map(|each| each.shape().to_vec()), Parameters::new(vec![64, 4, 2, 2], Some(vec![64])));
    for tensor in start(1)? {
        let largest = tensor.values().iter().fold(0.0, |largest: f32, value| largest.max(value.abs()));
        assert!((0.22..=0.25).contains(&largest), "{largest}");
    }
    Ok(())
}

#[test]
fn a_layer_learns_across_changes_of_shape() -> Result<()> {
    for compute in devices() {
        let mut layer = ConvLayer::new(1, 2, &[3], &ConvOptions::new(), 1)?.on(&compute);
        // Equally many values, so that only the shapes tell them apart.
        for input in [noise(&[2, 1, 10], 1), noise(&[4, 1, 5], 2)] {
            let output = layer.forward(&input)?;
            let Parameters { weight, bias, .. } = layer.parameters().as_ref().map(|each| each as &dyn AsTensor);
            assert_close(&output, &descant::conv1d(&input, weight, bias, &ConvOptions::new())?);
            let gradients = layer.backward(&input, &output)?.parameters;
            layer.step(&gradients, 0.02)?;
            let after = layer.forward(&input)?;
            assert!(dot(&after, &after) < dot(&output, &output));
            assert_refused(layer.step(&gradients, f32::NAN), "rate");
            assert_refused(layer.step(&Parameters { bias: None, ..gradients }, 0.02), "gradients");
        }
    }
    Ok(())
}

#[cfg(feature = "ndarray")]
#[test]
fn every_layout_of_an_array_gives_the_same_result() -> Result<()> {
    use std::borrow::Cow;

    use descant::IntoArray;
    use ndarray::{Array4, Ix2, ShapeBuilder, s};

    let (input, options) = (noise(&[3, 6, 9], 1), ConvOptions::new());
    let weight: Array4<f32> = noise(&[2, 3, 3, 5], 2).into_array()?;
    let transposed = weight.view().permuted_axes([0, 2, 1, 3]).as_standard_layout().into_owned();
    let reversed = weight.slice(s![.., .., .., ..;-1]).as_standard_layout().into_owned();
    let (mut fortran, mut wide) = (Array4::zeros((2, 3, 3, 5).f()), Array4::from_elem((2, 3, 3, 10), f32::NAN));
    fortran.assign(&weight);
    wide.slice_mut(s![.., .., .., 1..;2]).assign(&weight);
    let views = [
        transposed.view().permuted_axes([0, 2, 1, 3]),
        reversed.slice(s![.., .., .., ..;-1]),
        fortran.view(),
        wide.slice(s![.., .., .., 1..;2]),
    ];
    for compute in devices() {
        let want = compute.conv2d(&input, noise(&[2, 3, 3, 5], 2), None, &options)?;
        for view in views.into_iter().chain([weight.view()]) {
            assert_eq!(compute.conv2d(&input, view, None, &options)?, want);
        }
    }
    assert!(matches!(weight.row_major()?.1, Cow::Borrowed(_)));
    assert_refused(input.into_array::<Ix2>(), "the tensor");
    assert_refused(descant::rfft(ndarray::arr0(1.0).broadcast(1usize << 31).unwrap(), 1), "the tensor");
    Ok(())
}

#[cfg(feature = "safetensors")]
#[test]
fn a_layer_loads_exactly_its_own_tensors() -> Result<()> {
    use safetensors::Dtype::{self, F32, I32};

    let file = |tensors: &[(&str, Dtype, &[usize])]| {
        let bytes = [1f32, 2.0, 3.0, 4.0].map(f32::to_le_bytes);
        let views = tensors.iter().map(|&(name, dtype, shape)| {
            let data = bytes[..shape.iter().product()].as_flattened();
            (name, safetensors::tensor::TensorView::new(dtype, shape.to_vec(), data).unwrap())
        });
        safetensors::serialize(views, None).unwrap()
    };
    let (weight, bias, mix) =
        (("a.0.weight", F32, &[2, 1, 2, 1][..]), ("a.0.bias", F32, &[2][..]), ("a.0.mix", F32, &[3][..]));
    let mut layer = ConvLayer::harmonic(1, 2, [2, 1], Harmonics::mixed(Scale::Linear, 3), &ConvOptions::new(), 0)?;
    let before = layer.parameters().clone();
    assert_refused(layer.load_safetensors(b"not a model", "a.0"), "the safetensors file");
    assert_refused(layer.load_safetensors(&file(&[weight, bias]), "a.0"), "a.0.mix is not in");
    assert_refused(
        layer.load_safetensors(&file(&[weight, ("a.0.bias", I32, &[2]), mix]), "a.0"),
        "a.0.bias must be F32",
    );
    let transposed = file(&[("weight", F32, &[2, 1, 1, 2])]);
    assert_refused(layer.load_safetensors(&transposed, ""), "weight must be of shape");
    assert_eq!(layer.parameters(), &before);

    let whole = file(&[weight, bias, mix]);
    let unaligned = [&[0], &whole[..]].concat();
    layer.load_safetensors(&unaligned[1..], "a.0")?;
    let want = Parameters { weight: &[1.0, 2.0, 3.0, 4.0][..], bias: Some(&[1.0, 2.0]), mix: Some(&[1.0, 2.0, 3.0]) };
    assert_eq!(layer.parameters().as_ref().map(Tensor::values), want);
    assert_refused(layer.without_bias().load_safetensors(&whole, "a.0"), "a.0.bias is in the file");
    Ok(())
}
