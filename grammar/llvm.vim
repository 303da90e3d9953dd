" LLVM IR, with lit and FileCheck lines. It mirrors llvm.tmLanguage.json and shares its tests.
if exists('b:current_syntax')
  finish
endif

syntax case match
" With the colon, the label `cleanup:` is not the keyword `cleanup`.
syntax iskeyword @,48-57,_,.,$,45,58
syntax sync minlines=50

" Where two patterns start at one place, the later one wins.
syntax match llvmOperator /\v[=*|]|\.\.\./
syntax match llvmNumber /\v<%(-?0x\x+\.\x*[pP][-+]?\d+|[usf]?0x[KLMHR]?\x+|-?\d+%(\.\d*%([eE][-+]?\d+)?)?)>/
syntax match llvmNumber /\v%(<-|\+)%(inf>|qnan>|s?nan\(0x\x+\))/
syntax match llvmType /\v<[ib]\d+>/
syntax match llvmConstant /\v<%(DW_|DI%(SP)?Flag|CSK_)\w+/
syntax region llvmString start=/!\?"/ end=/"\|$/ contains=llvmEscape
syntax match llvmEscape /\v\\%(\x\x|\\)/ contained

syntax match llvmField /\v<[-[:alnum:]_$.]+:/
syntax match llvmLabel /\v^\s*%([-[:alnum:]_$.]+|"[^"]*"):\ze\s*%(;|$)/
syntax match llvmLocal /\v\%%([-[:alnum:]_$.]+|"[^"]*")/
syntax match llvmType /\v\%%([-[:alnum:]_$.]+|"[^"]*")\ze\s*\=\s*type>/
syntax match llvmGlobal /\v[@$]%([-[:alnum:]_$.]+|"[^"]*")/
syntax match llvmFunction /\v\@%([-[:alnum:]_$.]+|"[^"]*")\ze\(/
syntax match llvmIntrinsic /\v\@llvm\.[-[:alnum:]_$.]+|#dbg_\w+/
syntax match llvmMetadata /\v![-[:alnum:]_$.\\]+|[#^]\d+/

syntax region llvmComment start=+/\*+ end=+\*/+ contains=@Spell
syntax match llvmComment /;.*/ contains=@Spell
syntax match llvmCheck /\v;+\s*%(%(NOTE|TODO|FIXME|COM):)@![A-Z][-A-Z0-9_]+%(\{LITERAL\})?:.*/ contains=llvmDirective,llvmRegex,llvmCapture
syntax match llvmRun /\v;+\s*%(RUN|REQUIRES|UNSUPPORTED|XFAIL|DEFINE|REDEFINE):.*/ contains=llvmDirective,llvmSubstitution
syntax match llvmDirective /\v%(;\s*)@20<=[A-Z][-A-Z0-9_]+%(\{LITERAL\})?:/ contained
syntax match llvmRegex /\v\{\{.{-}\}\}\}@!/ contained
syntax match llvmCapture /\v\[\[[#$@A-Za-z_].{-}\]\]/ contained
syntax match llvmSubstitution /\v\%%(\w+|\{[^}]*\})/ contained
syntax match llvmDump /\v^%(; )?\*\*\* IR .*/

" Generated from the lexer's keywords. To update: IRLENS_UPDATE=1 cargo test -p irlens-tests --test integration grammars
syntax keyword llvmInstruction ret br switch indirectbr invoke callbr resume catchswitch
syntax keyword llvmInstruction catchret cleanupret unreachable fneg add fadd sub fsub
syntax keyword llvmInstruction mul fmul udiv sdiv fdiv urem srem frem
syntax keyword llvmInstruction shl lshr ashr and or xor extractelement insertelement
syntax keyword llvmInstruction shufflevector extractvalue insertvalue alloca load store fence cmpxchg
syntax keyword llvmInstruction atomicrmw getelementptr trunc zext sext fptrunc fpext fptoui
syntax keyword llvmInstruction fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr bitcast addrspacecast
syntax keyword llvmInstruction icmp fcmp phi select freeze call va_arg landingpad
syntax keyword llvmInstruction catchpad cleanuppad
syntax keyword llvmType void half bfloat float double x86_fp80 fp128 ppc_fp128
syntax keyword llvmType label metadata x86_mmx x86_amx token ptr
syntax keyword llvmConstant true false null none undef poison zeroinitializer blockaddress
syntax keyword llvmConstant dso_local_equivalent no_cfi ptrauth splat
syntax keyword llvmModifier private internal linkonce linkonce_odr weak weak_odr appending common
syntax keyword llvmModifier available_externally extern_weak external dso_local dso_preemptable dllimport dllexport default
syntax keyword llvmModifier hidden protected unnamed_addr local_unnamed_addr externally_initialized thread_local localdynamic initialexec
syntax keyword llvmModifier localexec addrspace section partition code_model gc prefix prologue
syntax keyword llvmModifier personality sideeffect inteldialect no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit any exactmatch
syntax keyword llvmModifier largest nodeduplicate samesize prefalign nuw nsw nusw exact
syntax keyword llvmModifier disjoint inbounds nneg samesign inrange nnan ninf nsz
syntax keyword llvmModifier arcp contract reassoc afn fast tail musttail notail
syntax keyword llvmModifier volatile atomic syncscope unordered monotonic acquire release acq_rel
syntax keyword llvmModifier seq_cst elementwise cc ccc fastcc coldcc intel_ocl_bicc cfguard_checkcc
syntax keyword llvmModifier x86_stdcallcc x86_fastcallcc x86_thiscallcc x86_vectorcallcc x86_regcallcc arm_apcscc arm_aapcscc arm_aapcs_vfpcc
syntax keyword llvmModifier aarch64_vector_pcs aarch64_sve_vector_pcs aarch64_sme_preservemost_from_x0 aarch64_sme_preservemost_from_x1 aarch64_sme_preservemost_from_x2 msp430_intrcc avr_intrcc avr_signalcc
syntax keyword llvmModifier ptx_kernel ptx_device spir_kernel spir_func x86_64_sysvcc win64cc webkit_jscc anyregcc
syntax keyword llvmModifier swiftcc swifttailcc preserve_mostcc preserve_allcc preserve_nonecc ghccc x86_intrcc hhvmcc
syntax keyword llvmModifier hhvm_ccc cxx_fast_tlscc amdgpu_vs amdgpu_ls amdgpu_hs amdgpu_es amdgpu_gs amdgpu_ps
syntax keyword llvmModifier amdgpu_cs amdgpu_cs_chain amdgpu_cs_chain_preserve amdgpu_kernel amdgpu_gfx amdgpu_gfx_whole_wave tailcc m68k_rtdcc
syntax keyword llvmModifier graalcc riscv_vector_cc riscv_vls_cc cheriot_compartmentcallcc cheriot_compartmentcalleecc cheriot_librarycallcc align alignstack
syntax keyword llvmModifier allocalign allockind allocptr allocsize alwaysinline argmemonly builtin byref
syntax keyword llvmModifier byval captures cold convergent coro_elide_safe coro_only_destroy_when_complete dead_on_return dead_on_unwind
syntax keyword llvmModifier denormal_fpenv dereferenceable dereferenceable_or_null disable_sanitizer_instrumentation elementtype flatten fn_ret_thunk_extern hot
syntax keyword llvmModifier hybrid_patchable immarg inaccessiblememonly inaccessiblemem_or_argmemonly inalloca initializes inlinehint inreg
syntax keyword llvmModifier jumptable memory minsize mustprogress naked nest noalias nobuiltin
syntax keyword llvmModifier nocallback nocapture nocf_check nocreateundeforpoison nodivergencesource noduplicate noext nofpclass
syntax keyword llvmModifier nofree noimplicitfloat noinline noipa nooutline nomerge nonlazybind nonnull
syntax keyword llvmModifier noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync noundef
syntax keyword llvmModifier nounwind null_pointer_is_valid optdebug optforfuzzing optnone optsize preallocated presplitcoroutine
syntax keyword llvmModifier range readnone readonly returned returns_twice safestack sanitize_address sanitize_alloc_token
syntax keyword llvmModifier sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type
syntax keyword llvmModifier shadowcallstack signext skipprofile speculatable speculative_load_hardening sret ssp sspreq
syntax keyword llvmModifier sspstrong strictfp swiftasync swifterror swiftself uwtable vscale_range willreturn
syntax keyword llvmModifier writable writeonly zeroext sync async read write readwrite
syntax keyword llvmModifier argmem inaccessiblemem errnomem target_mem0 target_mem1 address address_is_null provenance
syntax keyword llvmModifier read_provenance all nan snan qnan inf pinf norm
syntax keyword llvmModifier nnorm pnorm nsub psub zero nzero pzero target_mem
syntax keyword llvmModifier ieee preservesign positivezero dynamic
syntax keyword llvmKeyword define declare attributes target triple datalayout source_filename module
syntax keyword llvmKeyword asm type opaque comdat global constant alias ifunc
syntax keyword llvmKeyword distinct uselistorder uselistorder_bb eq ne slt sgt sle
syntax keyword llvmKeyword sge ult ugt ule uge oeq one olt
syntax keyword llvmKeyword ogt ole oge ord uno ueq une xchg
syntax keyword llvmKeyword nand max min umax umin fmax fmin fmaximum
syntax keyword llvmKeyword fminimum uinc_wrap udec_wrap usub_cond usub_sat fmaximumnum fminimumnum x
syntax keyword llvmKeyword c vscale to from within caller unwind cleanup
syntax keyword llvmKeyword catch filter

highlight default link llvmCapture Identifier
highlight default link llvmCheck Comment
highlight default link llvmComment Comment
highlight default link llvmConstant Constant
highlight default link llvmDirective PreProc
highlight default link llvmDump Title
highlight default link llvmEscape SpecialChar
highlight default link llvmField Identifier
highlight default link llvmFunction Function
highlight default link llvmGlobal Constant
highlight default link llvmInstruction Statement
highlight default link llvmIntrinsic Special
highlight default link llvmKeyword Keyword
highlight default link llvmLabel Label
highlight default link llvmLocal Identifier
highlight default link llvmMetadata Tag
highlight default link llvmModifier StorageClass
highlight default link llvmNumber Number
highlight default link llvmOperator Operator
highlight default link llvmRegex String
highlight default link llvmRun Comment
highlight default link llvmString String
highlight default link llvmSubstitution Identifier
highlight default link llvmType Type

let b:current_syntax = 'llvm'
