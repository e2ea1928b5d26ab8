//! The only way for numbers to reach a device, and the only way back. `clippy.toml` forbids the others.
#![allow(clippy::disallowed_methods)]

use std::cell::Cell;

use tch::kind::Element;
use tch::{Device, Kind, Tensor};

thread_local! {
    static DOWNLOADS: Cell<u64> = const { Cell::new(0) };
}

/// Numbers as a vector on a device. It does not wait for the work that the device has queued.
pub fn upload<T: Element>(values: &[T], device: Device) -> Tensor {
    let host = Tensor::from_slice(values);
    if device == Device::Cpu {
        return host;
    }
    // Only a copy from pinned memory is sure not to wait. The system may refuse to pin more.
    let host = host.f_internal_pin_memory(device).unwrap_or(host);
    host.to_device_(device, T::KIND, true, false)
}

/// A tensor's numbers, in row-major order. It waits until the device has done all its queued work.
pub fn download<T: Element + Copy>(tensor: &Tensor) -> Vec<T> {
    DOWNLOADS.set(DOWNLOADS.get() + 1);
    let mut values = vec![T::ZERO; tensor.numel()];
    tensor.detach().to_device(Device::Cpu).to_kind(T::KIND).copy_data(&mut values, tensor.numel());
    values
}

/// A copy of a vector in the host's memory, which other threads can read without holding up the device.
pub(crate) fn copy_to_host(flat: &Tensor) -> Tensor {
    // A copy that does not wait goes to pinned memory, which is several times as fast.
    let host = flat.detach().to_device_(Device::Cpu, flat.kind(), true, true);
    // The device works in order, so once this number has come, the copy has too.
    download::<f32>(&flat.narrow(0, 0, 1));
    host
}

/// How often the calling thread has called [`download`], which is how often a GPU would have made it wait.
#[doc(hidden)]
pub fn downloads() -> u64 {
    DOWNLOADS.get()
}

/// A copy of a vector of parameters, on `device`.
pub(crate) fn copy_to(flat: &Tensor, device: Device) -> Tensor {
    if flat.device() == device {
        flat.detach().copy()
    } else {
        upload(&download::<f32>(flat), device)
    }
}

/// The numbers of a tensor on the CPU, where they lie, for the vector kernels.
#[allow(unsafe_code)]
pub(crate) fn values(tensor: &Tensor) -> &[f32] {
    // SAFETY: the tensor holds that many contiguous numbers for as long as it lives. Nothing writes to them
    // while the slice is held: a `Frozen` owns its parameters or borrows a `Trainable`'s, and the other slices
    // end with the call that made them.
    unsafe { std::slice::from_raw_parts(address(tensor), tensor.numel()) }
}

#[allow(unsafe_code)]
pub(crate) fn values_mut(tensor: &mut Tensor) -> &mut [f32] {
    // SAFETY: as in `values`. `Trainable` owns its gradients, and `adamw` checks that its tensors lie apart.
    unsafe { std::slice::from_raw_parts_mut(address(tensor), tensor.numel()) }
}

fn address(tensor: &Tensor) -> *mut f32 {
    let is_plain = tensor.device() == Device::Cpu && tensor.kind() == Kind::Float;
    assert!(
        is_plain && tensor.is_contiguous() && tensor.numel() > 0,
        "{tensor:?} is no fp32 vector"
    );
    tensor.data_ptr().cast()
}
