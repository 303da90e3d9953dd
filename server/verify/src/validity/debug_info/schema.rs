//! The fields of each kind of specialized node.

use FieldSyntax::*;
use NodeClass as C;
use irlens_ir::Feature;

use crate::validity::md_queries::{CONSTANT_KIND, NULL_KIND};

pub struct NodeSchema {
    /// The node kind, such as `DILocation`.
    pub kind: &'static str,
    pub fields: &'static [FieldSchema],
    /// Set if only some LLVM versions have the node.
    pub feature: Option<&'static Feature>,
    /// The valid tags, without `DW_TAG_`; empty if every tag is valid.
    pub(super) tags: &'static [&'static str],
}

pub struct FieldSchema {
    pub name: &'static str,
    pub is_required: bool,
    /// Set if only some LLVM versions have the field.
    pub feature: Option<&'static Feature>,
    pub(super) syntax: FieldSyntax,
}

/// The syntax of a field value. Any other syntax is a parse error.
#[derive(Clone, Copy)]
pub(super) enum FieldSyntax {
    Unsigned(u64),
    Signed,
    AnyInteger,
    Boolean,
    Text,
    /// A name with this prefix, or a number up to the limit.
    Dwarf(&'static str, u64),
    /// One of these names, or its index.
    OneOf(&'static [&'static str]),
    /// Names with this prefix and numbers, joined by `|`.
    Flags(&'static str),
    Node(NodeClass),
    NonNull(NodeClass),
    /// A signed number, or metadata.
    Bound(NodeClass),
    /// Like `Bound`, but neither `null` nor less than -1.
    Count,
    /// An unsigned number, or metadata.
    Size(NodeClass),
}

/// The nodes that a field may refer to. Any other node is invalid debug info.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NodeClass {
    Any,
    Scope,
    LocalScope,
    Type,
    /// An element of a type list, where `null` represents `void`.
    TypeOrNull,
    /// Any debug info that has a DWARF tag.
    TaggedNode,
    /// A constant, or a node of one of these kinds.
    ConstantOr(&'static [&'static str]),
    /// A node of one of these kinds; the empty one is a tuple.
    Kinds(&'static [&'static str]),
    ListOf(&'static NodeClass),
}

const TYPES: &[&str] = &[
    "DIDerivedType",
    "DICompositeType",
    "DIBasicType",
    "DISubroutineType",
    "DIStringType",
    "DIFixedPointType",
    "DISubrangeType",
];
const LOCAL_SCOPES: &[&str] = &["DISubprogram", "DILexicalBlock", "DILexicalBlockFile"];
const NON_LOCAL_SCOPES: &[&str] = &["DINamespace", "DIFile", "DICompileUnit", "DIModule", "DICommonBlock"];

impl NodeClass {
    pub(super) fn contains_kind(self, kind: &str) -> bool {
        match self {
            C::Any => true,
            C::Scope => [TYPES, LOCAL_SCOPES, NON_LOCAL_SCOPES].iter().any(|kinds| kinds.contains(&kind)),
            C::LocalScope => LOCAL_SCOPES.contains(&kind),
            C::Type => TYPES.contains(&kind),
            C::TypeOrNull => TYPES.contains(&kind) || kind == NULL_KIND,
            C::TaggedNode => {
                kind.contains("DI")
                    && ![
                        "DILocation",
                        "DIExpression",
                        "DIGlobalVariableExpression",
                        "DIMacro",
                        "DIMacroFile",
                        "DIAssignID",
                    ]
                    .contains(&kind)
            }
            C::ConstantOr(kinds) => kind == CONSTANT_KIND || kinds.contains(&kind),
            C::Kinds(kinds) => kinds.contains(&kind),
            C::ListOf(_) => kind.is_empty(),
        }
    }

    pub(super) fn describe(self) -> String {
        match self {
            C::Any => "a node".to_owned(),
            C::Scope => "a scope".to_owned(),
            C::LocalScope => "a subprogram or a lexical block".to_owned(),
            C::Type => "a type".to_owned(),
            C::TypeOrNull => "a type or `null`".to_owned(),
            C::TaggedNode => "a node with a DWARF tag".to_owned(),
            C::ConstantOr([]) => "a constant".to_owned(),
            C::ConstantOr(kinds) => format!("a constant or {}", C::Kinds(kinds).describe()),
            C::Kinds(kinds) => format!("a `{}`", kinds.join("` or `")),
            C::ListOf(_) => "a tuple".to_owned(),
        }
    }
}

