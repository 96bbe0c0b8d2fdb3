//! Finds and describes adapters.

use std::fmt;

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

fn instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
}
