//! The string attributes of a function or a call.

use irlens_ir::{
    AttributeValue, Attributes, Feature, Item, Keyword, ModuleContext, Span, StringAttribute, Symbol, format_excerpt,
};
use rustc_hash::FxHashSet;

use super::owner::AttributeOwner;
use super::vector_abi::is_valid_variant;
use crate::validity::CheckResult;
use crate::validity::features::FeatureChecker;

/// Larger attribute groups, which no compiler emits, are filtered once and cached.
const MAX_SCANNED_STRING_COUNT: usize = 64;

/// The mutually exclusive attributes for each part of the AArch64 SME state.
const SME_STATES: [&[&str]; 3] = [
    &["pstate_sm_enabled", "pstate_sm_compatible"],
    &["new_za", "in_za", "out_za", "inout_za", "preserves_za", "za_state_agnostic"],
    &["new_zt0", "in_zt0", "out_zt0", "inout_zt0", "preserves_zt0", "za_state_agnostic"],
];

/// The string attributes of one set that have rules, each with its span in the current item.
struct StringAttributeVerifier<'a, 'o> {
    strings: Vec<(&'a StringAttribute, Span)>,
    owner: &'a AttributeOwner<'o>,
    module: &'a dyn ModuleContext,
    features: &'a FeatureChecker,
}

pub fn verify_string_attrs(
    set: &Attributes,
    owner: &AttributeOwner,
    module: &dyn ModuleContext,
    features: &FeatureChecker,
) -> CheckResult {
    let mut strings: Vec<_> =
        set.inline_strings().iter().filter(is_checked).map(|string| (string, string.span)).collect();
    let mut large_groups = Vec::new();
    for group in set.groups() {
        match group.attributes.as_ref().map_or(&[][..], |members| members.inline_strings()) {
            members if members.len() > MAX_SCANNED_STRING_COUNT => {
                large_groups.push((
                    module.get_or_compute(Symbol::Attributes(group.number), collect_checked_strings),
                    group.span,
                ));
            }
            members => strings.extend(members.iter().filter(is_checked).map(|string| (string, group.span))),
        }
    }
    strings.extend(large_groups.iter().flat_map(|(members, span)| members.iter().map(|string| (string, *span))));
    if strings.is_empty() {
        return Ok(());
    }
    // If a key has several values, the last one applies.
    let mut keys = FxHashSet::default();
    strings.reverse();
    strings.retain(|(string, _)| keys.insert(&string.key));
    let verifier = StringAttributeVerifier { strings, owner, module, features };
    verifier.strings.iter().try_for_each(|&(string, span)| verifier.verify_string_attr(set, string, span))
}

/// Whether `string` may break a rule. It is false for most strings of real modules.
fn is_checked(string: &&StringAttribute) -> bool {
    match &*string.key {
        b"sign-return-address-key" | b"alloc-variant-zeroed" | b"vector-function-abi-variant" | b"modular-format" => {
            true
        }
        key => key.starts_with(b"aarch64_") || find_value_violation(string).is_some(),
    }
}

fn collect_checked_strings(module: &dyn ModuleContext, group: &Symbol) -> Vec<StringAttribute> {
    let Some(Item::Attributes { attributes, .. }) = module.parse_definition(group) else { return Vec::new() };
    attributes.inline_strings().iter().filter(is_checked).cloned().collect()
}

impl StringAttributeVerifier<'_, '_> {
    fn verify_string_attr(&self, set: &Attributes, string: &StringAttribute, span: Span) -> CheckResult {
        let (key, value) = (&*string.key, &*string.value);
        let is_overridden = || {
            set.strings()
                .take(MAX_SCANNED_STRING_COUNT)
                .filter(|other| *other.key == *key)
                .last()
                .is_some_and(|last| find_value_violation(last).is_none())
        };
        match find_value_violation(string).filter(|_| !is_overridden()) {
            Some(ValueViolation::InAllVersions(expected)) => {
                fail!(
                    ATTRIBUTE,
                    span,
                    "invalid value for attribute `\"{}\"`: expected {expected}, found `\"{}\"`",
                    format_excerpt(key),
                    format_excerpt(value)
                )
            }
            Some(ValueViolation::UnlessFeature(feature)) => return self.features.require_feature(feature, span),
            None => {}
        }
        let (is_valid, feature) = match key {
            b"sign-return-address-key" => (set.get_string("sign-return-address").is_some(), Feature::LONE_SIGNING_KEY),
            b"vector-function-abi-variant" => (is_valid_variant(value, self.owner), Feature::INVALID_VECTOR_VARIANT),
            b"modular-format" => return self.verify_modular_format(value, span),
            b"alloc-variant-zeroed" => return self.verify_zeroed_variant(set, value, span),
            b"aarch64_zt0_undef" => (self.owner.convention.is_none(), Feature::ZT0_UNDEF_FUNCTION),
            _ => return self.verify_sme_state(key, span),
        };
        if is_valid { Ok(()) } else { self.features.require_feature(feature, span) }
    }

