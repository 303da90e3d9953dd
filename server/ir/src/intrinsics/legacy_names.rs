//! The names of removed and renamed intrinsics. LLVM auto-upgrades a call to one, so it needs no declaration.

/// Each row is a family prefix after `llvm.`, and the name prefixes within it. x86 has hundreds of removed
/// intrinsics, so its prefixes cover whole families.
const PREFIXES: &[(&str, &str)] = &[
    (
        "",
        "convert.from.fp16 convert.to.fp16 dbg.addr flt.rounds invariant.group.barrier stackprotectorcheck vector.splice \
         experimental.stepvector.",
    ),
    ("experimental.vector.", "deinterleave2. extract. insert. interleave2. partial.reduce. reduce. reverse. splice"),
    ("aarch64.", "rbit thread.pointer neon.bfcvt neon.frintn neon.rbit neon.vcvtfp2hf neon.vcvthf2fp"),
    ("aarch64.sve.", "bfdot.lane bfmlalb.lane bfmlalt.lane bfmmla fcvt.bf16f32 fcvtnt.bf16f32 ld2 ld3 ld4 rev. tuple."),
    ("amdgcn.", "alignbit atomic.cond.sub atomic.csub atomic.dec atomic.inc ds.f flat.atomic.f global.atomic.f ldexp."),
    ("arm.", "rbit thread.pointer mve.vctp64 mve.vrint"),
    ("arm.neon.", "bfdot. bfm vclz. vcnt. vqadd vqsub vrint"),
    (
        "nvvm.",
        "abs. atomic. bar. barrier bitcast. brev clz. ex2.approx. fabs. h2f ldg.global. max. min. popc. ptr. \
         rotate. swap.lo.hi.b64 tanh.approx.f32",
    ),
    ("riscv.", "clmul"),
    ("wasm.", "dot.i8x16. fma. fms. laneselect."),
    ("x86.", "addcarry avx fma seh.recoverfp sse ssse3. subborrow. xop."),
];

pub fn is_legacy_name(name: &str) -> bool {
    PREFIXES.iter().any(|(family, prefixes)| {
        let rest = name.strip_prefix("llvm.").and_then(|name| name.strip_prefix(family));
        rest.is_some_and(|rest| prefixes.split(' ').any(|prefix| rest.starts_with(prefix)))
    })
}
