//! Where tensors live, and in what precision their matrix work is done.

use std::sync::{Once, OnceLock};

use tch::{Cuda, Device, Kind, Tensor};

use crate::{ComputeError, Design, DeviceChoice, Layout, Precision};

/// A device that exists, and a precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compute {
    device: Device,
    kind: Kind,
    /// Whether the sparse design runs on its vector kernels.
    has_kernels: bool,
}

impl Compute {
    /// The CPU at its fastest precision.
    pub fn cpu() -> Self {
        Self::on(Device::Cpu, Precision::Auto)
    }

    /// Finds the device asked for. Call it before any tensor is made: libtorch looks for CUDA once.
    pub fn select(choice: DeviceChoice, precision: Precision) -> Result<Self, ComputeError> {
        let device = match choice {
            DeviceChoice::Cpu => Device::Cpu,
            DeviceChoice::Auto => cuda(0).unwrap_or(Device::Cpu),
            DeviceChoice::Cuda(index) => cuda(index).map_err(ComputeError::NoCuda)?,
        };
        Ok(Self::on(device, precision))
    }

    fn on(device: Device, precision: Precision) -> Self {
        keep_freed_memory();
        let bf16 = match precision {
            Precision::Auto => device.is_cuda() || cpu_has_bf16(),
            Precision::Fp32 => false,
            Precision::Bf16 => true,
        };
        let kind = if bf16 { Kind::BFloat16 } else { Kind::Float };
        Self { device, kind, has_kernels: !device.is_cuda() }
    }

    /// The same device with every design on libtorch, as it is on a GPU.
    pub fn without_kernels(self) -> Self {
        Self { has_kernels: false, ..self }
    }

    /// Whether a network runs on vector kernels here, and not on libtorch.
    pub fn uses_kernels(self, layout: Layout) -> bool {
        self.has_kernels && layout.design == Design::Sparse
    }

    /// Where and how a network runs, for people to read.
    pub fn describe(self, layout: Layout) -> String {
        if self.uses_kernels(layout) {
            return format!("cpu ({} kernels)", outply_sparse::InstructionSet::best());
        }
        self.for_design(layout.design).to_string()
    }

    /// The sparse design is always in fp32. It has no large product to speed up, and its sums are long.
    pub(crate) fn for_design(self, design: Design) -> Self {
        if design == Design::Sparse { Self { kind: Kind::Float, ..self } } else { self }
    }

    /// The device.
    pub fn device(self) -> Device {
        self.device
    }

    /// Whether the device is a GPU.
    pub fn is_cuda(self) -> bool {
        self.device.is_cuda()
    }

    /// Measures the operations a second of a large matrix product, which no network can exceed. On a CPU
    /// it uses the calling thread's count of threads.
    pub fn matrix_flops(self) -> f64 {
        let size = if self.is_cuda() { 8192 } else { 768 };
        let matrix = Tensor::rand([size, size], (self.kind, self.device));
        let once = |_| {
            let began = std::time::Instant::now();
            // Reading a number waits for the device.
            matrix.mm(&matrix).double_value(&[0, 0]);
            2.0 * (size as f64).powi(3) / began.elapsed().as_secs_f64()
        };
        (0..12).map(once).fold(0.0, f64::max)
    }

    pub(crate) fn kind(self) -> Kind {
        self.kind
    }
}

/// Sets how many threads libtorch and the vector kernels use for work started on the calling thread.
pub fn use_threads(count: usize) {
    tch::set_num_threads(count.clamp(1, 1024) as i32);
}

fn cpu_has_bf16() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::is_x86_feature_detected!("avx512bf16");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// libtorch's CUDA half is loaded only when a GPU is wanted: it costs every process that maps it
/// start-up time and memory, and most processes of a run are actors on CPUs.
#[allow(unsafe_code)]
fn cuda(index: usize) -> Result<Device, String> {
    static LOADED: OnceLock<Result<(), String>> = OnceLock::new();
    let load = |name: &str| {
        // SAFETY: both libraries are made to be loaded at run time, and neither is ever unloaded.
        unsafe { libloading::Library::new(name) }.map(std::mem::forget)
    };
    LOADED
        .get_or_init(|| {
            load("libcuda.so.1").map_err(|_| "no NVIDIA driver is installed".to_string())?;
            load("libtorch_cuda.so")
                .map_err(|error| format!("libtorch's CUDA library does not load ({error:?})"))
        })
        .clone()?;
    match Cuda::device_count() as usize {
        0 => Err("libtorch sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES".into()),
        count if index >= count => Err(format!("there is no cuda:{index}, only {count} GPU(s)")),
        _ => Ok(Device::Cuda(index)),
    }
}

/// By default glibc hands each freed activation back to the kernel, and the next step faults it in again.
#[allow(unsafe_code)]
fn keep_freed_memory() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        // SAFETY: mallopt only sets the allocator's thresholds, under the allocator's own lock.
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 20);
        }
    });
}

impl std::fmt::Display for Compute {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let precision = if self.kind == Kind::BFloat16 { "bf16" } else { "fp32" };
        match self.device {
            Device::Cuda(index) => write!(f, "cuda:{index} ({precision})"),
            _ => write!(f, "cpu ({precision})"),
        }
    }
}