    /// `TYPE,FORMAT_INDEX,FIRST_ARGUMENT_INDEX,FUNCTION,IMPLEMENTATION[,ASPECT...]`, with indices from 1.
    fn verify_modular_format(&self, value: &[u8], span: Span) -> CheckResult {
        let max_index = (self.owner.fixed_parameter_count + usize::from(self.owner.is_variadic)) as u32;
        let parse_index = |digits| parse_unsigned(digits).filter(|&index| index <= max_index);
        let feature = match value.split(|&byte| byte == b',').collect::<Vec<_>>()[..] {
            [_, format, first_argument, function, name, ..]
                if let Some(first_argument) = parse_index(first_argument) =>
            {
                if first_argument == 0 {
                    self.features.require_feature(Feature::MODULAR_FORMAT_WITHOUT_ARGUMENTS, span)?;
                }
                if parse_index(format) > Some(0) && !function.is_empty() && !name.is_empty() {
                    return Ok(());
                }
                Feature::INCOMPLETE_MODULAR_FORMAT
            }
            _ => Feature::INVALID_MODULAR_FORMAT,
        };
        self.features.require_feature(feature, span)
    }

    fn verify_sme_state(&self, key: &[u8], span: Span) -> CheckResult {
        let is_among = |key: &[u8], names: &[&str]| {
            key.strip_prefix(b"aarch64_").is_some_and(|key| names.iter().any(|name| name.as_bytes() == key))
        };
        for names in SME_STATES.into_iter().filter(|names| is_among(key, names)) {
            if self.strings.iter().any(|(other, _)| *other.key != *key && is_among(&other.key, names)) {
                self.features.require_feature(Feature::CONFLICTING_SME_ATTRIBUTES, span)?;
            }
        }
        Ok(())
    }

