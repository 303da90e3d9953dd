//! Every keyword of LLVM 14 to 23. The editors' grammars are generated from this table.

macro_rules! keywords {
    ($($category:ident { $($name:ident = $text:literal,)* })*) => {
        /// The primary role of a keyword; a few (`sub`, `ninf`, `none`) have several.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum KeywordCategory { $($category,)* }

        /// Each variant is named after its keyword, in upper camel case.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Keyword { $($($name,)*)* }

        impl Keyword {
            pub const ALL: &[Keyword] = &[$($(Keyword::$name,)*)*];

            pub fn from_bytes(word: &[u8]) -> Option<Keyword> {
                match word { $($($text => Some(Keyword::$name),)*)* _ => None }
            }

            pub fn as_str(self) -> &'static str {
                match self { $($(Keyword::$name => const { to_ascii_str($text) },)*)* }
            }

            /// The keyword in backticks, for a message.
            pub fn as_quoted_str(self) -> &'static str {
                match self {
                    $($(Keyword::$name => {
                        const QUOTED: [u8; $text.len() + 2] = add_backticks($text);
                        const { to_ascii_str(&QUOTED) }
                    })*)*
                }
            }

            pub const fn category(self) -> KeywordCategory {
                match self { $($(Keyword::$name)|* => KeywordCategory::$category,)* }
            }
        }
    };
}

const fn to_ascii_str(bytes: &[u8]) -> &str {
    match std::str::from_utf8(bytes) {
        Ok(text) => text,
        Err(_) => panic!("keywords are ASCII"),
    }
}

const fn add_backticks<const LENGTH: usize>(word: &[u8]) -> [u8; LENGTH] {
    let mut quoted = [b'`'; LENGTH];
    quoted.split_at_mut(1).1.split_at_mut(word.len()).0.copy_from_slice(word);
    quoted
}

impl std::fmt::Display for Keyword {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.as_str())
    }
}

