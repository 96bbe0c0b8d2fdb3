//! Finds and describes adapters.

use std::ffi::OsStr;
use std::fmt;
use std::fs::DirEntry;

/// An adapter, as its driver describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The product's name.
    pub name: String,
    /// Vulkan, Metal, DX12 or the browser's WebGPU.
    pub backend: wgpu::Backend,
    /// The driver and its version.
    pub driver: String,
    /// Whether it only imitates a GPU on the CPU. Its times say nothing about a GPU.
    pub software: bool,
}

impl From<wgpu::AdapterInfo> for DeviceInfo {
    fn from(info: wgpu::AdapterInfo) -> Self {
        Self {
            name: info.name,
            backend: info.backend,
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            software: info.device_type == wgpu::DeviceType::Cpu,
        }
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.software { "software adapter" } else { "GPU" };
        write!(formatter, "{}: {kind} on {:?}", self.name, self.backend)?;
        if self.driver.is_empty() { Ok(()) } else { write!(formatter, ", {}", self.driver) }
    }
}

/// Every adapter on this machine. wgpu's `WGPU_BACKEND` variable narrows the search.
pub async fn devices() -> Vec<DeviceInfo> {
    let adapters = instance().enumerate_adapters(wgpu::Backends::all()).await;
    adapters.iter().map(|adapter| adapter.get_info().into()).collect()
}

/// The adapter at `index` in [`devices`], or the most powerful.
pub(crate) async fn find(index: Option<usize>) -> Option<wgpu::Adapter> {
    let options =
        wgpu::RequestAdapterOptions { power_preference: wgpu::PowerPreference::HighPerformance, ..Default::default() };
    match index {
        Some(index) => instance().enumerate_adapters(wgpu::Backends::all()).await.into_iter().nth(index),
        None => instance().request_adapter(&options).await.ok(),
    }
}

/// Whether a real GPU is worth looking for. Loading the Vulkan drivers of a Linux machine that has none takes time, and
/// Mesa's print errors there.
pub(crate) fn may_have_gpu() -> bool {
    /// The kernel's drivers for GPUs make files in `/dev` whose names start so.
    const DEVICE_FILES: [&str; 6] = ["dri", "dxg", "kgsl", "mali", "nvidia", "nvgpu"];
    if !cfg!(target_os = "linux") {
        return true;
    }
    let starts_with = |name: &OsStr, start: &str| name.as_encoded_bytes().starts_with(start.as_bytes());
    let is_gpu = |file: DirEntry| DEVICE_FILES.iter().any(|start| starts_with(&file.file_name(), start));
    // The Vulkan loader's own variables can name a driver that needs no such file.
    std::env::vars_os().any(|(name, _)| starts_with(&name, "VK_"))
        || std::fs::read_dir("/dev").map_or(true, |files| files.flatten().any(is_gpu))
}

fn instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
}
