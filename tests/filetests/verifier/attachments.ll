; test: verifier

@g = global i8 0
@alias = alias void (ptr, i1), ptr @f

declare void @callee()
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare <2 x i8> @llvm.masked.expandload.v2i8(ptr, <2 x i1>, <2 x i8>)

define void @f(ptr %p, i1 %c) {
  %int = load i32, ptr %p
  ; valid: %p => %p, !noundef !{}
  ; invalid[23]: llvm-version: %p => %p, !noundef !{i32 1}
  ; valid: %p => %p, !invariant.load !{}
  ; invalid[23]: llvm-version: %p => %p, !nofpclass !{i32 3}
  ; valid: %p => %p, !noalias.addrspace !{i32 1, i32 2}
  ; invalid[22,23]: llvm-version: %p => %p, !noalias.addrspace !{i64 1, i64 2}
  ; invalid: invalid-metadata: %p => %p, !alias.scope !{i32 1}
  ; invalid: invalid-metadata: %p => %p, !noalias !{!{!"scope"}}
  ; invalid[22,23]: llvm-version: %p => %p, !llvm.access.group !{!{}}
  ; valid: %p => %p, !llvm.access.group !{}
  ; valid: %p => %p, !llvm.access.group !0
  ; invalid: invalid-metadata: %p => %p, !annotation !{}
  ; valid: %p => %p, !annotation !{!{!"a", !"b"}}
  ; invalid: invalid-metadata: %p => %p, !annotation !DIExpression()
  ; valid: %p => %p, !mmra !{!"as", !"local"}
  ; valid: %p => %p, !mmra !{!{!"as", !"local"}, !{!"as", !"global"}}
  ; invalid[22,23]: llvm-version: %p => %p, !mmra !{!"as"}
  ; invalid[22,23]: llvm-version: %p => %p, !callsite !{i64 1}
  ; invalid[22,23]: llvm-version: %p => %p, !callee_type !{}
  ; invalid[22,23]: llvm-version: %p => %p, !alloc_token !{!"int", i1 0}
  ; invalid[23]: llvm-version: %p => %p, !inline_history !{}
  ; invalid[22,23]: llvm-version: %p => %p, !captures !{!"address"}
  ; invalid[22,23]: llvm-version: %p => %p, !nofree !{}
  ; invalid[22,23]: llvm-version: %p => %p, !prof !{!"VP", i32 0, i64 1, i64 7, i64 1}
  ; invalid[22,23]: llvm-version: %p => %p, !prof !{!"unknown", !"pass"}
  ; valid: %p => %p, !mem.cache_hint !{i32 0, !{!"level", i32 1, !"policy", !"evict"}}
  ; invalid[23]: llvm-version: %p => %p, !mem.cache_hint !{i32 1, !{}}
  ; invalid[23]: llvm-version: %p => %p, !mem.cache_hint !{i32 0}
  ; invalid[23]: llvm-version: %p => %p, !mem.cache_hint !{i32 0, !{}, i32 0, !{}}
  ; invalid[23]: llvm-version: %p => %p, !mem.cache_hint !{i32 0, !{!"level", i32 1, !"level", i32 2}}
  ; invalid[23]: llvm-version: %p => %p, !mem.cache_hint !{i32 0, !{!"level", !{}}}
  ; valid: %p => %p, !amdgpu.expected.active.lanes !{i32 4}
  ; invalid[23]: llvm-version: %p => %p, !amdgpu.expected.active.lanes !{i64 4}
  ; invalid: invalid-tbaa: %p => %p, !tbaa !{}
  ; invalid: invalid-tbaa: %p => %p, !tbaa !{i32 1, !{!"root"}}
  ; invalid: invalid-tbaa: %p => %p, !tbaa !{!"root"}
  ; valid: %p => %p, !tbaa !{!"int", !{!"root"}, i64 1}
  ; invalid: invalid-tbaa: %p => %p, !tbaa !{!"int", !{!"root"}, i64 2}
  ; valid: %p => %p, !tbaa !{!{!{!"root"}, i64 4, !"int"}, !{!{!"root"}, i64 4, !"int"}, i64 0, i64 4}
  ; invalid: invalid-tbaa: %p => %p, !tbaa !{!{!{!"root"}, !"size", !"int"}, !{!{!"root"}, !"size", !"int"}, i64 0, i64 4}
  ; invalid: invalid-tbaa: %p => %p, !tbaa !{!{!"int", !{!"root"}, i64 0}, !{!"int", !{!"root"}, i64 0}, i32 0}
  ; valid: %p => %p, !invariant.group !{}
  %address = load ptr, ptr %p
  ; invalid[22,23]: llvm-version: %p => %p, !nonnull !{i32 1}
  ; invalid: invalid-metadata: %p => %p, !align !{i64 3}
  ; invalid: invalid-metadata: %p => %p, !dereferenceable !{i32 3}
  ; invalid: invalid-metadata: %p => %p, !range !{i64 0, i64 1}
  %vector = load <2 x i8>, ptr %p
  ; valid: %p => %p, !range !{i8 0, i8 1}
  %float = load float, ptr %p
  ; valid: %p => %p, !nofpclass !{i32 3}
  ; invalid[23]: llvm-version: %p => %p, !nofpclass !{i32 0}
  ; invalid[23]: llvm-version: %p => %p, !nofpclass !{i32 1024}
  ; invalid: invalid-metadata: %p => %p, !fpmath !{float 0.0}
  %sum = add i32 %int, 1
  ; invalid[23]: llvm-version: , 1 => , 1, !noundef !{}
  ; invalid[23]: llvm-version: , 1 => , 1, !invariant.load !{}
  ; invalid: invalid-metadata: , 1 => , 1, !invariant.group !{}
  ; invalid[22,23]: llvm-version: , 1 => , 1, !mmra !{}
  ; invalid[23]: llvm-version: , 1 => , 1, !mem.cache_hint !{}
  ; invalid[22,23]: llvm-version: , 1 => , 1, !memprof !{}
  ; invalid: invalid-metadata: , 1 => , 1, !prof !{!"branch_weights", i32 1}
  store ptr %p, ptr %address
  ; valid: %address => %address, !captures !{!"address", !"read_provenance"}
  ; invalid[22,23]: llvm-version: %address => %address, !captures !{}
  ; invalid[22,23]: llvm-version: %address => %address, !captures !{!"none"}
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 1, i1 false)
  ; valid: false) => false), !mem.cache_hint !{i32 0, !{}}
  ; invalid[23]: llvm-version: false) => false), !mem.cache_hint !{i32 1, !{}}
  ; invalid[23]: llvm-version: false) => false), !invariant.load !{}
  %loaded = call <2 x i8> @llvm.masked.expandload.v2i8(ptr %p, <2 x i1> undef, <2 x i8> undef)
  ; valid: i8> undef) => i8> undef), !invariant.load !{}
  %pair = call { float, float } @callee()
  ; invalid[22]: llvm-version: () => (), !fpmath !{float 1.0}
  call void @callee()
  ; valid: () => (), !callsite !{i64 1}
  ; invalid[22,23]: llvm-version: () => (), !callsite !{}
  ; invalid[22,23]: llvm-version: () => (), !callsite !{!"frame"}
  ; valid: () => (), !memprof !{!{!{i64 1}, !"cold", !{i64 1, i64 2}}}, !callsite !{i64 1}
  ; invalid[23]: llvm-version: () => (), !memprof !{!{!{i64 1}, !"cold"}}
  ; invalid[22,23]: llvm-version: () => (), !memprof !{}, !callsite !{i64 1}
  ; invalid[22,23]: llvm-version: () => (), !memprof !{!{!{}, !"cold"}}, !callsite !{i64 1}
  ; invalid[22,23]: llvm-version: () => (), !memprof !{!{!{i64 1}}}, !callsite !{i64 1}
  ; invalid[22,23]: llvm-version: () => (), !memprof !{!{!{i64 1}, !"cold", !"hot"}}, !callsite !{i64 1}
  ; invalid[22,23]: llvm-version: () => (), !memprof !{!{!{i64 1}, !"cold", !{i64 1}}}, !callsite !{i64 1}
  ; invalid[22]: llvm-version: () => (), !callee_type !{!{!"_ZTSFvvE.generalized"}}
  ; invalid[23]: llvm-version: () => (), !callee_type !{!{i64 0, !"_ZTSFvvE.generalized"}}
  ; invalid[22,23]: llvm-version: () => (), !callee_type !{!{!"_ZTSFvvE"}}
  ; invalid[22,23]: llvm-version: () => (), !callee_type !{!{i64 0, !"_ZTSFvvE"}}
  ; invalid[22,23]: llvm-version: () => (), !callee_type !{!{i64 1, !"_ZTSFvvE.generalized"}}
  ; invalid[22,23]: llvm-version: () => (), !callee_type !{!"_ZTSFvvE.generalized"}
  ; valid: () => (), !alloc_token !{!"int", i1 0}
  ; invalid[22,23]: llvm-version: () => (), !alloc_token !{!"int"}
  ; valid: () => (), !inline_history !{ptr @callee, null, ptr @alias}
  ; invalid[23]: llvm-version: () => (), !inline_history !{ptr @g}
  ; invalid[23]: llvm-version: () => (), !mem.cache_hint !{}
  ; invalid[23]: llvm-version: () => (), !invariant.load !{}
  ; valid: () => (), !prof !{!"VP", i32 0, i64 2, i64 7, i64 1, i64 8, i64 1}
  ; invalid[23]: llvm-version: () => (), !prof !{!"VP", i32 0, i64 2, i64 7, i64 1, i64 7, i64 1}
  ; invalid[22,23]: llvm-version: () => (), !prof !{!"VP", i32 3, i64 1, i64 7, i64 1}
  ; invalid[22,23]: llvm-version: () => (), !prof !{!"VP", i32 0, i64 1, i64 7, i64 1, i64 8}
  ; invalid[22,23]: llvm-version: () => (), !prof !{!"VP", i32 0, i64 1}
  ; invalid: invalid-metadata: () => (), !prof !{!"VP"}
  ; valid: () => (), !prof !{!"unknown", !"pass"}
  ; invalid[22,23]: llvm-version: () => (), !prof !{!"unknown"}
  ; invalid[22,23]: llvm-version: () => (), !prof !{!"unknown", !""}
  ; invalid[22,23]: llvm-version: () => (), !prof !{!"guess", i32 1}
  ; invalid: invalid-metadata: () => (), !prof !{!"guess"}
  ; valid: () => (), !prof !{!"branch_weights", !"expected", i32 1}
  br label %exit
  ; invalid[23]: llvm-version: %exit => %exit, !prof !{!"branch_weights", i32 1}
  ; valid: %exit => %exit, !llvm.loop !{!{!"llvm.loop.estimated_trip_count", i32 4}}
  ; invalid[22,23]: llvm-version: %exit => %exit, !llvm.loop !{!{!"llvm.loop.estimated_trip_count", i64 4}}
exit:
  ret void
}

!0 = distinct !{}
