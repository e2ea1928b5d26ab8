//! What can be checked of the GPU's path on a machine that has none.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::{null, null_mut};

use outply_chess::Openings;
use outply_model::{
    Compute, Design, DeviceChoice, Example, Frozen, Head, Layout, Precision, Weights,
    load_cuda_libraries,
};

fn all_designs() -> impl Iterator<Item = Weights> {
    Design::all().map(|design| Weights::random(Layout::smallest(design), 1))
}

fn exact() -> Compute {
    Compute::select(DeviceChoice::Cpu, Precision::Fp32).unwrap()
}

/// The largest difference between two policies' logits, over more positions than a CPU's batch holds.
fn distance(a: &Frozen, b: &Frozen) -> f32 {
    let examples: Vec<_> = Openings::new(1).take(70).map(|game| Example::legal(&game)).collect();
    let [a, b] = [a, b].map(|policy| policy.logits_of(&examples).concat());
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

#[test]
fn every_design_gives_the_cpus_logits_on_a_gpus_paths() {
    for weights in all_designs() {
        for (precision, tolerance) in [(Precision::Fp32, 1e-4), (Precision::Auto, 0.1)] {
            let rehearsed = weights.on(Compute::rehearsing_gpu(precision));
            let found = distance(&weights.on(exact()), &rehearsed);
            assert!(found < tolerance, "{} in {precision:?}: {found}", weights.layout());
        }
    }
}

#[test]
fn fp16_weights_are_half_the_size_and_play_almost_alike() {
    for weights in all_designs() {
        let (whole, half) = (weights.to_safetensors(7), weights.to_fp16_safetensors(7));
        assert!(half.len() < whole.len() * 55 / 100, "{} of {}", half.len(), whole.len());
        let rounded = Frozen::from_safetensors(&half, Head::Moves, exact()).unwrap();
        let found = distance(&weights.on(exact()), &rounded);
        assert!(found > 0.0 && found < 0.01, "{}: {found}", weights.layout());
    }
    let sparse = all_designs().next().unwrap();
    let huge = Weights::new(sparse.layout(), &(sparse.parameters() * 1e9));
    assert!(Weights::from_safetensors(&huge.to_fp16_safetensors(0)).is_ok(), "none is infinite");
}

#[test]
fn a_duplicate_shares_its_weights() {
    for weights in all_designs() {
        let policy = weights.on(Compute::rehearsing_gpu(Precision::Auto));
        let duplicate = policy.duplicate();
        assert_eq!(duplicate.parameters().data_ptr(), policy.parameters().data_ptr());
        assert_eq!(distance(&policy, &duplicate), 0.0);
    }
}

/// NVRTC compiles without a driver, but not without its builtins.
#[test]
#[ignore = "needs libtorch with CUDA"]
#[allow(unsafe_code)]
fn the_cuda_libraries_load_and_nvrtc_compiles_a_kernel() {
    type Text = *const c_char;
    type Program = *mut c_void;
    type Create = unsafe extern "C" fn(*mut Program, Text, Text, c_int, Text, Text) -> c_int;
    type Compile = unsafe extern "C" fn(Program, c_int, *const Text) -> c_int;

    let [major, _] = load_cuda_libraries().unwrap();
    let source = c"__global__ void kernel(float *x) { *x = expf(*x); }";
    let mut program = null_mut();
    // SAFETY: those are the functions' types in nvrtc.h. The library is found by name because it is loaded.
    unsafe {
        let nvrtc = libloading::Library::new(format!("libnvrtc.so.{major}")).unwrap();
        let create = nvrtc.get::<Create>("nvrtcCreateProgram").unwrap();
        assert_eq!(create(&mut program, source.as_ptr(), null(), 0, null(), null()), 0);
        assert_eq!(nvrtc.get::<Compile>("nvrtcCompileProgram").unwrap()(program, 0, null()), 0);
    }
}
