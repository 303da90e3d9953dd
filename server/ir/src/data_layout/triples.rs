//! The default data layout of each target triple. Byte order, mangling, native widths and stack alignment are
//! omitted, since they affect no size or offset.

const X86_SEGMENTS: &str = "p270:32:32-p271:32:32-p272:64:64";
const GPU_VECTORS: &str = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";

pub(super) fn compute_layout_string(triple: &str) -> String {
    let architecture = triple.split('-').next().unwrap_or_default();
    let contains_any = |words: &[&str]| words.iter().any(|word| triple.contains(word));
    let is_apple = contains_any(&["darwin", "macos", "-ios", "tvos", "watchos"]);
    let is_windows = contains_any(&["windows", "win32", "mingw", "cygwin"]);
    let has_arch_prefix = |prefix| architecture.starts_with(prefix);
    // These ABIs give a 64-bit processor 32-bit pointers.
    let pointer_spec = if contains_any(&["gnux32", "muslx32", "ilp32", "abin32", "-lv2"]) { "p:32:32-" } else { "" };
    let is_microcontroller =
        ["v6m", "v7m", "v7em", "m.base", "m.main"].iter().any(|profile| architecture.ends_with(profile));
    let has_old_arm_abi = (is_apple || triple.ends_with("netbsd")) && !is_microcontroller && !contains_any(&["eabi"]);
    let layout = match architecture {
        "x86_64" | "x86_64h" | "amd64" => return format!("{pointer_spec}{X86_SEGMENTS}-i64:64-i128:128-f80:128"),
        "i386" | "i486" | "i586" | "i686" if contains_any(&["elfiamcu"]) => {
            return format!("p:32:32-{X86_SEGMENTS}-f64:32-f128:32-a:0:32");
        }
        "i386" | "i486" | "i586" | "i686" | "i786" | "i886" | "i986" => {
            let wide_long_double = is_apple || (is_windows && !contains_any(&["gnu", "mingw", "cyg"]));
            let double_spec = if is_windows { "i64:64" } else { "f64:32:64" };
            return format!(
                "p:32:32-{X86_SEGMENTS}-i128:128-{double_spec}-f80:{}",
                if wide_long_double { 128 } else { 32 }
            );
        }
        "arm64_32" | "aarch64_32" => return format!("p:32:32-{X86_SEGMENTS}-i64:64-i128:128"),
        _ if has_arch_prefix("aarch64") || has_arch_prefix("arm64") => {
            let small_integer_specs = if is_apple || is_windows { "" } else { "-i8:8:32-i16:16:32" };
            return format!("{pointer_spec}{X86_SEGMENTS}{small_integer_specs}-i64:64-i128:128");
        }
        "armv7k" | "thumbv7k" => "p:32:32-i64:64-a:0:32",
        _ if (has_arch_prefix("arm") || has_arch_prefix("thumb")) && has_old_arm_abi => {
            "p:32:32-f64:32:64-v64:32:64-v128:32:128-a:0:32"
        }
        _ if has_arch_prefix("arm") || has_arch_prefix("thumb") || has_arch_prefix("xscale") => {
            "p:32:32-i64:64-v128:64:128-a:0:32"
        }
        "amdgcn" => {
            let pointers = "p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32";
            return format!("{pointers}-i64:64-{GPU_VECTORS}-A5-G1");
        }
        "r600" => return format!("p:32:32-i64:64-{GPU_VECTORS}-A5-G1"),
        _ if has_arch_prefix("spirv32") => return format!("p:32:32-i64:64-{GPU_VECTORS}-G1"),
        _ if has_arch_prefix("spirv") && !has_arch_prefix("spirv64") => return format!("i64:64-{GPU_VECTORS}-G10"),
        _ if has_arch_prefix("spir") => return format!("i64:64-{GPU_VECTORS}-G1"),
        _ if has_arch_prefix("dxil") => "p:32:32-i1:32-i64:64-v48:16-v96:32-v192:64",
        "nvptx" => "p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32",
        "nvptx64" => "p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32",
        "wasm32" | "wasm64" => {
            let bits = if architecture == "wasm32" { 32 } else { 64 };
            let fp128_spec = if contains_any(&["emscripten"]) { "-f128:64" } else { "" };
            return format!("p:{bits}:{bits}-p10:8:8-p20:8:8-i64:64-i128:128{fp128_spec}");
        }
        "powerpc" if contains_any(&["-aix"]) => "p:32:32-i64:64-f64:32:64",
        "powerpc64" if contains_any(&["-aix"]) => "i64:64-i128:128-f64:32:64",
        "riscv32" | "riscv32be" | "loongarch32" | "powerpc" | "ppc" | "ppc32" | "powerpcle" | "ppcle" | "ppc32le" => {
            "p:32:32-i64:64"
        }
        "riscv64" | "riscv64be" | "loongarch64" | "powerpc64le" | "ppc64le" | "sparcv9" | "sparc64" => {
            "i64:64-i128:128"
        }
        _ if has_arch_prefix("bpf") => "i64:64-i128:128",
        "powerpc64" | "ppc64" | "ppu" => return format!("{pointer_spec}i64:64-i128:128"),
        "sparc" | "sparcel" => "p:32:32-i64:64-i128:128-f128:64",
        _ if has_arch_prefix("mips") => {
            let width =
                if architecture.contains("64") { format!("{pointer_spec}i128:128") } else { "p:32:32".to_owned() };
            return format!("{width}-i8:8:32-i16:16:32-i64:64");
        }
        "xtensa" => "p:32:32-i8:8:32-i16:16:32-i64:64",
        "csky" => "p:32:32-i64:32-f64:32-v64:32-v128:32-a:0:32",
        "s390x" | "systemz" => "i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16",
        "hexagon" => "p:32:32-a:0-i64:64",
        "avr" => "P1-p:16:8-i16:8-i32:8-i64:8-f32:8-f64:8-a:8",
        "msp430" => "p:16:16-i32:16-i64:16-f32:16-f64:16-a:8",
        "m68k" => "p:32:16:32-i32:16:32-a:0:16",
        "xcore" | "arc" => "p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32",
        "lanai" => "p:32:32-i64:64-a:0:32",
        "ve" => "i64:64-v128:64-v256:64-v512:64-v1024:64-v2048:64-v4096:64-v8192:64-v16384:64",
        _ => "",
    };
    layout.into()
}
