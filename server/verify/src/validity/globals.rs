//! Global values and variables: linkage, visibility, initializers, comdats and numbering.

use irlens_ir::{
    Constant, ConstantKind, Feature, Finding, Global, GlobalKind, Keyword, ModuleContext, Name, Span, Spanned, Type,
};

use super::aliases::{visit_global_alias, visit_global_ifunc};
use super::constants::{
    is_intrinsic_global_variable, is_null_value, strip_pointer_casts, visit_constant_exprs_recursively,
};
use super::features::FeatureChecker;
use super::function_header::visit_function;
use super::metadata::global_attachments::verify_global_attachments;
use super::types::{TypeProperties, TypePropertiesCache};
use super::{CheckResult, record_failure, rules};

/// `value` is the initializer, aliasee or resolver.
pub fn verify_global(
    global: &Global,
    value: Option<&Spanned<Constant>>,
    module: &dyn ModuleContext,
    features: &FeatureChecker,
    findings: &mut Vec<Finding>,
) {
    let types = &mut TypePropertiesCache::new(module, features);
    record_failure(visit_global_value(global, module, features), findings);
    match global.signature() {
        Some(signature) => visit_function(global, signature, types, findings),
        None => record_failure(verify_non_function_global(global, value, types), findings),
    }
    record_failure(verify_global_attachments(global, module, features), findings);
}

fn verify_non_function_global(
    global: &Global,
    value: Option<&Spanned<Constant>>,
    types: &mut TypePropertiesCache,
) -> CheckResult {
    if let Some(value) = value {
        visit_constant_exprs_recursively(&value.value, value.span, types)?;
    }
    match (&global.kind, value.filter(|value| value.value.kind != ConstantKind::Invalid)) {
        (GlobalKind::Variable { .. }, initializer) => visit_global_variable(global, initializer, types),
        (GlobalKind::Alias, Some(aliasee)) => visit_global_alias(global, aliasee, types.module),
        (GlobalKind::IFunc, Some(resolver)) => visit_global_ifunc(resolver, types.module, types.features),
        _ => Ok(()),
    }
}

fn visit_global_value(global: &Global, module: &dyn ModuleContext, features: &FeatureChecker) -> CheckResult {
    use Keyword::{
        Appending, AvailableExternally, Common, Dllexport, Dllimport, DsoLocal, ExternWeak, External, Hidden,
    };
    let (linkage, span) = (global.linkage, global.name_span);
    let (is_valid, description) = match global.kind {
        GlobalKind::Alias => (!matches!(linkage, Appending | Common | ExternWeak), "an alias"),
        GlobalKind::IFunc => (!matches!(linkage, Appending | Common | ExternWeak | AvailableExternally), "an ifunc"),
        _ if !global.is_definition => (matches!(linkage, External | ExternWeak), "a declaration"),
        GlobalKind::Function(_) => (!matches!(linkage, Appending | Common | ExternWeak), "a function definition"),
        _ => (linkage != Appending || matches!(global.value_type, Type::Array(_)), "a variable that is not an array"),
    };
    ensure!(is_valid, GLOBAL, span, "{description} cannot have `{linkage}` linkage");
    let visibility = global.visibility.filter(|&visibility| visibility != Keyword::Default);
    if let Some(keyword) =
        visibility.or(global.dll_storage.filter(|&storage| storage == Dllimport)).filter(|_| global.has_local_linkage())
    {
        fail!(GLOBAL, span, "a symbol with `{linkage}` linkage cannot be `{keyword}`");
    }
    let is_declaration_for_linker = !global.is_definition || linkage == AvailableExternally;
    let is_object = matches!(global.kind, GlobalKind::Function(_) | GlobalKind::Variable { .. });
    if global.dll_storage == Some(Dllimport) {
        ensure!(global.preemption != Some(DsoLocal), GLOBAL, span, "a `dllimport` global cannot be `dso_local`");
        ensure!(visibility.is_none(), GLOBAL, span, "a `dllimport` global must have default visibility");
        ensure!(
            is_declaration_for_linker,
            GLOBAL,
            span,
            "a `dllimport` global must be a declaration or `available_externally`"
        );
    }
    if global.dll_storage == Some(Dllexport) && (visibility == Some(Hidden) || global.has_local_linkage()) {
        features.require_feature(Feature::INVISIBLE_DLLEXPORT, span)?;
    }
    if global.comdat.is_some() && is_object && !module.is_partial() {
        ensure!(
            !is_declaration_for_linker,
            GLOBAL,
            span,
            "a declaration or `available_externally` global cannot be in a comdat"
        );
        ensure!(linkage != Common, GLOBAL, span, "a `common` variable cannot be in a comdat");
    }
    Ok(())
}

