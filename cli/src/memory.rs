//! Running out of memory, as an error with a remedy.
//!
//! Rust would abort, and tch would panic with pages of C++ frames. A full machine or device is no bug, so
//! it ends the process as an error does.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

use crate::failure;

/// When less than this is refused, there is no memory to write an error with either.
const LARGE: usize = 1 << 16;
const LIBTORCH_SIGNS: [&str; 2] = ["out of memory", "can't allocate memory"];

#[global_allocator]
static ALLOCATOR: Reporting = Reporting;

pub fn report_exhaustion() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let text = panic.payload_as_str().unwrap_or_default().replace('\\', "");
        if LIBTORCH_SIGNS.iter().any(|sign| text.contains(sign)) {
            exhausted();
        }
        usual(panic);
    }));
}

fn exhausted() {
    let error = anyhow::anyhow!(
        "out of memory on the machine or its GPU; choose a smaller model.size or model.width, or \
         lower grpo.groups_per_step, grpo.memory, warm_start.positions_per_step and play.order_size"
    );
    failure::exit(error);
}

/// The system's allocator, watched.
struct Reporting;

fn checked(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() && size >= LARGE {
        exhausted();
    }
    block
}

// SAFETY: each call goes to `System` unchanged, and `checked` does not unwind.
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
