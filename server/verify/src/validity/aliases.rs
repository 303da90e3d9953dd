//! Aliases and ifuncs.

use irlens_ir::{Constant, ConstantKind, Feature, Global, GlobalKind, Item, Keyword, ModuleContext, Spanned, Symbol};

use super::CheckResult;
use super::constants::strip_pointer_casts;
use super::features::FeatureChecker;
use super::md_queries::is_module_flag_set;

/// An aliasee that needs more visits is assumed to be valid.
const MAX_ALIASEE_VISIT_COUNT: usize = 64;

pub fn visit_global_alias(alias: &Global, aliasee: &Spanned<Constant>, module: &dyn ModuleContext) -> CheckResult {
    let (span, mut worklist) = (aliasee.span, vec![aliasee.value.clone()]);
    let is_address = matches!(aliasee.value.kind, ConstantKind::Global(_) | ConstantKind::ConstantExpr(_));
    ensure!(
        is_address && aliasee.value.ty.is_pointer(),
        GLOBAL,
        span,
        "an aliasee must be a global value or a constant expression of pointer type"
    );
    let is_direct =
        alias.linkage != Keyword::AvailableExternally || aliasee.value.strip_bitcasts().operands().is_empty();
    ensure!(is_direct, GLOBAL, span, "the aliasee of an `available_externally` alias must be a global value");
    for _ in 0..MAX_ALIASEE_VISIT_COUNT {
        let Some(constant) = worklist.pop() else { break };
        worklist.extend_from_slice(constant.operands());
        let Some(target) = constant.as_global() else { continue };
        let name = &target.name;
        ensure!(*name != alias.name, GLOBAL, span, "aliases cannot form a cycle: `@{name}` is its own aliasee");
        let is_available_externally = target.linkage == Keyword::AvailableExternally;
        if alias.linkage == Keyword::AvailableExternally {
            ensure!(
                is_available_externally,
                GLOBAL,
                span,
                "an `available_externally` alias requires its aliasee `@{name}` to have that linkage"
            );
        } else {
            let is_definition_for_linker = !is_available_externally
                && (target.is_definition || matches!(target.kind, GlobalKind::Alias | GlobalKind::IFunc));
            ensure!(
                is_definition_for_linker,
                GLOBAL,
                span,
                "an alias must point to a definition, but `@{name}` is defined externally"
            );
        }
        if target.kind == GlobalKind::Alias {
            let is_local = target.preemption == Some(Keyword::DsoLocal)
                || target.has_local_linkage()
                || target.visibility.is_some_and(|visibility| visibility != Keyword::Default);
            let is_non_interposable = !matches!(target.linkage, Keyword::Weak | Keyword::Linkonce)
                && (is_local || !is_module_flag_set(module, "SemanticInterposition"));
            ensure!(is_non_interposable, GLOBAL, span, "an alias cannot point to the interposable alias `@{name}`");
            worklist.extend(get_aliasee(target, module));
        }
    }
    Ok(())
}

fn get_aliasee(global: &Global, module: &dyn ModuleContext) -> Option<Constant> {
    match (global.kind == GlobalKind::Alias)
        .then(|| module.parse_definition(&Symbol::Global(global.name.clone())))??
    {
        Item::Global { value, .. } => Some(value?.value),
        _ => None,
    }
}

pub fn visit_global_ifunc(
    resolver: &Spanned<Constant>,
    module: &dyn ModuleContext,
    features: &FeatureChecker,
) -> CheckResult {
    let follow_alias = |constant: &Constant| get_aliasee(strip_pointer_casts(constant).as_global()?, module);
    let chain = std::iter::successors(Some(resolver.value.clone()), follow_alias);
    let Some(last) = chain.take(MAX_ALIASEE_VISIT_COUNT).last() else { return Ok(()) };
    let (span, constant) = (resolver.span, strip_pointer_casts(&last));
    if matches!(constant.kind, ConstantKind::ConstantExpr(_)) {
        return features.require_feature(Feature::COMPUTED_RESOLVER, span);
    }
    ensure!(matches!(constant.kind, ConstantKind::Global(_)), GLOBAL, span, "an ifunc resolver must be a function");
    let Some(global) = constant.as_global().filter(|global| global.kind != GlobalKind::Alias) else { return Ok(()) };
    let Some(signature) = global.signature() else { fail!(GLOBAL, span, "an ifunc resolver must be a function") };
    let is_definition_for_linker = global.is_definition && global.linkage != Keyword::AvailableExternally;
    ensure!(is_definition_for_linker, GLOBAL, span, "an ifunc resolver must be a definition");
    let result = &signature.ty.result;
    ensure!(result.is_pointer(), GLOBAL, span, "an ifunc resolver must return a pointer, found `{result}`");
    Ok(())
}
