//! Opcodes and the flags that modify them, for instructions and constant expressions alike.

use irlens_syntax::Keyword;

macro_rules! opcodes {
    ($($name:ident = $keyword:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Opcode {
            $($name,)*
            /// A record such as `#dbg_value(...)`. It is listed in its block like an instruction, and has no effect.
            DebugRecord,
            /// A line that failed to parse. It still defines its name, and has no operands.
            Invalid,
        }

        impl Opcode {
            pub fn from_keyword(keyword: Keyword) -> Option<Opcode> {
                match keyword { $(Keyword::$keyword => Some(Opcode::$name),)* _ => None }
            }

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Opcode::$name => Keyword::$keyword.as_str(),)*
                    Opcode::DebugRecord => "debug record",
                    Opcode::Invalid => "invalid instruction",
                }
            }
        }
    };
}

// The order matters: each class below is a range.
opcodes! {
    Ret = Ret, Br = Br, Switch = Switch, IndirectBr = Indirectbr, Invoke = Invoke, CallBr = Callbr, Resume = Resume,
    CatchSwitch = Catchswitch, CatchRet = Catchret, CleanupRet = Cleanupret, Unreachable = Unreachable,
    Add = Add, Sub = Sub, Mul = Mul, UDiv = Udiv, SDiv = Sdiv, URem = Urem, SRem = Srem,
    Shl = Shl, LShr = Lshr, AShr = Ashr, And = And, Or = Or, Xor = Xor,
    FAdd = Fadd, FSub = Fsub, FMul = Fmul, FDiv = Fdiv, FRem = Frem,
    Trunc = Trunc, ZExt = Zext, SExt = Sext, FpTrunc = Fptrunc, FpExt = Fpext, FpToUi = Fptoui, FpToSi = Fptosi,
    UiToFp = Uitofp, SiToFp = Sitofp, PtrToInt = Ptrtoint, PtrToAddr = Ptrtoaddr, IntToPtr = Inttoptr,
    BitCast = Bitcast, AddrSpaceCast = Addrspacecast,
    FNeg = Fneg, ExtractElement = Extractelement, InsertElement = Insertelement, ShuffleVector = Shufflevector,
    ExtractValue = Extractvalue, InsertValue = Insertvalue,
    Alloca = Alloca, Load = Load, Store = Store, Fence = Fence, CmpXchg = Cmpxchg, AtomicRmw = Atomicrmw,
    GetElementPtr = Getelementptr, ICmp = Icmp, FCmp = Fcmp, Phi = Phi, Select = Select, Freeze = Freeze, Call = Call,
    VaArg = VaArg, LandingPad = Landingpad, CatchPad = Catchpad, CleanupPad = Cleanuppad,
}

impl Opcode {
    pub fn is_terminator(self) -> bool {
        self <= Opcode::Unreachable
    }

    pub fn is_binary(self) -> bool {
        (Opcode::Add..=Opcode::FRem).contains(&self)
    }

    pub fn is_float_binary(self) -> bool {
        (Opcode::FAdd..=Opcode::FRem).contains(&self)
    }

    pub fn is_cast(self) -> bool {
        (Opcode::Trunc..=Opcode::AddrSpaceCast).contains(&self)
    }

    pub fn is_compare(self) -> bool {
        matches!(self, Opcode::ICmp | Opcode::FCmp)
    }

    /// `call`, `invoke` or `callbr`.
    pub fn is_call(self) -> bool {
        matches!(self, Opcode::Call | Opcode::Invoke | Opcode::CallBr)
    }

    /// Whether this is an EH pad, which must be the first non-phi instruction of an unwind destination.
    pub fn is_eh_pad(self) -> bool {
        matches!(self, Opcode::LandingPad | Opcode::CatchPad | Opcode::CleanupPad | Opcode::CatchSwitch)
    }

    /// Whether the latest LLVM still has it as a constant expression.
    pub fn has_constant_expression(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Sub | Xor | GetElementPtr | ExtractElement | InsertElement | ShuffleVector)
            || matches!(self, Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast)
    }

    pub fn is_commutative(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul)
    }

    /// The flags that may follow the opcode.
    pub fn allowed_flags(self) -> Flags {
        use Opcode::*;
        match self {
            Add | Sub | Mul | Shl | Trunc => Flags::NUW | Flags::NSW,
            UDiv | SDiv | LShr | AShr => Flags::EXACT,
            Or => Flags::DISJOINT,
            ZExt => Flags::NNEG,
            UiToFp => Flags::NNEG | Flags::FAST,
            SiToFp => Flags::FAST,
            ICmp => Flags::SAMESIGN,
            GetElementPtr => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
            FAdd | FSub | FMul | FDiv | FRem | FNeg | FCmp | FpTrunc | FpExt | Phi | Select | Call => Flags::FAST,
            _ => Flags::empty(),
        }
    }
}

impl std::fmt::Display for Opcode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.as_str())
    }
}

bitflags::bitflags! {
    /// The keyword flags of an instruction, as written: `inbounds` does not set `NUSW`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const NUW = 1;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const FAST = 0x7F << 8;
        const VOLATILE = 1 << 15;
        const WEAK = 1 << 16;
        const TAIL = 1 << 17;
        const MUSTTAIL = 1 << 18;
        const NOTAIL = 1 << 19;
        const INALLOCA = 1 << 20;
        const SWIFTERROR = 1 << 21;
        /// Used by `landingpad`.
        const CLEANUP = 1 << 22;
        /// Used by `catchswitch` and `cleanupret`, which then have no unwind destination operand.
        const UNWIND_TO_CALLER = 1 << 23;
        /// Used by `atomicrmw`.
        const ELEMENTWISE = 1 << 24;
    }
}

impl Flags {
    /// The flag that `keyword` denotes after an opcode.
    pub fn from_keyword(keyword: Keyword) -> Option<Flags> {
        Some(match keyword {
            Keyword::Nuw => Flags::NUW,
            Keyword::Nsw => Flags::NSW,
            Keyword::Exact => Flags::EXACT,
            Keyword::Disjoint => Flags::DISJOINT,
            Keyword::Nneg => Flags::NNEG,
            Keyword::Samesign => Flags::SAMESIGN,
            Keyword::Inbounds => Flags::INBOUNDS,
            Keyword::Nusw => Flags::NUSW,
            Keyword::Reassoc => Flags::REASSOC,
            Keyword::Nnan => Flags::NNAN,
            Keyword::Ninf => Flags::NINF,
            Keyword::Nsz => Flags::NSZ,
            Keyword::Arcp => Flags::ARCP,
            Keyword::Contract => Flags::CONTRACT,
            Keyword::Afn => Flags::AFN,
            Keyword::Fast => Flags::FAST,
            _ => return None,
        })
    }
}

/// In increasing strength, except that `Acquire` and `Release` are not comparable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AtomicOrdering {
    #[default]
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}