const U16: FieldSyntax = Unsigned(u16::MAX as u64);
const U32: FieldSyntax = Unsigned(u32::MAX as u64);
const U64: FieldSyntax = Unsigned(u64::MAX);
const TAG: FieldSyntax = Dwarf("DW_TAG_", 0xFFFF);
const LANGUAGE: FieldSyntax = Dwarf("DW_LANG_", 0xFFFF);
const ENCODING: FieldSyntax = Dwarf("DW_ATE_", 0xFF);
const MACRO_TYPE: FieldSyntax = Dwarf("DW_MACINFO_", 0xFF);
const FLAGS: FieldSyntax = Flags("DIFlag");
const ANY: FieldSyntax = Node(C::Any);
const FILE: FieldSyntax = Node(C::Kinds(&["DIFile"]));
const SCOPE: FieldSyntax = Node(C::Scope);
const LOCAL: FieldSyntax = NonNull(C::LocalScope);
const TYPE: FieldSyntax = Node(C::Type);
const LIST: FieldSyntax = Node(C::ListOf(&C::Any));
pub(super) const DYNAMIC: NodeClass = C::ConstantOr(&["DIExpression", "DILocalVariable", "DIGlobalVariable"]);
const BOUND: FieldSyntax = Bound(DYNAMIC);
const MEMBER_BOUND: FieldSyntax =
    Bound(C::ConstantOr(&["DIExpression", "DILocalVariable", "DIGlobalVariable", "DIDerivedType"]));
const FIXED_SIZE: FieldSyntax = Size(C::ConstantOr(&[]));
const MACROS: FieldSyntax = Node(C::ListOf(&C::Kinds(&["DIMacro", "DIMacroFile"])));
const TEMPLATE: FieldSyntax = Node(C::ListOf(&C::Kinds(&["DITemplateTypeParameter", "DITemplateValueParameter"])));

macro_rules! optional_feature {
    () => {
        None
    };
    ($feature:ident) => {
        Some(&Feature::$feature)
    };
}

/// `name(!)` is required, and `@FEATURE` restricts a node or a field to some versions. Fields are in the order in which
/// LLVM prints them, which makes the search for each short.
macro_rules! schemas {
    ($($kind:ident $(@$node_feature:ident)? [$($tag:ident)*] {
        $($name:ident $(($required:tt))? $(@$feature:ident)?: $syntax:expr,)*
    })*) => {
        pub(super) const SCHEMAS: &[NodeSchema] = &[$(NodeSchema {
            kind: stringify!($kind),
            feature: optional_feature!($($node_feature)?),
            tags: &[$(stringify!($tag)),*],
            fields: &[$(FieldSchema {
                name: stringify!($name),
                is_required: !stringify!($($required)?).is_empty(),
                feature: optional_feature!($($feature)?),
                syntax: $syntax,
            },)*],
        },)*];
    };
}

