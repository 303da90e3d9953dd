//! The rules of each specialized node kind that its schema cannot express.

use irlens_ir::{Feature, Metadata, MetadataNode, ModuleContext, Span};

use super::dwarf::{
    ALL_CALLS_DESCRIBED, BLOCK_BY_REFERENCE, LVALUE_REFERENCE, PASS_BY_REFERENCE, PASS_BY_VALUE, RVALUE_REFERENCE,
    STATIC_MEMBER, VECTOR, get_flag_bits, get_tag_name, is_one_of,
};
use super::expressions::{get_expression_properties, verify_fragment_expression};
use super::is_invalid_debug_info;
use super::lists::verify_compile_unit_lists;
use super::node_view::NodeView;
use super::schema::{NodeClass, NodeSchema};
use super::scopes::{is_definition, is_subprogram};
use crate::validity::CheckResult;
use crate::validity::md_cache::{resolve_node, summarize_node};
use crate::validity::md_queries::{get_keyword_field, get_node_kind, has_field};

struct DiNodeVerifier<'a> {
    node: &'a MetadataNode,
    /// Empty if the node has no `tag`.
    tag: &'a str,
    span: Span,
    module: &'a dyn ModuleContext,
}

/// Requires that the fields of `node` match `schema`.
pub fn visit_di_node(node: &MetadataNode, schema: &NodeSchema, span: Span, module: &dyn ModuleContext) -> CheckResult {
    let tag = if schema.tags.is_empty() { None } else { node.get_field("tag").map(get_tag_name) };
    let verifier = DiNodeVerifier { node, tag: tag.unwrap_or_default(), span, module };
    verifier.require_valid(tag.is_none_or(|tag| schema.tags.contains(&tag)), "has an invalid `tag`")?;
    verifier.verify_kind_rules(schema.kind)
}

impl<'a> DiNodeVerifier<'a> {
    fn require_valid(&self, is_satisfied: bool, rule: &str) -> CheckResult {
        ensure!(is_satisfied, DEBUG_INFO, self.span, "a `{}` {rule}", self.node.kind);
        Ok(())
    }

    /// Like `require_valid`, for a rule that the versions with `feature` do not have.
    fn require_unless(&self, feature: Feature, is_satisfied: bool, rule: &str) -> CheckResult {
        if is_satisfied || !is_invalid_debug_info(feature, self.module) {
            return Ok(());
        }
        self.require_valid(false, &format!("{rule} in LLVM {}", self.module.version().version))
    }

