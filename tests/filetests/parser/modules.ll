; test: parser

$CASE

; Function attributes
; accept[15-23]: declare void @f() allockind("free")
; accept[15-23]: declare void @f() fn_ret_thunk_extern
; accept[15-23]: declare void @f() nosanitize_bounds
; accept[15-23]: declare void @f() presplitcoroutine
; accept[15-23]: declare void @f() uwtable(sync)
; accept: declare void @f() uwtable
; accept: declare void @f() nocallback
; accept[16-23]: declare void @f() memory(read)
; accept[16-23]: declare void @f() skipprofile
; accept[18-23]: declare void @f() coro_only_destroy_when_complete
; accept[18-23]: declare void @f() optdebug
; accept[19-23]: declare void @f() hybrid_patchable
; accept[19-23]: declare void @f() sanitize_numerical_stability
; accept[20-23]: declare void @f() coro_elide_safe
; accept[20-23]: declare void @f() nodivergencesource
; accept[20-23]: declare void @f() sanitize_realtime
; accept[20-23]: declare void @f() sanitize_realtime_blocking
; accept[20-23]: declare void @f() sanitize_type
; accept[22-23]: declare void @f() nocreateundeforpoison
; accept[22-23]: declare void @f() sanitize_alloc_token
; accept[23]: declare void @f() flatten
; accept[23]: declare void @f() noipa
; accept[23]: declare void @f() nooutline
; accept: declare void @f() argmemonly
; accept: declare void @f() readnone
; accept: declare void @f() disable_sanitizer_instrumentation
; reject: declare void @f() allockind("free,release")
; accept[21-23]: declare void @f() memory(errnomem: read)
; accept[22-23]: declare void @f() memory(target_mem0: read)
; accept[23]: declare void @f() memory(target_mem: read, target_mem1: write)
; reject: declare void @f() memory(target_mem1: write, target_mem: read)
; reject: declare void @f() memory(argmem: read, write)
; reject: declare void @f() memory()
; accept[23]: declare void @f() denormal_fpenv(preservesign)
; accept[23]: declare void @f() denormal_fpenv(ieee|dynamic, float: positivezero)
; accept[23]: declare void @f() denormal_fpenv(float: dynamic|ieee)
; accept[23]: declare void @f() denormal_fpenv(ieee,)
; reject: declare void @f() denormal_fpenv(ieee float: ieee)
; reject: declare void @f() denormal_fpenv(double: ieee)
; reject: declare void @f() denormal_fpenv()
; accept[23]: declare void @f() prefalign(16)
; reject: declare void @f() prefalign(3)
; reject: declare void @f() prefalign 16
; reject: declare void @f() alignstack(3)
; accept: declare void @f() align(4)
; reject: declare void @f() section "s" align(4)
; reject: declare void @f() builtin

; Parameter attributes
; accept[15-23]: declare void @f(i32 allocalign)
; accept[15-23]: declare void @f(i8* allocptr)
; accept[17-23]: declare void @f(float nofpclass(nan))
; accept[18-23]: declare void @f(i8* dead_on_unwind)
; accept[18-23]: declare void @f(i8* writable)
; accept[19-23]: declare void @f(i32 range(i32 0, 5))
; reject: declare void @f(i8 range(i8 0, 256))
; reject: declare void @f(i8 range(i8 -129, 0))
; accept[19-23]: declare void @f(i8 range(i8 -128, 255))
; reject: declare void @f(i8 range(i8 1, 1))
; accept[20-23]: declare void @f(i8 range(i8 0, 0))
; accept[19-23]: declare void @f(i256 range(i256 0, u0x100000000000000000000000000000000))
; accept[19-23]: declare void @f(i8* initializes((0, 4)))
; reject: declare void @f(i8* initializes())
; reject: declare void @f(i8* initializes((4, 4)))
; reject: declare void @f(i8* initializes((4, 8), (0, 2)))
; accept[20-23]: declare void @f(i8* captures(none))
; accept: declare void @f(i8* nocapture)
; accept[20-23]: declare void @f(i32 noext)
; accept[21-23]: declare void @f(i8* dead_on_return)
; accept[23]: declare void @f(i8* dead_on_return(4))
; reject: declare void @f(i8* dead_on_return(0))
; reject: declare void @f(i8* sret)
; reject: declare void @f(i8* byval)
; accept[23]: declare void @f(b8 zeroext)
; accept[18-23]: declare void @f(i32 %0, i32 %5)
; reject: declare void @f(i32 %a, i32 %a)

