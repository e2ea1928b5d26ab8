//! Where a network runs, and in what precision its matrix work is done.

#[cfg(feature = "libtorch")]
use tch::{Device, Kind, Tensor};

use crate::allocator::keep_freed_memory;
#[cfg(feature = "libtorch")]
use crate::tensors::{cuda, download};
use crate::{ComputeError, DeviceChoice, Precision};

/// With this variable set to 1, `cuda` means the CPU on the code paths of a GPU.
const REHEARSE: &str = "OUTPLY_REHEARSE_GPU";

/// A device that exists, and a precision. Without libtorch, it is always the CPU's vector kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compute {
    #[cfg(feature = "libtorch")]
    device: Device,
    #[cfg(feature = "libtorch")]
    kind: Kind,
    allows_kernels: bool,
    has_gpu_paths: bool,
}

impl Compute {
    /// Whether a design that has vector kernels runs on them here.
    pub(crate) fn allows_kernels(self) -> bool {
        self.allows_kernels
    }

    /// Whether to compute as suits a GPU: in large batches, and with the host working ahead.
    pub fn has_gpu_paths(self) -> bool {
        self.has_gpu_paths
    }

    /// The device, as PyTorch names it.
    pub fn torch_device(self) -> String {
        #[cfg(feature = "libtorch")]
        if let Device::Cuda(index) = self.device {
            return format!("cuda:{index}");
        }
        "cpu".into()
    }

    /// Refuses a GPU. The kernels are always in fp32.
    #[cfg(not(feature = "libtorch"))]
    pub fn select(choice: DeviceChoice, _: Precision) -> Result<Self, ComputeError> {
        if matches!(choice, DeviceChoice::Cuda(_)) {
            return Err(ComputeError::NoCuda("only the `outply` binary can use a GPU".into()));
        }
        keep_freed_memory();
        Ok(Self { allows_kernels: true, has_gpu_paths: false })
    }
}

#[cfg(feature = "libtorch")]
impl Compute {
    /// The CPU at its fastest precision.
    pub fn cpu() -> Self {
        Self::on(Device::Cpu, Precision::Auto)
    }

    /// Finds the device asked for. Call it before any tensor is made: libtorch looks for CUDA once.
    pub fn select(choice: DeviceChoice, precision: Precision) -> Result<Self, ComputeError> {
        let rehearses = std::env::var_os(REHEARSE).is_some_and(|value| value == "1");
        let device = match choice {
            DeviceChoice::Cpu => Device::Cpu,
            DeviceChoice::Cuda(_) if rehearses => return Ok(Self::rehearsing_gpu(precision)),
            DeviceChoice::Cuda(index) => cuda::device(index).map_err(ComputeError::NoCuda)?,
            DeviceChoice::Auto => cuda::first_or_cpu(),
        };
        Ok(Self::on(device, precision))
    }

    /// Whether `auto` would find a GPU. Asking creates no CUDA context.
    pub fn has_gpu() -> bool {
        cuda::device(0).is_ok()
    }

    /// The CPU, making every choice as a GPU does, so that those paths can be tested without one.
    #[doc(hidden)]
    pub fn rehearsing_gpu(precision: Precision) -> Self {
        Self::new(Device::Cpu, precision, true)
    }

    fn on(device: Device, precision: Precision) -> Self {
        Self::new(device, precision, device != Device::Cpu)
    }

    fn new(device: Device, precision: Precision, has_gpu_paths: bool) -> Self {
        keep_freed_memory();
        let bf16 = match (precision, device) {
            (Precision::Auto, Device::Cuda(index)) => cuda::has_bf16(index),
            (Precision::Auto, _) => has_gpu_paths || cpu_has_bf16(),
            (Precision::Fp32, _) => false,
            (Precision::Bf16, _) => true,
        };
        let kind = if bf16 { Kind::BFloat16 } else { Kind::Float };
        Self { device, kind, allows_kernels: !has_gpu_paths, has_gpu_paths }
    }

    /// The same device with every design on libtorch, as it is on a GPU.
    pub fn without_kernels(self) -> Self {
        Self { allows_kernels: false, ..self }
    }

    pub(crate) fn in_fp32(self) -> Self {
        Self { kind: Kind::Float, ..self }
    }

    /// The device.
    pub fn device(self) -> Device {
        self.device
    }

    /// Whether the device is a GPU. To choose how to compute, ask [`Self::has_gpu_paths`].
    pub fn is_cuda(self) -> bool {
        self.device != Device::Cpu
    }

    /// Measures the operations a second of a large matrix product, which no network can exceed. On a CPU
    /// it uses the calling thread's count of threads.
    pub fn matrix_flops(self) -> f64 {
        let rate = |size: i64| {
            let matrix = Tensor::rand([size, size], (self.kind, self.device));
            let began = std::time::Instant::now();
            // Reading a number waits for the device.
            download::<f32>(&matrix.mm(&matrix).get(0).get(0));
            2.0 * (size as f64).powi(3) / began.elapsed().as_secs_f64()
        };
        let best = |size| (0..12).map(|_| rate(size)).fold(0.0, f64::max);
        // A small product cannot fill a device that does it this fast.
        let small = best(768);
        if small > 1e12 { best(8192).max(small) } else { small }
    }

    /// The type of the matrix work.
    pub fn kind(self) -> Kind {
        self.kind
    }
}

fn cpu_has_bf16() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::is_x86_feature_detected!("avx512bf16");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

impl std::fmt::Display for Compute {
    #[cfg(not(feature = "libtorch"))]
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&crate::simd::describe())
    }

    #[cfg(feature = "libtorch")]
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let precision = if self.kind == Kind::BFloat16 { "bf16" } else { "fp32" };
        match self.device {
            Device::Cuda(index) => write!(f, "cuda:{index} ({precision})"),
            _ if self.has_gpu_paths => write!(f, "cpu ({precision}, rehearsing a GPU)"),
            _ => write!(f, "cpu ({precision})"),
        }
    }
}
