//! Finding a GPU, or the reason that there is none.
//!
//! libtorch's CUDA half is loaded only when a GPU is wanted: it costs every process that maps it
//! start-up time and memory, and most processes of a run are actors on CPUs.
#![allow(unsafe_code)]

use std::ffi::{OsStr, c_int};
use std::path::{Path, PathBuf};
use std::sync::{Once, OnceLock};

use libloading::Library;
use tch::{Cuda, Device};

/// The reason on a machine that presumably has no GPU, which calls for no warning.
const NO_DRIVER: &str = "no NVIDIA driver is installed";

const TURING: [c_int; 2] = [7, 5];
const AMPERE: [c_int; 2] = [8, 0];

/// The driver, and libtorch's major version of CUDA.
static DRIVER: OnceLock<Result<(&Library, c_int), String>> = OnceLock::new();

/// The GPU of that number. Call it before any tensor is made: libtorch looks for CUDA once.
pub(crate) fn device(index: usize) -> Result<Device, String> {
    let (driver, cuda_version) = DRIVER.get_or_init(load_driver_and_libraries).clone()?;
    match Cuda::device_count() as usize {
        0 => Err("libtorch sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES".into()),
        count if index >= count => Err(format!("there is no cuda:{index}, only {count} GPU(s)")),
        _ => match capability(driver, index)? {
            [major, minor] if cuda_version >= 13 && [major, minor] < TURING => Err(format!(
                "cuda:{index} has compute capability {major}.{minor}, and CUDA {cuda_version} needs a \
                 GPU of the Turing generation (7.5) or newer"
            )),
            _ => Ok(Device::Cuda(index)),
        },
    }
}

/// What `auto` means. It says once why that is the CPU, with a warning if a driver suggests that there is a GPU.
pub(crate) fn first_or_cpu() -> Device {
    static EXPLAINED: Once = Once::new();
    device(0).unwrap_or_else(|why| {
        EXPLAINED.call_once(|| match why.as_str() {
            NO_DRIVER => tracing::debug!("using the CPU: {why}"),
            _ => tracing::warn!("using the CPU and not the GPU: {why}"),
        });
        Device::Cpu
    })
}

/// Whether a GPU that [`device`] has found has instructions for bf16.
pub(crate) fn has_bf16(index: usize) -> bool {
    let Some(Ok((driver, _))) = DRIVER.get() else { return false };
    capability(driver, index).is_ok_and(|found| found >= AMPERE)
}

fn load_driver_and_libraries() -> Result<(&'static Library, c_int), String> {
    let driver = load("libcuda.so.1").map_err(|_| NO_DRIVER)?;
    let offered = driver_version(driver)?;
    let [needed, _] = load_cuda_libraries()?;
    if offered < needed {
        let remedy = if needed == 13 { "driver 580 or newer" } else { "a newer driver" };
        return Err(format!(
            "the NVIDIA driver supports CUDA {offered}, and libtorch needs CUDA {needed}; install \
             {remedy}"
        ));
    }
    Ok((driver, needed))
}

/// Loads libtorch's CUDA half and NVRTC, which compiles some of its kernels, and returns their version of
/// CUDA. It needs no driver, so a machine without a GPU can check it.
#[doc(hidden)]
pub fn load_cuda_libraries() -> Result<[c_int; 2], String> {
    let unusable = |cause| format!("libtorch's CUDA libraries do not load ({cause})");
    let has_no_cuda = |cpu: PathBuf| !cpu.with_file_name("libtorch_cuda.so").exists();
    if loaded_file("libtorch_cpu.so").is_some_and(has_no_cuda) {
        return Err("this libtorch has no CUDA; build again with `make build OUTPLY_CUDA=1`".into());
    }
    load("libtorch_cuda.so").map_err(unusable)?;
    // NVRTC opens its builtins by name, and they lie on no search path. PyTorch's Python package
    // loads both beforehand, and so must we. A system's own CUDA has them on the search path.
    let runtime = loaded_file("libcudart.so.").ok_or_else(|| unusable("no libcudart".into()))?;
    let name = runtime.file_name().unwrap_or_default().to_string_lossy();
    let major = name.split('.').nth(2).unwrap_or_default();
    let beside = |name: String| {
        load(runtime.with_file_name(&name)).or_else(|_| load(name)).map_err(unusable)
    };
    let [major, minor] = nvrtc_version(beside(format!("libnvrtc.so.{major}"))?)?;
    beside(format!("libnvrtc-builtins.so.{major}.{minor}"))?;
    Ok([major, minor])
}

/// The library is never unloaded.
fn load(name: impl AsRef<OsStr>) -> Result<&'static Library, String> {
    // SAFETY: NVIDIA's libraries and libtorch's are made to be loaded at run time.
    let library = unsafe { Library::new(name.as_ref()) }.map_err(cause)?;
    Ok(Box::leak(Box::new(library)))
}

fn cause(error: libloading::Error) -> String {
    std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
}

/// The path of the loaded library whose name begins so.
fn loaded_file(start: &str) -> Option<PathBuf> {
    let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
    let mut paths = maps.lines().filter_map(|line| Some(Path::new(&line[line.find('/')?..])));
    let is_wanted = |name: &OsStr| name.to_string_lossy().starts_with(start);
    paths.find(|path| path.file_name().is_some_and(is_wanted)).map(Into::into)
}

/// The newest major version of CUDA that a driver supports.
fn driver_version(driver: &Library) -> Result<c_int, String> {
    type Get = unsafe extern "C" fn(*mut c_int) -> c_int;
    let mut version = 0;
    // SAFETY: that is the function's type in cuda.h, and it only writes the number.
    unsafe { driver.get::<Get>("cuDriverGetVersion").map_err(cause)?(&mut version) };
    Ok(version / 1000)
}

/// A GPU's compute capability. Counting the GPUs has initialised the driver.
fn capability(driver: &Library, index: usize) -> Result<[c_int; 2], String> {
    type GetDevice = unsafe extern "C" fn(*mut c_int, c_int) -> c_int;
    type GetAttribute = unsafe extern "C" fn(*mut c_int, c_int, c_int) -> c_int;
    /// `CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR` and `_MINOR`.
    const ATTRIBUTES: [c_int; 2] = [75, 76];
    let (mut device, mut found) = (0, [0; 2]);
    // SAFETY: those are the functions' types in cuda.h, and each only writes one number.
    let status = unsafe {
        let attribute = driver.get::<GetAttribute>("cuDeviceGetAttribute").map_err(cause)?;
        driver.get::<GetDevice>("cuDeviceGet").map_err(cause)?(&mut device, index as c_int)
            | attribute(&mut found[0], ATTRIBUTES[0], device)
            | attribute(&mut found[1], ATTRIBUTES[1], device)
    };
    if status == 0 { Ok(found) } else { Err(format!("the driver cannot describe cuda:{index}")) }
}

fn nvrtc_version(nvrtc: &Library) -> Result<[c_int; 2], String> {
    type Get = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
    let (mut major, mut minor) = (0, 0);
    // SAFETY: that is the function's type in nvrtc.h, and it only writes the two numbers.
    unsafe { nvrtc.get::<Get>("nvrtcVersion").map_err(cause)?(&mut major, &mut minor) };
    Ok([major, minor])
}
