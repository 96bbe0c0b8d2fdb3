//! Devices by name: `auto`, `cpu`, `gpu`, or `gpu:N` for one of [`devices`].

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use descant::gpu::{Context, ContextOptions, GpuError, Store};
use descant::{Compute, Device};
use pollster::block_on;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::error::{Result, refused};

/// The process that may have started a GPU driver, whose threads and locks are useless in its children. 0 for none.
static DRIVER_OWNER: AtomicU32 = AtomicU32::new(0);
/// Each adapter is opened once unless it is lost, and keeps its compiled kernels. The best one has no index.
static OPEN: Mutex<BTreeMap<Option<usize>, Context>> = Mutex::new(BTreeMap::new());

/// Marks the drivers as this process's, unless they were its parent's.
fn claim_drivers() -> Result<()> {
    match DRIVER_OWNER.compare_exchange(0, std::process::id(), Ordering::Relaxed, Ordering::Relaxed) {
        Err(owner) if owner != std::process::id() => Err(PyRuntimeError::new_err(
            "a GPU cannot be used after fork once the parent may have opened one: \
             use device=\"cpu\", or start workers with the \"spawn\" method",
        ))?,
        _ => Ok(()),
    }
}

/// What a name asks for.
pub enum Name {
    Auto,
    Cpu,
    /// An adapter by its index, or else the best.
    Gpu(Option<usize>),
}

impl Name {
    /// Opens nothing, so the adapter may be absent.
    pub fn parse(argument: &'static str, name: &str) -> Result<Self> {
        match (name, name.strip_prefix("gpu:").map(str::parse)) {
            ("auto", _) => Ok(Self::Auto),
            ("cpu", _) => Ok(Self::Cpu),
            ("gpu", _) => Ok(Self::Gpu(None)),
            (_, Some(Ok(index))) => Ok(Self::Gpu(Some(index))),
            _ => Err(refused(argument, r#""auto", "cpu", "gpu" or "gpu:N""#, format_args!("{name:?}"))),
        }
    }
}

/// The device for an extractor. Where a GPU is out of reach after `fork`, `auto` is the CPU.
pub fn named(py: Python<'_>, name: &str) -> Result<Device> {
    let index = match Name::parse("device", name)? {
        Name::Auto => return Ok(claim_drivers().map_or(Device::Cpu, |()| Device::Auto)),
        Name::Cpu => return Ok(Device::Cpu),
        Name::Gpu(index) => index,
    };
    claim_drivers()?;
    let open = || OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(context) = open().get(&index).filter(|context| !context.is_lost()) {
        return Ok(Device::Shared(context.clone()));
    }
    let options = ContextOptions { allow_software: true, ..Default::default() };
    let context = match (py.detach(|| block_on(Context::open(index, options, Store::standard()))), index) {
        (Err(GpuError::NoAdapter), Some(index)) => {
            let count = py.detach(descant::devices).len();
            return Err(refused(
                "device",
                format_args!("one of the {count} in descant.devices()"),
                format!("gpu:{index}"),
            ));
        }
        (opened, _) => opened?,
    };
    open().insert(index, context.clone());
    Ok(Device::Shared(context))
}

/// The GPU for a single operation, if `name` asks for one. As in Rust, `auto` is then the CPU.
pub fn gpu(py: Python<'_>, name: &str) -> Result<Option<Compute>> {
    Ok(if matches!(name, "auto" | "cpu") { None } else { Some(Compute::new(named(py, name)?)?) })
}

/// Keeps a driver from printing a panic that is caught, and from crashing the interpreter's exit.
pub fn prepare(module: &Bound<'_, PyModule>) -> PyResult<()> {
    #[pyfunction]
    fn wait_for_background(py: Python<'_>) {
        py.detach(descant::gpu::wait_for_background);
    }

    descant::gpu::hide_caught_panics();
    module.py().import("atexit")?.call_method1("register", (wrap_pyfunction!(wait_for_background, module)?,)).map(drop)
}

/// Logs it if `auto` has given up its GPU. A filter can turn a warning into an exception, which would lose the results.
pub fn log_fault(py: Python<'_>, extractor: &descant::Extractor) -> PyResult<()> {
    let Some(fault) = extractor.take_gpu_fault() else { return Ok(()) };
    let logger = py.import("logging")?.call_method1("getLogger", ("descant",))?;
    logger.call_method1("warning", ("descant: the CPU took over, because %s", fault.to_string())).map(drop)
}

/// The name, backend and driver of each adapter, and whether it is a software one.
#[pyfunction]
pub fn devices(py: Python<'_>) -> Result<Vec<(String, String, String, bool)>> {
    claim_drivers()?;
    let found = py.detach(descant::devices).into_iter();
    Ok(found.map(|info| (info.name, info.backend.to_string(), info.driver, info.software)).collect())
}