; Calling conventions
; accept[14-17]: declare webkit_jscc void @f()
; accept: declare hhvmcc void @f()
; accept[16-23]: declare aarch64_sme_preservemost_from_x0 void @f()
; accept[19-23]: declare aarch64_sme_preservemost_from_x1 void @f()
; accept[16-23]: declare aarch64_sme_preservemost_from_x2 void @f()
; accept[17-23]: declare amdgpu_cs_chain void @f()
; accept[17-23]: declare amdgpu_cs_chain_preserve void @f()
; accept: declare amdgpu_gfx void @f()
; accept[18-23]: declare m68k_rtdcc void @f()
; accept[18-23]: declare graalcc void @f()
; accept[19-23]: declare preserve_nonecc void @f()
; accept[19-23]: declare riscv_vector_cc void @f()
; reject: declare riscv_vls_cc void @f()
; accept[21-23]: declare riscv_vls_cc(64) void @f()
; reject: declare riscv_vls_cc(65) void @f()
; accept[22-23]: declare cheriot_compartmentcallcc void @f()
; accept[22-23]: declare cheriot_compartmentcalleecc void @f()
; accept[22-23]: declare cheriot_librarycallcc void @f()
; accept[22-23]: declare amdgpu_gfx_whole_wave void @f(i1)

; Globals
; accept[15-23]: @g = global i8 0, no_sanitize_address
; accept[15-23]: @g = global i8 0, sanitize_memtag
; accept[18-23]: @g = global i8 0, code_model "small"
; reject: @g = global i8 0, align(4)
; accept[19-23]: @0 = global i8 0 @5 = global i8 0
; reject: @1 = global i8 0 @0 = global i8 0
; accept: @4294967296 = global i8 0
; reject: @0 = global i8 0, comdat
; reject: $"" = comdat any @0 = global i8 0, comdat
; accept[22-23]: @f = ifunc void (), ptr @r, !note !0 define ptr @r() { ret ptr null } !0 = !{}

; Types
; accept: %0 = type {} %5 = type {}
; accept: %t = type i8 @g = global %t 0
; reject: %t = type %t*
; reject: %t = type {}*
; reject: %t = type [1 x %t]
; reject: %t = type void (i8 %name)
; reject: %t = type void (i8 zeroext)

; Directives
; accept: module asm "a"
; accept[23]: module asm "a" "b"
; accept[23]: module asm(target_features: "+d", target_cpu: "generic") "a"
; reject: module asm(target_abi: "lp64") "a"
; reject: module asm() "a"
; accept[23]: target datalayout = "ve"
; accept[23]: target datalayout = "pz1:32:32-po2:32:32"
; reject: target datalayout = "pzo1:32:32"
; accept[22-23]: target datalayout = "pu1:32:32"
; reject: target datalayout = "pe:32:32"
; accept[22-23]: target datalayout = "p1(global):32:32" @g = addrspace("global") global i8 0
; reject: target datalayout = "p1(A):32:32"
; accept[16-23]: target datalayout = "x" target datalayout = "e"
; reject: ^0 = other: (1)
; accept: ^0 = flags: 8
; accept: @g = global i8 0 ^0 = gv: (name: "g")
; accept[14-15]: define void @f() { %p = alloca i8, addrspace(16777216) ret void }
; accept[14-20]: declare void @g(...) define void @f() { br label %b b: call void (...) @g(label %b) ret void }
; accept[21-23]: declare void @llvm.dbg.label(metadata) define void @f() { call void @llvm.dbg.label() ret void }

; Attribute groups
; reject: attributes #0 = { }
; reject: attributes #0 = { #1 }
; reject: attributes #0 = { nounwind } attributes #0 = { }

; Block addresses and use lists
; accept: @g = global i8* blockaddress(@f, %1) define void @f() { br label %1 1: ret void }
; accept[14-22]: define void @f() { br i1 true, label %b, label %b b: ret void } uselistorder_bb @f, %b, { 1, 0 }
; accept: @g = global i8 0 @a = global i8* @g @b = global i8* @g uselistorder i8* @g, { 1, 0 }
; reject: define void @f() { br i1 true, label %1, label %1 1: ret void } uselistorder_bb @f, %1, { 1, 0 }

; Metadata
; accept: !0 = !{ptr blockaddress(@f, %entry)} define void @f() { entry: ret void }

; Labels
; accept: %target = type label define void @f() { br %target %b b: ret void }
; accept: @g = global i8 addrspace(1)* blockaddress(@f, %b) define void @f() addrspace(1) { br label %b b: ret void }
; reject: @g = global i8* blockaddress(@f, %b) define void @f() addrspace(1) { br label %b b: ret void }
