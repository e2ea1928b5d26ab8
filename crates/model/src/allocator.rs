//! Tuning the system's allocator for forward passes.

use std::sync::Once;

/// By default glibc hands each freed activation back to the kernel, and the next step faults it in again.
#[allow(unsafe_code)]
pub fn keep_freed_memory() {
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

/// Hands freed memory back after all. A file's buffers are large and rare, and each thread's would be kept.
#[allow(unsafe_code)]
pub fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: malloc_trim touches only free memory, under the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
