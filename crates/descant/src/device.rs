//! Where work runs.

/// Where work should run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// A real GPU when there is one and the work repays its start-up; otherwise the CPU. Never a software adapter.
    #[default]
    Auto,
    /// The tuned CPU path.
    Cpu,
    /// The best adapter, even a software one. It is an error if there is none.
    Gpu,
}