    /// The function named `name`, if there is one, must be a drop-in replacement that returns zeroed memory.
    fn verify_zeroed_variant(&self, set: &Attributes, name: &[u8], span: Span) -> CheckResult {
        let variant = self.module.get_global(&irlens_syntax::escape_name(name).into());
        let Some(variant) = variant.as_ref().and_then(|variant| variant.signature()) else { return Ok(()) };
        let (attributes, owner) = (&variant.attributes.function, self.owner);
        if attributes.groups().iter().any(|group| group.attributes.is_none()) {
            return Ok(());
        }
        let is_zeroed = matches!(
            attributes.get_attribute(Keyword::Allockind).map(|attribute| &attribute.value),
            Some(AttributeValue::Text(kinds)) if kinds.split(|&byte| byte == b',').any(|kind| kind == b"zeroed")
        );
        let has_family =
            set.get_string("alloc-family").is_none_or(|family| attributes.get_string("alloc-family") == Some(family));
        let parameters = (0..owner.fixed_parameter_count).filter_map(owner.get_parameter_type);
        let has_type = variant.ty.result == *owner.return_type
            && variant.ty.variadic == owner.is_variadic
            && variant.ty.parameters.iter().eq(parameters);
        if !(is_zeroed && has_family && has_type) {
            self.features.require_feature(Feature::MISMATCHED_ZEROED_VARIANT, span)?;
        }
        if owner.convention.is_some_and(|convention| convention != variant.convention) {
            self.features.require_feature(Feature::ZEROED_VARIANT_CONVENTION, span)?;
        }
        Ok(())
    }
}

fn parse_unsigned(digits: &[u8]) -> Option<u32> {
    str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?.parse().ok()
}

enum ValueViolation {
    /// Every version expects a value of this description.
    InAllVersions(&'static str),
    /// Only the versions that accept the feature take the value.
    UnlessFeature(Feature),
}

/// The rule that the value of `string` breaks.
fn find_value_violation(string: &StringAttribute) -> Option<ValueViolation> {
    use ValueViolation::{InAllVersions, UnlessFeature};
    let value = &*string.value;
    let is_boolean = || matches!(value, b"" | b"true" | b"false");
    let (is_valid, rule) = match &*string.key {
        b"no-infs-fp-math" | b"no-nans-fp-math" => (is_boolean(), UnlessFeature(Feature::NON_BOOLEAN_FP_MATH)),
        key if is_str_bool_attr(key) => (is_boolean(), InAllVersions("`true` or `false`")),
        b"branch-target-enforcement" | b"branch-protection-pauth-lr" | b"guarded-control-stack" => {
            (is_boolean(), UnlessFeature(Feature::NON_BOOLEAN_BRANCH_PROTECTION))
        }
        b"frame-pointer" if value == b"non-leaf-no-reserve" => {
            (false, UnlessFeature(Feature::UNRESERVED_FRAME_POINTER))
        }
        b"frame-pointer" => (
            matches!(value, b"all" | b"non-leaf" | b"none" | b"reserved"),
            InAllVersions("`all`, `non-leaf`, `non-leaf-no-reserve`, `reserved` or `none`"),
        ),
        b"patchable-function-entry" | b"patchable-function-prefix" | b"warn-stack-size" => {
            (parse_unsigned(value).is_some(), InAllVersions("an unsigned integer"))
        }
        b"patchable-function-entry-section" | b"alloc-variant-zeroed" => {
            (!value.is_empty(), UnlessFeature(Feature::EMPTY_NAME_ATTRIBUTE))
        }
        b"sign-return-address" => {
            (matches!(value, b"none" | b"all" | b"non-leaf"), UnlessFeature(Feature::INVALID_SIGNING))
        }
        b"sign-return-address-key" => (matches!(value, b"a_key" | b"b_key"), UnlessFeature(Feature::INVALID_SIGNING)),
        b"denormal-fp-math" | b"denormal-fp-math-f32" => {
            let is_mode =
                |mode: &[u8]| matches!(mode, b"" | b"ieee" | b"preserve-sign" | b"positive-zero" | b"dynamic");
            (value.splitn(2, |&byte| byte == b',').all(is_mode), UnlessFeature(Feature::INVALID_DENORMAL_MODE))
        }
        _ => return None,
    };
    (!is_valid).then_some(rule)
}

/// Each target feature must start with `+` or `-`. The string may be long, so a group is verified once, at its
/// definition.
pub fn verify_target_features(strings: &[StringAttribute], features: &FeatureChecker) -> CheckResult {
    let has_sign = |feature: &[u8]| matches!(feature, [b'+' | b'-', ..]);
    match strings.iter().rfind(|string| *string.key == *b"target-features") {
        Some(string) if !string.value.is_empty() && !string.value.split(|&byte| byte == b',').all(has_sign) => {
            features.require_feature(Feature::UNSIGNED_TARGET_FEATURE, string.span)
        }
        _ => Ok(()),
    }
}

/// Whether `key` is a boolean string attribute (`StrBoolAttr` in LLVM's `Attributes.td`).
pub fn is_str_bool_attr(key: &[u8]) -> bool {
    matches!(
        key,
        b"less-precise-fpmad"
            | b"no-infs-fp-math"
            | b"no-inline-line-tables"
            | b"no-jump-tables"
            | b"no-nans-fp-math"
            | b"no-signed-zeros-fp-math"
            | b"profile-sample-accurate"
            | b"use-sample-profile"
            | b"loader-replaceable"
            | b"marked_for_windows_hot_patching"
            | b"allow_direct_access_in_hot_patch_function"
    )
}