schemas! {
    DILocation [] {
        line: U32, column: U16, scope(!): LOCAL, inlinedAt: Node(C::Kinds(&["DILocation"])), isImplicitCode: Boolean,
        atomGroup @DI_KEY_INSTRUCTIONS: U64, atomRank @DI_KEY_INSTRUCTIONS: Unsigned(0xFF),
    }
    DILocalVariable [] {
        name: Text, arg: U16, scope(!): LOCAL, file: FILE, line: U32, type: TYPE, flags: FLAGS, align: U32,
        annotations: ANY,
    }
    DIDerivedType [
        member pointer_type typedef const_type reference_type rvalue_reference_type inheritance variable
        ptr_to_member_type immutable_type volatile_type restrict_type atomic_type LLVM_ptrauth_type friend set_type
        template_alias
    ] {
        tag(!): TAG, name: Text, scope: SCOPE, file: FILE, line: U32, baseType(!): TYPE, size: Size(DYNAMIC),
        align: U32, offset: Size(C::Any), flags: FLAGS, extraData: ANY, dwarfAddressSpace: U32, annotations: ANY,
        ptrAuthKey @DI_POINTER_AUTHENTICATION: Unsigned(7),
        ptrAuthIsAddressDiscriminated @DI_POINTER_AUTHENTICATION: Boolean,
        ptrAuthExtraDiscriminator @DI_POINTER_AUTHENTICATION: U16,
        ptrAuthIsaPointer @DI_POINTER_AUTHENTICATION: Boolean,
        ptrAuthAuthenticatesNullValues @DI_POINTER_AUTHENTICATION: Boolean,
    }
    DISubprogram [] {
        name: Text, linkageName: Text, scope: SCOPE, file: FILE, line: U32, type: Node(C::Kinds(&["DISubroutineType"])),
        scopeLine: U32, containingType: TYPE, virtualIndex: U32, thisAdjustment: Signed, flags: FLAGS,
        spFlags: Flags("DISPFlag"), unit: Node(C::Kinds(&["DICompileUnit"])), templateParams: TEMPLATE,
        declaration: Node(C::Kinds(&["DISubprogram"])), retainedNodes: LIST, thrownTypes: Node(C::ListOf(&C::Type)),
        annotations: ANY, targetFuncName @DI_TARGET_FUNCTION_NAME: Text, keyInstructions @DI_KEY_INSTRUCTIONS: Boolean,
        isLocal: Boolean, isDefinition: Boolean, isOptimized: Boolean, virtuality: Dwarf("DW_VIRTUALITY_", 2),
    }
    DILexicalBlock [] { scope(!): LOCAL, file: ANY, line: U32, column: U16, }
    DISubroutineType [] { flags: FLAGS, cc: Dwarf("DW_CC_", 0xFF), types(!): Node(C::ListOf(&C::TypeOrNull)), }
    DITemplateTypeParameter [] { name: Text, type(!): TYPE, defaulted: Boolean, }
    DICompositeType [
        structure_type class_type array_type union_type enumeration_type variant_part variant namelist
    ] {
        tag(!): TAG, name: Text, scope: SCOPE, file: FILE, line: U32, baseType: TYPE, size: Size(DYNAMIC), align: U32,
        offset: Size(C::Any), num_extra_inhabitants @DI_EXTRA_INHABITANTS: U32, flags: FLAGS, elements: LIST,
        runtimeLang: LANGUAGE, vtableHolder: TYPE, templateParams: TEMPLATE, identifier: Text,
        discriminator: Node(C::Kinds(&["DIDerivedType"])), dataLocation: ANY, associated: ANY, allocated: ANY,
        rank: Bound(C::Any), annotations: ANY, specification @DI_TYPE_SPECIFICATION: ANY,
        enumKind @DI_ENUM_KIND: Dwarf("DW_APPLE_ENUM_KIND_", 1), bitStride @DI_BIT_STRIDE: ANY,
    }
    DIAssignID @DI_ASSIGN_ID [] {}
    DIImportedEntity [imported_declaration imported_module] {
        tag(!): TAG, name: Text, scope(!): SCOPE, entity: Node(C::TaggedNode), file: ANY, line: U32, elements: ANY,
    }
    DIEnumerator [] { name(!): Text, value(!): AnyInteger, isUnsigned: Boolean, }
    DITemplateValueParameter [template_value_parameter GNU_template_template_param GNU_template_parameter_pack] {
        tag: TAG, name: Text, type: TYPE, defaulted: Boolean, value(!): ANY,
    }
    DINamespace [] { name: Text, scope(!): SCOPE, exportSymbols: Boolean, }
    DILexicalBlockFile [] { scope(!): LOCAL, file: ANY, discriminator(!): U32, }
    DIGlobalVariableExpression [] {
        var(!): Node(C::Kinds(&["DIGlobalVariable"])), expr(!): Node(C::Kinds(&["DIExpression"])),
    }
    DIGlobalVariable [] {
        name: Text, linkageName: Text, scope: SCOPE, file: FILE, line: U32, type: TYPE, isLocal: Boolean,
        isDefinition: Boolean, declaration: Node(C::Kinds(&["DIDerivedType"])), templateParams: ANY, align: U32,
        annotations: ANY,
    }
    DIFile [] {
        filename(!): Text, directory(!): Text, checksumkind: OneOf(&["CSK_MD5", "CSK_SHA1", "CSK_SHA256"]),
        checksum: Text, source: Text,
    }
    DIBasicType [base_type unspecified_type string_type] {
        tag: TAG, name: Text, scope @DI_BASIC_TYPE_LOCATION: SCOPE, file @DI_BASIC_TYPE_LOCATION: FILE,
        line @DI_BASIC_TYPE_LOCATION: U32, size: FIXED_SIZE, align: U32, dataSize @DI_DATA_SIZE: U32,
        encoding: ENCODING, num_extra_inhabitants @DI_EXTRA_INHABITANTS: U32, flags: FLAGS,
    }
    DISubrange [] { count: Count, lowerBound: BOUND, upperBound: BOUND, stride: BOUND, }
    DILabel [] {
        scope(!): LOCAL, name(!): Text, file(!): FILE, line(!): U32, column @DI_LABEL_DETAILS: U16,
        isArtificial @DI_LABEL_DETAILS: Boolean, coroSuspendIdx @DI_LABEL_DETAILS: U64,
    }
    DICompileUnit [] {
        language: LANGUAGE, sourceLanguageName @DI_SOURCE_LANGUAGE_NAME: Dwarf("DW_LNAME_", 0xFFFF),
        sourceLanguageVersion @DI_SOURCE_LANGUAGE_NAME: U32, file(!): NonNull(C::Kinds(&["DIFile"])), producer: Text,
        isOptimized: Boolean, flags: Text, runtimeVersion: U32, splitDebugFilename: Text,
        emissionKind: OneOf(&["NoDebug", "FullDebug", "LineTablesOnly", "DebugDirectivesOnly"]),
        enums: Node(C::ListOf(&C::Kinds(&["DICompositeType"]))), retainedTypes: Node(C::ListOf(&C::Scope)),
        globals: Node(C::ListOf(&C::Kinds(&["DIGlobalVariableExpression"]))),
        imports: Node(C::ListOf(&C::Kinds(&["DIImportedEntity"]))), macros: MACROS, dwoId: U64,
        splitDebugInlining: Boolean, debugInfoForProfiling: Boolean,
        nameTableKind: OneOf(&["Default", "GNU", "None", "Apple"]), rangesBaseAddress: Boolean, sysroot: Text,
        sdk: Text, dialect @DI_LANGUAGE_DIALECT: Dwarf("DW_LLVM_LANG_DIALECT_", 2),
    }
    DIMacro [] { type(!): MACRO_TYPE, line: U32, name(!): Text, value: Text, }
    DIMacroFile [] { type: MACRO_TYPE, line: U32, file(!): FILE, nodes: MACROS, }
    DIModule [] {
        scope(!): ANY, name(!): Text, configMacros: Text, includePath: Text, apinotes: Text, file: ANY, line: U32,
        isDecl: Boolean,
    }
    DICommonBlock [] {
        scope(!): SCOPE, declaration: Node(C::Kinds(&["DIGlobalVariable"])), name: Text, file: ANY, line: U32,
    }
    DIObjCProperty [] { name: Text, file: FILE, line: U32, setter: Text, getter: Text, attributes: U32, type: TYPE, }
    DIGenericSubrange [] { count: BOUND, lowerBound: BOUND, upperBound: BOUND, stride: BOUND, }
    DISubrangeType @DI_SUBRANGE_TYPE [] {
        name: Text, scope: ANY, file: ANY, line: U32, size: FIXED_SIZE, align: U32, flags: FLAGS, baseType: TYPE,
        lowerBound: MEMBER_BOUND, upperBound: MEMBER_BOUND, stride: BOUND, bias: BOUND,
    }
    DIStringType [string_type] {
        tag: TAG, name: Text, stringLength: ANY, stringLengthExpression: ANY, stringLocationExpression: ANY,
        size: Size(C::Any), align: U32, encoding: ENCODING,
    }
    DIFixedPointType @DI_FIXED_POINT_TYPE [base_type] {
        tag: TAG, name: Text, scope @DI_BASIC_TYPE_LOCATION: SCOPE, file @DI_BASIC_TYPE_LOCATION: FILE,
        line @DI_BASIC_TYPE_LOCATION: U32, size: FIXED_SIZE, align: U32, encoding: ENCODING, flags: FLAGS,
        kind: OneOf(&["Binary", "Decimal", "Rational"]), factor: Signed, numerator: AnyInteger, denominator: AnyInteger,
    }
    GenericDINode [] { tag(!): TAG, header: Text, operands: ANY, }
}

/// The schema of every specialized node kind that has named fields, the most frequent first.
pub fn get_node_schemas() -> &'static [NodeSchema] {
    SCHEMAS
}