keywords! {
    Item {
        Define = b"define", Declare = b"declare", Attributes = b"attributes", Target = b"target", Triple = b"triple",
        Datalayout = b"datalayout", SourceFilename = b"source_filename", Module = b"module", Asm = b"asm",
        Type = b"type", Opaque = b"opaque", Comdat = b"comdat", Global = b"global", Constant = b"constant",
        Alias = b"alias", Ifunc = b"ifunc", Distinct = b"distinct", Uselistorder = b"uselistorder",
        UselistorderBb = b"uselistorder_bb",
    }
    Linkage {
        Private = b"private", Internal = b"internal", Linkonce = b"linkonce", LinkonceOdr = b"linkonce_odr",
        Weak = b"weak", WeakOdr = b"weak_odr", Appending = b"appending", Common = b"common",
        AvailableExternally = b"available_externally", ExternWeak = b"extern_weak", External = b"external",
    }
    Modifier {
        DsoLocal = b"dso_local", DsoPreemptable = b"dso_preemptable", Dllimport = b"dllimport",
        Dllexport = b"dllexport", Default = b"default", Hidden = b"hidden", Protected = b"protected",
        UnnamedAddr = b"unnamed_addr", LocalUnnamedAddr = b"local_unnamed_addr",
        ExternallyInitialized = b"externally_initialized", ThreadLocal = b"thread_local",
        Localdynamic = b"localdynamic", Initialexec = b"initialexec", Localexec = b"localexec",
        Addrspace = b"addrspace", Section = b"section", Partition = b"partition", CodeModel = b"code_model", Gc = b"gc",
        Prefix = b"prefix", Prologue = b"prologue", Personality = b"personality", Sideeffect = b"sideeffect",
        Inteldialect = b"inteldialect", NoSanitizeAddress = b"no_sanitize_address",
        NoSanitizeHwaddress = b"no_sanitize_hwaddress", SanitizeAddressDyninit = b"sanitize_address_dyninit",
        Any = b"any", Exactmatch = b"exactmatch", Largest = b"largest", Nodeduplicate = b"nodeduplicate",
        Samesize = b"samesize", Prefalign = b"prefalign",
    }
    Type {
        Void = b"void", Half = b"half", Bfloat = b"bfloat", Float = b"float", Double = b"double", X86Fp80 = b"x86_fp80",
        Fp128 = b"fp128", PpcFp128 = b"ppc_fp128", Label = b"label", Metadata = b"metadata", X86Mmx = b"x86_mmx",
        X86Amx = b"x86_amx", Token = b"token", Ptr = b"ptr",
    }
    Constant {
        True = b"true", False = b"false", Null = b"null", None = b"none", Undef = b"undef", Poison = b"poison",
        Zeroinitializer = b"zeroinitializer", Blockaddress = b"blockaddress",
        DsoLocalEquivalent = b"dso_local_equivalent", NoCfi = b"no_cfi", Ptrauth = b"ptrauth", Splat = b"splat",
    }
    Opcode {
        Ret = b"ret", Br = b"br", Switch = b"switch", Indirectbr = b"indirectbr", Invoke = b"invoke",
        Callbr = b"callbr", Resume = b"resume", Catchswitch = b"catchswitch", Catchret = b"catchret",
        Cleanupret = b"cleanupret", Unreachable = b"unreachable", Fneg = b"fneg", Add = b"add", Fadd = b"fadd",
        Sub = b"sub", Fsub = b"fsub", Mul = b"mul", Fmul = b"fmul", Udiv = b"udiv", Sdiv = b"sdiv", Fdiv = b"fdiv",
        Urem = b"urem", Srem = b"srem", Frem = b"frem", Shl = b"shl", Lshr = b"lshr", Ashr = b"ashr", And = b"and",
        Or = b"or", Xor = b"xor", Extractelement = b"extractelement", Insertelement = b"insertelement",
        Shufflevector = b"shufflevector", Extractvalue = b"extractvalue", Insertvalue = b"insertvalue",
        Alloca = b"alloca", Load = b"load", Store = b"store", Fence = b"fence", Cmpxchg = b"cmpxchg",
        Atomicrmw = b"atomicrmw", Getelementptr = b"getelementptr", Trunc = b"trunc", Zext = b"zext", Sext = b"sext",
        Fptrunc = b"fptrunc", Fpext = b"fpext", Fptoui = b"fptoui", Fptosi = b"fptosi", Uitofp = b"uitofp",
        Sitofp = b"sitofp", Ptrtoint = b"ptrtoint", Ptrtoaddr = b"ptrtoaddr", Inttoptr = b"inttoptr",
        Bitcast = b"bitcast", Addrspacecast = b"addrspacecast", Icmp = b"icmp", Fcmp = b"fcmp", Phi = b"phi",
        Select = b"select", Freeze = b"freeze", Call = b"call", VaArg = b"va_arg", Landingpad = b"landingpad",
        Catchpad = b"catchpad", Cleanuppad = b"cleanuppad",
    }
    Flag {
        Nuw = b"nuw", Nsw = b"nsw", Nusw = b"nusw", Exact = b"exact", Disjoint = b"disjoint", Inbounds = b"inbounds",
        Nneg = b"nneg", Samesign = b"samesign", Inrange = b"inrange", Nnan = b"nnan", Ninf = b"ninf", Nsz = b"nsz",
        Arcp = b"arcp", Contract = b"contract", Reassoc = b"reassoc", Afn = b"afn", Fast = b"fast", Tail = b"tail",
        Musttail = b"musttail", Notail = b"notail", Volatile = b"volatile", Atomic = b"atomic",
        Syncscope = b"syncscope", Unordered = b"unordered", Monotonic = b"monotonic", Acquire = b"acquire",
        Release = b"release", AcqRel = b"acq_rel", SeqCst = b"seq_cst", Elementwise = b"elementwise",
    }
    Predicate {
        Eq = b"eq", Ne = b"ne", Slt = b"slt", Sgt = b"sgt", Sle = b"sle", Sge = b"sge", Ult = b"ult", Ugt = b"ugt",
        Ule = b"ule", Uge = b"uge", Oeq = b"oeq", One = b"one", Olt = b"olt", Ogt = b"ogt", Ole = b"ole", Oge = b"oge",
        Ord = b"ord", Uno = b"uno", Ueq = b"ueq", Une = b"une",
    }
    AtomicOperation {
        Xchg = b"xchg", Nand = b"nand", Max = b"max", Min = b"min", Umax = b"umax", Umin = b"umin", Fmax = b"fmax",
        Fmin = b"fmin", Fmaximum = b"fmaximum", Fminimum = b"fminimum", UincWrap = b"uinc_wrap",
        UdecWrap = b"udec_wrap", UsubCond = b"usub_cond", UsubSat = b"usub_sat", Fmaximumnum = b"fmaximumnum",
        Fminimumnum = b"fminimumnum",
    }
    CallingConvention {
        Cc = b"cc", Ccc = b"ccc", Fastcc = b"fastcc", Coldcc = b"coldcc", IntelOclBicc = b"intel_ocl_bicc",
        CfguardCheckcc = b"cfguard_checkcc", X86Stdcallcc = b"x86_stdcallcc", X86Fastcallcc = b"x86_fastcallcc",
        X86Thiscallcc = b"x86_thiscallcc", X86Vectorcallcc = b"x86_vectorcallcc", X86Regcallcc = b"x86_regcallcc",
        ArmApcscc = b"arm_apcscc", ArmAapcscc = b"arm_aapcscc", ArmAapcsVfpcc = b"arm_aapcs_vfpcc",
        Aarch64VectorPcs = b"aarch64_vector_pcs", Aarch64SveVectorPcs = b"aarch64_sve_vector_pcs",
        Aarch64SmePreservemostFromX0 = b"aarch64_sme_preservemost_from_x0",
        Aarch64SmePreservemostFromX1 = b"aarch64_sme_preservemost_from_x1",
        Aarch64SmePreservemostFromX2 = b"aarch64_sme_preservemost_from_x2", Msp430Intrcc = b"msp430_intrcc",
        AvrIntrcc = b"avr_intrcc", AvrSignalcc = b"avr_signalcc", PtxKernel = b"ptx_kernel", PtxDevice = b"ptx_device",
        SpirKernel = b"spir_kernel", SpirFunc = b"spir_func", X8664Sysvcc = b"x86_64_sysvcc", Win64cc = b"win64cc",
        WebkitJscc = b"webkit_jscc", Anyregcc = b"anyregcc", Swiftcc = b"swiftcc", Swifttailcc = b"swifttailcc",
        PreserveMostcc = b"preserve_mostcc", PreserveAllcc = b"preserve_allcc", PreserveNonecc = b"preserve_nonecc",
        Ghccc = b"ghccc", X86Intrcc = b"x86_intrcc", Hhvmcc = b"hhvmcc", HhvmCcc = b"hhvm_ccc",
        CxxFastTlscc = b"cxx_fast_tlscc", AmdgpuVs = b"amdgpu_vs", AmdgpuLs = b"amdgpu_ls", AmdgpuHs = b"amdgpu_hs",
        AmdgpuEs = b"amdgpu_es", AmdgpuGs = b"amdgpu_gs", AmdgpuPs = b"amdgpu_ps", AmdgpuCs = b"amdgpu_cs",
        AmdgpuCsChain = b"amdgpu_cs_chain", AmdgpuCsChainPreserve = b"amdgpu_cs_chain_preserve",
        AmdgpuKernel = b"amdgpu_kernel", AmdgpuGfx = b"amdgpu_gfx", AmdgpuGfxWholeWave = b"amdgpu_gfx_whole_wave",
        Tailcc = b"tailcc", M68kRtdcc = b"m68k_rtdcc", Graalcc = b"graalcc", RiscvVectorCc = b"riscv_vector_cc",
        RiscvVlsCc = b"riscv_vls_cc", CheriotCompartmentcallcc = b"cheriot_compartmentcallcc",
        CheriotCompartmentcalleecc = b"cheriot_compartmentcalleecc", CheriotLibrarycallcc = b"cheriot_librarycallcc",
    }
    Attribute {
        Align = b"align", Alignstack = b"alignstack", Allocalign = b"allocalign", Allockind = b"allockind",
        Allocptr = b"allocptr", Allocsize = b"allocsize", Alwaysinline = b"alwaysinline", Argmemonly = b"argmemonly",
        Builtin = b"builtin", Byref = b"byref", Byval = b"byval", Captures = b"captures", Cold = b"cold",
        Convergent = b"convergent", CoroElideSafe = b"coro_elide_safe",
        CoroOnlyDestroyWhenComplete = b"coro_only_destroy_when_complete", DeadOnReturn = b"dead_on_return",
        DeadOnUnwind = b"dead_on_unwind", DenormalFpenv = b"denormal_fpenv", Dereferenceable = b"dereferenceable",
        DereferenceableOrNull = b"dereferenceable_or_null",
        DisableSanitizerInstrumentation = b"disable_sanitizer_instrumentation", Elementtype = b"elementtype",
        Flatten = b"flatten",
        FnRetThunkExtern = b"fn_ret_thunk_extern", Hot = b"hot", HybridPatchable = b"hybrid_patchable",
        Immarg = b"immarg", Inaccessiblememonly = b"inaccessiblememonly",
        InaccessiblememOrArgmemonly = b"inaccessiblemem_or_argmemonly", Inalloca = b"inalloca",
        Initializes = b"initializes", Inlinehint = b"inlinehint", Inreg = b"inreg", Jumptable = b"jumptable",
        Memory = b"memory", Minsize = b"minsize", Mustprogress = b"mustprogress", Naked = b"naked", Nest = b"nest",
        Noalias = b"noalias", Nobuiltin = b"nobuiltin", Nocallback = b"nocallback", Nocapture = b"nocapture",
        NocfCheck = b"nocf_check", Nocreateundeforpoison = b"nocreateundeforpoison",
        Nodivergencesource = b"nodivergencesource", Noduplicate = b"noduplicate", Noext = b"noext",
        Nofpclass = b"nofpclass", Nofree = b"nofree", Noimplicitfloat = b"noimplicitfloat", Noinline = b"noinline",
        Noipa = b"noipa", Nooutline = b"nooutline",
        Nomerge = b"nomerge", Nonlazybind = b"nonlazybind", Nonnull = b"nonnull", Noprofile = b"noprofile",
        Norecurse = b"norecurse", Noredzone = b"noredzone", Noreturn = b"noreturn",
        NosanitizeBounds = b"nosanitize_bounds", NosanitizeCoverage = b"nosanitize_coverage", Nosync = b"nosync",
        Noundef = b"noundef", Nounwind = b"nounwind", NullPointerIsValid = b"null_pointer_is_valid",
        Optdebug = b"optdebug", Optforfuzzing = b"optforfuzzing", Optnone = b"optnone", Optsize = b"optsize",
        Preallocated = b"preallocated", Presplitcoroutine = b"presplitcoroutine", Range = b"range",
        Readnone = b"readnone", Readonly = b"readonly", Returned = b"returned", ReturnsTwice = b"returns_twice",
        Safestack = b"safestack", SanitizeAddress = b"sanitize_address", SanitizeAllocToken = b"sanitize_alloc_token",
        SanitizeHwaddress = b"sanitize_hwaddress", SanitizeMemory = b"sanitize_memory",
        SanitizeMemtag = b"sanitize_memtag", SanitizeNumericalStability = b"sanitize_numerical_stability",
        SanitizeRealtime = b"sanitize_realtime", SanitizeRealtimeBlocking = b"sanitize_realtime_blocking",
        SanitizeThread = b"sanitize_thread", SanitizeType = b"sanitize_type", Shadowcallstack = b"shadowcallstack",
        Signext = b"signext", Skipprofile = b"skipprofile", Speculatable = b"speculatable",
        SpeculativeLoadHardening = b"speculative_load_hardening", Sret = b"sret", Ssp = b"ssp", Sspreq = b"sspreq",
        Sspstrong = b"sspstrong", Strictfp = b"strictfp", Swiftasync = b"swiftasync", Swifterror = b"swifterror",
        Swiftself = b"swiftself", Uwtable = b"uwtable", VscaleRange = b"vscale_range", Willreturn = b"willreturn",
        Writable = b"writable", Writeonly = b"writeonly", Zeroext = b"zeroext",
    }
    AttributeArgument {
        Sync = b"sync", Async = b"async", Read = b"read", Write = b"write", Readwrite = b"readwrite",
        Argmem = b"argmem", Inaccessiblemem = b"inaccessiblemem", Errnomem = b"errnomem", TargetMem0 = b"target_mem0",
        TargetMem1 = b"target_mem1", Address = b"address", AddressIsNull = b"address_is_null",
        Provenance = b"provenance", ReadProvenance = b"read_provenance", All = b"all", Nan = b"nan", Snan = b"snan",
        Qnan = b"qnan", Inf = b"inf", Pinf = b"pinf", Norm = b"norm", Nnorm = b"nnorm", Pnorm = b"pnorm",
        Nsub = b"nsub", Psub = b"psub", Zero = b"zero", Nzero = b"nzero", Pzero = b"pzero",
        TargetMem = b"target_mem", Ieee = b"ieee", Preservesign = b"preservesign", Positivezero = b"positivezero",
        Dynamic = b"dynamic",
    }
    Connective {
        X = b"x", C = b"c", Vscale = b"vscale", To = b"to", From = b"from", Within = b"within", Caller = b"caller",
        Unwind = b"unwind", Cleanup = b"cleanup", Catch = b"catch", Filter = b"filter",
    }
}