    fn get_field(&self, name: &str) -> Option<&'a Metadata> {
        self.node.get_field(name).filter(|value| **value != Metadata::Null)
    }

    fn has_field(&self, name: &str) -> bool {
        has_field(self.node, name)
    }

    fn is_nonzero(&self, name: &str) -> bool {
        self.node.get_field(name).and_then(Metadata::as_integer).is_some_and(|number| number != 0)
    }

    fn is_empty_string(&self, name: &str) -> bool {
        self.node.get_field(name).and_then(Metadata::as_bytes) == Some(b"")
    }

    fn is_absent_or(&self, name: &str, class: NodeClass) -> bool {
        self.get_field(name)
            .and_then(|value| get_node_kind(value, self.module))
            .is_none_or(|kind| class.contains_kind(kind))
    }

    fn get_flags(&self) -> u32 {
        self.node.get_field("flags").map_or(0, get_flag_bits)
    }

    fn verify_kind_rules(&self, kind: &str) -> CheckResult {
        let node = self.node;
        match kind {
            "DILocation" | "DILexicalBlockFile" => self.verify_local_scope(),
            "DILexicalBlock" => {
                self.verify_local_scope()?;
                self.require_valid(
                    self.is_nonzero("line") || !self.is_nonzero("column"),
                    "with a `column` requires a `line`",
                )
            }
            "DILocalVariable" => {
                let type_kind = self.get_field("type").and_then(|ty| get_node_kind(ty, self.module));
                self.require_valid(
                    type_kind != Some("DISubroutineType"),
                    "cannot have a `DISubroutineType` as its `type`",
                )
            }
            "DIDerivedType" => self.visit_di_derived_type(),
            "DISubprogram" => self.visit_di_subprogram(),
            "DICompositeType" => self.visit_di_composite_type(),
            "DISubroutineType" => self.verify_reference_flags(self.get_flags()),
            "DIBasicType" => self.verify_type_line(),
            "DIFixedPointType" => self.visit_di_fixed_point_type(),
            "DISubrangeType" => {
                let is_valid = self.is_absent_or("scope", NodeClass::Scope)
                    && self.is_absent_or("file", NodeClass::Kinds(&["DIFile"]));
                let rule = "requires a scope as its `scope` and a `DIFile` as its `file`";
                self.require_unless(Feature::DI_UNCHECKED_TYPE_LOCATION, is_valid, rule)?;
                self.verify_type_line()
            }
            "DISubrange" | "DIGenericSubrange" => {
                let is_complete = kind == "DISubrange" || self.has_field("lowerBound") && self.has_field("stride");
                self.require_valid(
                    !self.has_field("count") || !self.has_field("upperBound"),
                    "cannot have both `count` and `upperBound`",
                )?;
                self.require_valid(is_complete, "requires `lowerBound` and `stride`")
            }
            "DIGlobalVariable" => self.require_valid(
                self.has_field("type") || get_keyword_field(node, "isDefinition") == Some("false"),
                "that is a definition requires a `type`",
            ),
            "DIGlobalVariableExpression" => {
                let Some(variable) = self.get_field("var") else {
                    return self.require_valid(false, "requires a non-null `var`");
                };
                let fragment = self
                    .get_field("expr")
                    .and_then(|expression| get_expression_properties(expression, self.module).fragment);
                fragment
                    .map_or(Ok(()), |fragment| verify_fragment_expression(variable, fragment, self.span, self.module))
            }
            "DIFile" => {
                let digit_count = match get_keyword_field(node, "checksumkind") {
                    Some("CSK_MD5") => 32,
                    Some("CSK_SHA1") => 40,
                    _ => 64,
                };
                let is_checksum =
                    |checksum: &[u8]| checksum.len() == digit_count && checksum.iter().all(u8::is_ascii_hexdigit);
                self.require_valid(
                    node.get_field("checksum").and_then(Metadata::as_bytes).is_none_or(is_checksum),
                    "requires a `checksum` with the number of hexadecimal digits of its `checksumkind`",
                )
            }
            "DICompileUnit" => {
                let is_unnamed = self.get_field("file").and_then(|file| {
                    summarize_node(file, self.module, |file, _| {
                        file.get_field("filename").and_then(Metadata::as_bytes) == Some(b"")
                    })
                });
                self.require_valid(is_unnamed != Some(true), "requires a `file` with a non-empty `filename`")?;
                verify_compile_unit_lists(node, self.module)
            }
            "DIMacro" => {
                let is_macro = is_one_of(node.get_field("type"), &[("DW_MACINFO_define", 1), ("DW_MACINFO_undef", 2)]);
                self.require_valid(is_macro, "requires the `type` `DW_MACINFO_define` or `DW_MACINFO_undef`")?;
                self.require_valid(!self.is_empty_string("name"), "cannot have an empty name")
            }
            "DIMacroFile" => self.require_valid(
                !self.has_field("type") || is_one_of(node.get_field("type"), &[("DW_MACINFO_start_file", 3)]),
                "requires the `type` `DW_MACINFO_start_file`",
            ),
            "DIModule" => self.require_valid(!self.is_empty_string("name"), "cannot have an empty name"),
            "GenericDINode" => {
                self.require_valid(node.get_field("tag").map(get_tag_name) != Some("null"), "cannot have the tag 0")
            }
            _ => Ok(()),
        }
    }

    fn verify_local_scope(&self) -> CheckResult {
        let is_in_declaration =
            self.get_field("scope").is_some_and(|parent_scope| is_subprogram(parent_scope, false, self.module));
        self.require_valid(!is_in_declaration, "cannot have a subprogram declaration as its `scope`")
    }

    fn verify_type_line(&self) -> CheckResult {
        let has_file = self.has_field("file") || !self.is_nonzero("line");
        self.require_unless(Feature::DI_UNCHECKED_TYPE_LOCATION, has_file, "with a `line` requires a `file`")
    }

    fn verify_reference_flags(&self, flags: u32) -> CheckResult {
        let has_both = |pair: u32| flags & pair == pair;
        self.require_valid(
            !has_both(LVALUE_REFERENCE | RVALUE_REFERENCE),
            "cannot be both an lvalue and an rvalue reference",
        )?;
        self.require_valid(
            !has_both(PASS_BY_VALUE | PASS_BY_REFERENCE),
            "cannot be passed both by value and by reference",
        )
    }

    fn visit_di_derived_type(&self) -> CheckResult {
        self.verify_type_line()?;
        self.require_valid(
            matches!(self.tag, "pointer_type" | "reference_type" | "rvalue_reference_type")
                || !self.has_field("dwarfAddressSpace"),
            "can have a `dwarfAddressSpace` only if it is a pointer or a reference",
        )?;
        match self.tag {
            "member" | "inheritance" => self.verify_member_extra_data(),
            "variable" => {
                self.require_valid(
                    self.get_flags() & STATIC_MEMBER != 0,
                    "with `DW_TAG_variable` requires `DIFlagStaticMember`",
                )?;
                self.require_unless(Feature::DI_STATIC_MEMBER_TAG, false, "cannot have `DW_TAG_variable`")?;
                self.verify_member_extra_data()
            }
            "ptr_to_member_type" => self.require_valid(
                self.is_absent_or("extraData", NodeClass::Type),
                "with `DW_TAG_ptr_to_member_type` requires a type as `extraData`",
            ),
            "template_alias" => {
                self.require_unless(Feature::DI_TEMPLATE_ALIAS_TAG, false, "cannot have `DW_TAG_template_alias`")?;
                let is_list = self.is_absent_or("extraData", NodeClass::ListOf(&NodeClass::Any));
                self.require_unless(
                    Feature::DI_ARBITRARY_EXTRA_DATA,
                    is_list,
                    "with `DW_TAG_template_alias` requires a tuple as `extraData`",
                )
            }
            "set_type" => self.require_valid(
                self.get_field("baseType")
                    .and_then(|base| NodeView::new(base, self.module))
                    .is_none_or(is_ordinal_type),
                "with `DW_TAG_set_type` requires an enumeration, subrange, integer or boolean `baseType`",
            ),
            _ => Ok(()),
        }
    }

    fn verify_member_extra_data(&self) -> CheckResult {
        let is_valid = match self.get_field("extraData") {
            None | Some(Metadata::Constant(_) | Metadata::String(_)) => true,
            Some(data) => resolve_node(data, self.module).is_none_or(|data| {
                data.kind == "DIObjCProperty"
                    || data.is_tuple() && matches!(&data.fields[..], [operand] if operand.value.as_constant().is_some())
            }),
        };
        let rule =
            "of a member requires a constant, a string, a `DIObjCProperty` or a one-constant tuple as `extraData`";
        self.require_unless(Feature::DI_ARBITRARY_EXTRA_DATA, is_valid, rule)
    }

    fn visit_di_subprogram(&self) -> CheckResult {
        let (is_definition, flags) = (is_definition(self.node), self.get_flags());
        self.require_valid(self.has_field("file") || !self.is_nonzero("line"), "with a `line` requires a `file`")?;
        self.require_valid(
            self.has_field("unit") == is_definition,
            "must have a `unit` if and only if it is a definition",
        )?;
        if let Some(declaration) = self.get_field("declaration") {
            self.require_valid(
                !is_subprogram(declaration, true, self.module),
                "cannot have a definition as its `declaration`",
            )?;
            self.require_unless(
                Feature::DI_NESTED_DECLARATION,
                is_definition,
                "can have a `declaration` only if it is a definition",
            )?;
        }
        self.require_valid(
            is_definition || flags & ALL_CALLS_DESCRIBED == 0,
            "can have `DIFlagAllCallsDescribed` only if it is a definition",
        )?;
        self.verify_reference_flags(flags)
    }

    fn visit_di_composite_type(&self) -> CheckResult {
        let (is_array, flags) = (self.tag == "array_type", self.get_flags());
        self.verify_type_line()?;
        self.require_unless(Feature::DI_VARIANT_TAG, self.tag != "variant", "cannot have `DW_TAG_variant`")?;
        self.require_valid(
            is_array || !["dataLocation", "associated", "allocated", "rank"].iter().any(|field| self.has_field(field)),
            "can have `dataLocation`, `associated`, `allocated` or `rank` only if it is an array",
        )?;
        self.require_valid(
            self.tag == "variant_part" || !self.has_field("discriminator"),
            "can have a `discriminator` only if it is a variant part",
        )?;
        let has_base_type = !is_array || self.has_field("baseType");
        self.require_unless(
            Feature::DI_ARRAY_WITHOUT_BASE_TYPE,
            has_base_type,
            "that is an array requires a `baseType`",
        )?;
        self.verify_reference_flags(flags)?;
        self.require_valid(flags & BLOCK_BY_REFERENCE == 0, "cannot have `DIFlagReservedBit4`")?;
        let elements = self.get_field("elements");
        let has_null = elements.is_some_and(|list| {
            NodeView::new(list, self.module).is_some_and(|view| view.may_have_null())
                && summarize_node(list, self.module, |list, _| {
                    list.operands().any(|element| *element == Metadata::Null)
                }) == Some(true)
        });
        self.require_unless(Feature::DI_NULL_ELEMENT, !has_null, "cannot have `null` among its `elements`")?;
        let is_one_subrange = |list: &Metadata| {
            resolve_node(list, self.module).is_none_or(|list| {
                list.fields.len() == 1
                    && get_node_kind(&list.fields[0].value, self.module)
                        .is_none_or(|kind| kind.starts_with("DISubrange"))
            })
        };
        self.require_valid(
            flags & VECTOR == 0 || elements.is_some_and(is_one_subrange),
            "with `DIFlagVector` requires exactly one subrange as its `elements`",
        )
    }

    fn visit_di_fixed_point_type(&self) -> CheckResult {
        self.verify_type_line()?;
        let encodings = [("DW_ATE_signed_fixed", 0x0D), ("DW_ATE_unsigned_fixed", 0x0E)];
        self.require_valid(
            is_one_of(self.node.get_field("encoding"), &encodings),
            "requires a fixed-point `encoding`",
        )?;
        if is_one_of(self.node.get_field("kind"), &[("Rational", 2)]) {
            return self.require_valid(!self.is_nonzero("factor"), "that is rational cannot have a `factor`");
        }
        self.require_valid(
            !self.is_nonzero("numerator") && !self.is_nonzero("denominator"),
            "can have a `numerator` or a `denominator` only if it is rational",
        )
    }
}

fn is_ordinal_type(ty: NodeView) -> bool {
    const ENCODINGS: &[(&str, i128)] = &[
        ("DW_ATE_boolean", 2),
        ("DW_ATE_signed", 5),
        ("DW_ATE_signed_char", 6),
        ("DW_ATE_unsigned", 7),
        ("DW_ATE_unsigned_char", 8),
    ];
    match ty.kind {
        "DICompositeType" => ty.get_field("tag").is_none_or(|tag| get_tag_name(&tag) == "enumeration_type"),
        "DIBasicType" => is_one_of(ty.get_field("encoding").as_ref(), ENCODINGS),
        kind => kind == "DISubrangeType",
    }
}
