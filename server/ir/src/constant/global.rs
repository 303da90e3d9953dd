//! The interfaces of global values: variables, functions, aliases and ifuncs, without initializers or bodies.

use std::sync::Arc;

use irlens_syntax::{Keyword, Name, Span};

use crate::{Attachment, AttributeList, Attributes, Constant, FunctionType, Intrinsic, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub name: Name,
    pub name_span: Span,
    pub kind: GlobalKind,
    /// The type of the object at the global's address.
    pub value_type: Type,
    pub type_span: Span,
    pub address_space: u32,
    /// Whether this module has its body or initializer.
    pub is_definition: bool,
    /// `Keyword::External` if none is written.
    pub linkage: Keyword,
    /// `dso_local` or `dso_preemptable`.
    pub preemption: Option<Keyword>,
    /// `hidden`, `protected` or `default`.
    pub visibility: Option<Keyword>,
    /// `dllimport` or `dllexport`.
    pub dll_storage: Option<Keyword>,
    /// `unnamed_addr` or `local_unnamed_addr`.
    pub unnamed_addr: Option<Keyword>,
    pub thread_local: bool,
    pub align: Option<u64>,
    pub section: Option<Box<[u8]>>,
    pub comdat: Option<Name>,
    pub attachments: Vec<Attachment>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    Variable { is_constant: bool, externally_initialized: bool, attributes: Attributes },
    Function(Box<Signature>),
    Alias,
    IFunc,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub ty: Arc<FunctionType>,
    pub convention: CallingConvention,
    /// For an intrinsic, these come from LLVM's definition and have no spans, since LLVM ignores the written ones.
    pub attributes: AttributeList,
    pub intrinsic: Option<Intrinsic>,
    /// Each parameter, from its type to its name. Empty for an intrinsic that is used without a declaration.
    pub parameter_spans: Vec<Span>,
    pub gc: Option<Box<[u8]>>,
    pub prefix: Option<Spanned<Constant>>,
    pub prologue: Option<Spanned<Constant>>,
    pub personality: Option<Spanned<Constant>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

/// LLVM's calling convention ID, so that `cc 8` equals `fastcc`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallingConvention(pub u32);

const CALLING_CONVENTION_IDS: &[(Keyword, u32)] = {
    use Keyword::*;
    &[
        (Ccc, 0),
        (Fastcc, 8),
        (Coldcc, 9),
        (Ghccc, 10),
        (WebkitJscc, 12),
        (Anyregcc, 13),
        (PreserveMostcc, 14),
        (PreserveAllcc, 15),
        (Swiftcc, 16),
        (CxxFastTlscc, 17),
        (Tailcc, 18),
        (CfguardCheckcc, 19),
        (Swifttailcc, 20),
        (PreserveNonecc, 21),
        (X86Stdcallcc, 64),
        (X86Fastcallcc, 65),
        (ArmApcscc, 66),
        (ArmAapcscc, 67),
        (ArmAapcsVfpcc, 68),
        (Msp430Intrcc, 69),
        (X86Thiscallcc, 70),
        (PtxKernel, 71),
        (PtxDevice, 72),
        (SpirFunc, 75),
        (SpirKernel, 76),
        (IntelOclBicc, 77),
        (X8664Sysvcc, 78),
        (Win64cc, 79),
        (X86Vectorcallcc, 80),
        (Hhvmcc, 81),
        (HhvmCcc, 82),
        (X86Intrcc, 83),
        (AvrIntrcc, 84),
        (AvrSignalcc, 85),
        (AmdgpuVs, 87),
        (AmdgpuGs, 88),
        (AmdgpuPs, 89),
        (AmdgpuCs, 90),
        (AmdgpuKernel, 91),
        (X86Regcallcc, 92),
        (AmdgpuHs, 93),
        (AmdgpuLs, 95),
        (AmdgpuEs, 96),
        (Aarch64VectorPcs, 97),
        (Aarch64SveVectorPcs, 98),
        (AmdgpuGfx, 100),
        (Aarch64SmePreservemostFromX0, 102),
        (Aarch64SmePreservemostFromX2, 103),
        (AmdgpuCsChain, 104),
        (AmdgpuCsChainPreserve, 105),
        (M68kRtdcc, 106),
        (Graalcc, 107),
        (RiscvVectorCc, 110),
        (Aarch64SmePreservemostFromX1, 111),
        (RiscvVlsCc, 114),
        (AmdgpuGfxWholeWave, 124),
        (CheriotCompartmentcallcc, 125),
        (CheriotCompartmentcalleecc, 126),
        (CheriotLibrarycallcc, 127),
    ]
};

impl CallingConvention {
    pub const FAST: CallingConvention = CallingConvention(8);

    pub fn from_keyword(keyword: Keyword) -> Option<CallingConvention> {
        CALLING_CONVENTION_IDS.iter().find(|entry| entry.0 == keyword).map(|entry| CallingConvention(entry.1))
    }

    pub fn keyword(self) -> Option<Keyword> {
        CALLING_CONVENTION_IDS.iter().find(|entry| entry.1 == self.0).map(|entry| entry.0)
    }
}

impl Global {
    /// An external declaration with default properties.
    pub fn new(name: Name, kind: GlobalKind, value_type: Type) -> Global {
        Global {
            name,
            name_span: Span::default(),
            kind,
            value_type,
            type_span: Span::default(),
            address_space: 0,
            is_definition: false,
            linkage: Keyword::External,
            preemption: None,
            visibility: None,
            dll_storage: None,
            unnamed_addr: None,
            thread_local: false,
            align: None,
            section: None,
            comdat: None,
            attachments: Vec::new(),
        }
    }

    pub fn signature(&self) -> Option<&Signature> {
        if let GlobalKind::Function(signature) = &self.kind { Some(signature) } else { None }
    }

    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.signature()?.intrinsic
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.kind, GlobalKind::Variable { is_constant: true, .. })
    }

    /// Whether the linker may replace the definition by one that behaves differently.
    pub fn is_interposable(&self) -> bool {
        matches!(self.linkage, Keyword::Weak | Keyword::Linkonce | Keyword::Common)
    }

    pub fn has_local_linkage(&self) -> bool {
        matches!(self.linkage, Keyword::Private | Keyword::Internal)
    }
}
