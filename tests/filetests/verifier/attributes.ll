; test: verifier

declare ptr @zeroed(i64) allockind("alloc,zeroed") "alloc-family"="heap"
; invalid[22,23]: llvm-version: alloc,zeroed => alloc
; invalid[22,23]: llvm-version: i64 => i32
; invalid[22,23]: llvm-version: heap => stack
; invalid[23]: llvm-version: declare => declare fastcc
declare ptr @allocate(i64) "alloc-variant-zeroed"="zeroed" "alloc-family"="heap"
; valid: ="zeroed" => ="absent"
; invalid[22,23]: llvm-version: ="zeroed" => =""

declare i32 @print(ptr, ...) "modular-format"="printf,1,2,print_modular,print,float"
; invalid[22]: llvm-version: 1,2 => 1,0
; invalid[23]: llvm-version: 1,2 => 0,2
; invalid[22,23]: llvm-version: 1,2 => 1,3
; invalid[23]: llvm-version: print_modular =>
; invalid[22,23]: llvm-version: ,print,float =>

declare float @scale(float, i64) "vector-function-abi-variant"="_ZGV_LLVM_N4vu_scale(scale4)"
; valid: _LLVM_N4vu => sMxva16ls0
; valid: _LLVM_N4vu_scale(scale4) => bN2vln8_scale
; invalid[22,23]: llvm-version: vu => v
; invalid[22,23]: llvm-version: vu => vuu
; invalid[22,23]: llvm-version: N4 => Nx
; invalid[22,23]: llvm-version: vu => va3u
; invalid[22,23]: llvm-version: (scale4) =>

declare void @strings() #0
; invalid[22,23]: llvm-version: #0 => "target-features"="+a,"
; invalid[22,23]: llvm-version: #0 => "sign-return-address"="some"
; invalid[22,23]: llvm-version: #0 => "sign-return-address-key"="a_key"
; valid: #0 => "sign-return-address-key"="a_key" "sign-return-address"="all"
; invalid[22,23]: llvm-version: #0 => "guarded-control-stack"="on"
; invalid[22,23]: llvm-version: #0 => "aarch64_in_zt0" "aarch64_za_state_agnostic"
; valid: #0 => "aarch64_in_zt0" "aarch64_in_za"
; invalid[22]: llvm-version: #0 => "aarch64_zt0_undef"
; invalid[22]: llvm-version: #0 => "denormal-fp-math"="none"
; invalid[22]: llvm-version: #0 => "no-nans-fp-math"="yes"
; invalid: invalid-attribute: #0 => "no-jump-tables"="yes"
; valid: #0 => "frame-pointer"="some" "frame-pointer"="non-leaf-no-reserve"
; invalid[22,23]: llvm-version: #0 => vscale_range(1, 3)
; invalid: invalid-attribute: #0 => vscale_range(4, 2)
attributes #0 = { "target-features"="+a,-b" }
; invalid[22,23]: llvm-version: -b => b

declare void @fill(ptr writable)
; invalid: invalid-attribute: ) => ) readonly
; invalid[22,23]: llvm-version: writable => byval([4294967296 x i8])
; invalid[22,23]: llvm-version: ptr writable => label
declare amdgpu_kernel void @kernel(ptr addrspace(4) byref(i32))
; invalid: invalid-attribute: addrspace(4) =>
declare amdgpu_gfx_whole_wave void @wave(i1)
; invalid: invalid-global: i1 => i1 inreg

define void @caller() {
  call void @caller() nounwind
  ; invalid: invalid-attribute: nounwind => denormal_fpenv(ieee)
  ret void
}
