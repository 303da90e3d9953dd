//! The output of clang and rustc is valid, for each kind of target, before and after optimization.

use irlens_tests::in_process::get_findings;
use irlens_tests::llvm::{assert_valid, compile_to_ir, run_passes};

const SOURCE: &str = r#"
struct Guard { Guard(); ~Guard(); int count; };
struct Shape { virtual int area(Guard, ...); int side : 5; };
typedef float Lanes __attribute__((vector_size(16)));
thread_local int calls;

int measure(Shape *shape, Lanes *lanes, int *counter, int length) {
    Guard guard;
    for (int i = 0; i < length; i++) lanes[i] = __builtin_shufflevector(lanes[i], lanes[0], 0, 5, 2, 7) * 2;
    __atomic_fetch_add(counter, __builtin_clz(length), __ATOMIC_ACQ_REL);
    try { Guard inner; return shape->area(inner, calls++) + shape->side; } catch (int code) { return code; }
}
"#;

#[test]
fn clang_output_has_no_findings() {
    for target in ["x86_64-linux-gnu", "x86_64-pc-windows-msvc", "arm64-apple-macos13", "wasm32-unknown-emscripten"] {
        let ir = compile_to_ir(&["-x", "c++", "-g", "-target", target], SOURCE);
        assert_eq!(get_findings(&ir), [], "{target}");
        assert_eq!(get_findings(&run_passes("default<O2>", &ir)), [], "{target}, optimized");
    }
}

const KERNEL: &str = "
__constant float weights[2] = {0.25f, 0.75f};
__kernel void blend(__global float4 *pixels, volatile __global int *counter, int lane) {
    __local float4 tile[64];
    tile[lane] = pixels[lane].wzyx * weights[lane & 1];
    BARRIER();
    pixels[LANE()] = tile[63 - lane];
    __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}
";

#[test]
fn clang_output_for_gpus_has_no_findings() {
    for (target, barrier, lane) in [
        ("amdgcn-amd-amdhsa", "-DBARRIER=__builtin_amdgcn_s_barrier", "-DLANE=__builtin_amdgcn_workitem_id_x"),
        ("nvptx64-nvidia-cuda", "-DBARRIER=__syncthreads", "-DLANE=__nvvm_read_ptx_sreg_tid_x"),
    ] {
        let ir = compile_to_ir(&["-x", "cl", "-g", "-nogpulib", "-target", target, barrier, lane], KERNEL);
        assert_eq!(get_findings(&ir), [], "{target}");
        assert_eq!(get_findings(&run_passes("default<O2>", &ir)), [], "{target}, optimized");
    }
}

/// The files are checked in, since a later rustc emits a later LLVM's IR. `fixtures/rustc/sample.rs` has the commands.
#[test]
fn rustc_output_has_no_findings() {
    for ir in [include_str!("fixtures/rustc/debug.ll"), include_str!("fixtures/rustc/optimized.ll")] {
        assert_valid(ir);
        assert_eq!(get_findings(ir), []);
    }
}