fn visit_global_variable(
    global: &Global,
    initializer: Option<&Spanned<Constant>>,
    types: &mut TypePropertiesCache,
) -> CheckResult {
    let (ty, span) = (&global.value_type, global.type_span);
    let properties = types.get_properties(ty);
    let is_data =
        !matches!(ty, Type::Void | Type::Label | Type::Metadata | Type::Token | Type::X86Amx | Type::Function(_));
    let is_excluded = properties.contains(TypeProperties::NOT_IN_GLOBALS);
    let is_valid = is_data && !properties.contains(TypeProperties::SCALABLE) && (!is_excluded || ty.is_aggregate());
    ensure!(is_valid, TYPE, span, "a global variable cannot have the type `{ty}`");
    if is_excluded {
        return types.features.require_feature(Feature::NON_GLOBAL_TYPE_IN_AGGREGATE, span);
    }
    let address_bits = types.module.data_layout().get_index_size_in_bits(global.address_space);
    if address_bits < 64 && types.get_alloc_size(ty).is_some_and(|size| size >> address_bits != 0) {
        types.features.require_feature(Feature::OVERSIZED_GLOBAL, span)?;
    }
    if is_intrinsic_global_variable(global) {
        verify_intrinsic_global_variable(global, initializer, types)?;
    }
    let Some(Spanned { value, span: value_span }) = initializer else { return Ok(()) };
    if properties.contains(TypeProperties::UNSIZED) {
        types.features.require_feature(Feature::UNSIZED_INITIALIZER, span)?;
    }
    if global.linkage == Keyword::Common {
        ensure!(is_null_value(value), GLOBAL, *value_span, "a `common` variable must have a zero initializer");
        ensure!(!global.is_constant(), GLOBAL, global.name_span, "a `common` variable cannot be `constant`");
    }
    Ok(())
}

/// Verifies `@llvm.global_ctors`, `@llvm.global_dtors`, `@llvm.used` or `@llvm.compiler.used`.
fn verify_intrinsic_global_variable(
    global: &Global,
    initializer: Option<&Spanned<Constant>>,
    types: &TypePropertiesCache,
) -> CheckResult {
    let (name, module) = (&global.name, types.module);
    let is_appending = global.linkage == Keyword::Appending || !global.is_definition;
    ensure!(is_appending, GLOBAL, global.name_span, "`@{name}` must be an array with `appending` linkage");
    let Type::Array(array) = &global.value_type else { return Ok(()) };
    if name.ends_with("tors") {
        let pointer_type = Type::new_pointer(module.data_layout().program_address_space);
        let is_entry =
            |fields: &[Type]| matches!(fields, [Type::I32, function, Type::Pointer(..)] if *function == pointer_type);
        let is_valid = module.get_struct_type(&array.element).is_some_and(|entry| is_entry(&entry.fields));
        ensure!(
            is_valid,
            GLOBAL,
            global.type_span,
            "the element type of `@{name}` must be `{{ i32, {pointer_type}, ptr }}`, found `{}`",
            array.element
        );
        let is_signed = |entry: &Constant| {
            entry.operands().get(1).is_some_and(|function| matches!(function.kind, ConstantKind::PtrAuth(_)))
        };
        let signed = initializer.filter(|list| list.value.operands().iter().any(is_signed));
        return signed.map_or(Ok(()), |list| types.features.require_feature(Feature::SIGNED_CONSTRUCTOR, list.span));
    }
    ensure!(
        array.element.is_pointer(),
        GLOBAL,
        global.type_span,
        "the element type of `@{name}` must be a pointer, found `{}`",
        array.element
    );
    let Some(&Spanned { value: ref list, span }) = initializer else { return Ok(()) };
    ensure!(array.length > 0, GLOBAL, span, "`@{name}` cannot be empty; remove it");
    let is_named = |member: &Constant| match &strip_pointer_casts(member).kind {
        ConstantKind::Global(reference) => {
            !irlens_ir::is_numbered(&reference.name)
                && reference.global.as_ref().is_none_or(|global| global.kind != GlobalKind::IFunc)
        }
        kind => *kind == ConstantKind::Invalid,
    };
    let is_valid = list.operands().len() as u64 == array.length && list.operands().iter().all(is_named);
    ensure!(is_valid, GLOBAL, span, "each member of `@{name}` must be a named variable, function or alias");
    Ok(())
}

/// COFF identifies a comdat by a symbol, and a private global has no symbol table entry.
pub fn visit_comdat(name: &Spanned<Name>, module: &dyn ModuleContext) -> CheckResult {
    let triple = &module.target().triple;
    if ["windows", "win32", "mingw", "cygwin", "uefi"].iter().any(|system| triple.contains(system))
        && !["elf", "macho"].iter().any(|format| triple.ends_with(format))
        && !["spirv", "dxil", "wasm"].iter().any(|architecture| triple.starts_with(architecture))
    {
        let is_private = module.get_global(&name.value).is_some_and(|global| global.linkage == Keyword::Private);
        ensure!(
            !is_private,
            GLOBAL,
            name.span,
            "on COFF targets, the comdat global `@{}` cannot have `private` linkage",
            name.value
        );
    }
    Ok(())
}

/// Reports the numbered globals that are out of order. `globals` are in file order, each with a caller-defined key.
pub fn find_misnumbered_globals<'a, K>(globals: impl IntoIterator<Item = (K, &'a Name, Span)>) -> Vec<(K, Finding)> {
    let mut previous = None;
    let misplaced = globals.into_iter().filter_map(|(key, name, span)| {
        let number: u64 = name.parse().ok()?;
        let before = previous.replace(number).filter(|&before| before > number)?;
        let message = format!("`@{number}` comes after `@{before}`, but numbered globals must be in increasing order");
        Some((key, Finding::new(&rules::GLOBAL, span, message)))
    });
    misplaced.collect()
}
