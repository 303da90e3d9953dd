//! Matches a function type against an intrinsic's signature, and derives one from overloaded types.

use irlens_syntax::{escape_name, unescape_name};

use super::Intrinsic;
use super::pattern::Pattern;
use crate::{CommaSeparated, FloatKind, FunctionType, Type};

/// The reason why a function type does not match an intrinsic's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignatureMismatch {
    Result,
    Parameter(usize),
    /// The number of parameters, or the `...`.
    Arity,
}

struct Patterns {
    results: Vec<Pattern>,
    parameters: Vec<Pattern>,
    variadic: bool,
}

impl Intrinsic {
    /// Returns the overloaded types of `ty`, in the order of the name's suffixes.
    pub fn match_type(self, ty: &FunctionType) -> Result<Vec<Type>, SignatureMismatch> {
        let patterns = self.parse_patterns();
        if patterns.parameters.len() != ty.parameters.len() || patterns.variadic != ty.variadic {
            return Err(SignatureMismatch::Arity);
        }
        let results = match (patterns.results.len(), &ty.result) {
            (0, Type::Void) => &[][..],
            (1, single) => std::slice::from_ref(single),
            (2.., Type::Struct(body)) if !body.packed && body.fields.len() == patterns.results.len() => &body.fields,
            _ => return Err(SignatureMismatch::Result),
        };
        let pairs = || patterns.results.iter().zip(results).chain(patterns.parameters.iter().zip(&ty.parameters));
        // A pattern may refer to a later overloaded type, so all of them are collected first.
        let overloaded_types: Vec<Type> =
            pairs().filter(|(pattern, _)| pattern.is_overloaded()).map(|(_, ty)| ty.clone()).collect();
        match pairs().position(|(pattern, ty)| !pattern.matches_type(ty, &overloaded_types)) {
            None => Ok(overloaded_types),
            Some(index) => {
                Err(index.checked_sub(results.len()).map_or(SignatureMismatch::Result, SignatureMismatch::Parameter))
            }
        }
    }

    /// The function type for `overloaded_types`, if they satisfy the constraints.
    pub fn get_function_type(self, overloaded_types: &[Type]) -> Option<FunctionType> {
        let patterns = self.parse_patterns();
        let resolve = |list: &[Pattern]| {
            list.iter().map(|pattern| pattern.resolve_type(overloaded_types)).collect::<Option<Vec<_>>>()
        };
        let mut results = resolve(&patterns.results)?;
        let result = if results.len() > 1 { Type::new_struct(results) } else { results.pop().unwrap_or(Type::Void) };
        let ty = FunctionType { result, parameters: resolve(&patterns.parameters)?, variadic: patterns.variadic };
        (self.match_type(&ty).ok()? == overloaded_types).then_some(ty)
    }

    /// The canonical name for these overloaded types, such as `llvm.memcpy.p0.p0.i64`.
    pub fn get_mangled_name(self, overloaded_types: &[Type]) -> String {
        let name = overloaded_types.iter().fold(self.name().to_owned(), |name, ty| name + "." + &mangle_type(ty));
        escape_name(name.as_bytes()).into_owned()
    }

    /// The `declare` line for `overloaded_types`, if they satisfy the constraints.
    pub fn format_declaration(self, overloaded_types: &[Type]) -> Option<String> {
        let ty = self.get_function_type(overloaded_types)?;
        let parameters = ty.parameters.iter().map(Type::to_string).chain(ty.variadic.then(|| "...".to_owned()));
        let parameters: Vec<_> = parameters.collect();
        Some(format!(
            "declare {} @{}({})",
            ty.result,
            self.get_mangled_name(overloaded_types),
            CommaSeparated(&parameters)
        ))
    }

    /// Formats the signature for display: `T1 (T1, i1) where T1 is an integer or a vector of them`.
    pub fn format_signature(self) -> String {
        let Patterns { results, parameters, variadic } = self.parse_patterns();
        let mut text = match &results[..] {
            [] => "void".to_owned(),
            [single] => single.to_string(),
            fields => format!("{{ {} }}", CommaSeparated(fields)),
        };
        let parameter_texts: Vec<_> =
            parameters.iter().map(Pattern::to_string).chain(variadic.then(|| "...".into())).collect();
        text += &format!(" ({})", CommaSeparated(&parameter_texts));
        let constraints: Vec<_> = results.iter().chain(&parameters).filter_map(Pattern::format_constraint).collect();
        if !constraints.is_empty() {
            text += &format!(" where {}", CommaSeparated(&constraints));
        }
        text
    }

    fn parse_patterns(self) -> Patterns {
        let (results, parameters) = self.signature_text().split_once('|').unwrap_or_default();
        let parse_list = |list: &str| {
            list.split(';').filter(|pattern| !matches!(*pattern, "" | "...")).map(Pattern::parse_pattern).collect()
        };
        Patterns {
            results: parse_list(results),
            parameters: parse_list(parameters),
            variadic: parameters.ends_with("..."),
        }
    }
}

/// The suffix of a typed pointer includes its pointee type, as in LLVM 14.
fn mangle_type(ty: &Type) -> String {
    let mangle_all = |types: &[Type], separator: &str| {
        types.iter().map(|element| separator.to_owned() + &mangle_type(element)).collect::<String>()
    };
    match ty {
        Type::Unknown | Type::Label | Type::Token | Type::Integer(_) | Type::Byte(_) => ty.to_string(),
        Type::Void => "isVoid".to_owned(),
        Type::Metadata => "Metadata".to_owned(),
        Type::X86Amx => "x86amx".to_owned(),
        Type::Float(FloatKind::Bfloat) => "bf16".to_owned(),
        Type::Float(FloatKind::PpcFp128) => "ppcf128".to_owned(),
        Type::Float(kind) => format!("f{}", kind.bits()),
        Type::Named(name) => format!("s_{}s", String::from_utf8_lossy(&unescape_name(name))),
        Type::Pointer(space, _) => format!("p{space}{}", ty.pointee().map(mangle_type).unwrap_or_default()),
        Type::Vector(vector) => {
            format!("{}v{}{}", if vector.scalable { "nx" } else { "" }, vector.length, mangle_type(&vector.element))
        }
        Type::Array(array) => format!("a{}{}", array.length, mangle_type(&array.element)),
        Type::Struct(body) => format!("sl_{}s", mangle_all(&body.fields, "")),
        Type::Function(function) => {
            let rest = if function.variadic { "vararg" } else { "" };
            format!("f_{}{}{rest}f", mangle_type(&function.result), mangle_all(&function.parameters, ""))
        }
        Type::Target(target) => {
            let integers: String = target.integers.iter().map(|integer| format!("_{integer}")).collect();
            format!("t{}{}{integers}t", String::from_utf8_lossy(&target.name), mangle_all(&target.types, "_"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_intrinsic(name: &str) -> Intrinsic {
        Intrinsic::from_name(name).unwrap()
    }

    #[test]
    fn declaration_is_derived_from_overloaded_types() {
        let lanes = |element| Type::new_vector(4, false, element);
        assert_eq!(
            get_intrinsic("llvm.sadd.with.overflow").format_declaration(&[lanes(Type::I8)]).unwrap(),
            "declare { <4 x i8>, <4 x i1> } @llvm.sadd.with.overflow.v4i8(<4 x i8>, <4 x i8>)"
        );
        assert_eq!(
            get_intrinsic("llvm.masked.gather")
                .format_declaration(&[lanes(Type::I8), lanes(Type::new_pointer(3))])
                .unwrap(),
            "declare <4 x i8> @llvm.masked.gather.v4i8.v4p3(<4 x ptr addrspace(3)>, <4 x i1>, <4 x i8>)"
        );
        assert_eq!(get_intrinsic("llvm.ctpop").format_declaration(&[Type::PTR]), None);
        assert_eq!(get_intrinsic("llvm.ctpop").format_declaration(&[]), None);
    }

    #[test]
    fn a_mismatch_names_the_first_wrong_type() {
        let ty = |result, parameters| FunctionType { result, parameters, variadic: false };
        let smax = get_intrinsic("llvm.smax");
        assert_eq!(smax.match_type(&ty(Type::I8, vec![Type::I8, Type::I32])), Err(SignatureMismatch::Parameter(1)));
        assert_eq!(smax.match_type(&ty(Type::PTR, vec![Type::PTR, Type::PTR])), Err(SignatureMismatch::Result));
        assert_eq!(smax.match_type(&ty(Type::I8, vec![Type::I8])), Err(SignatureMismatch::Arity));
        assert_eq!(smax.format_signature(), "T1 (T1, T1) where T1 is an integer or a vector of them");
    }

    #[test]
    fn concrete_types_in_table_round_trip() {
        for intrinsic in Intrinsic::iter_with_prefix("").filter(|intrinsic| !intrinsic.signature_text().contains('$')) {
            let ty = intrinsic.get_function_type(&[]).unwrap();
            let parameter_texts = ty.parameters.iter().map(Type::to_string).collect::<Vec<_>>().join(";");
            assert_eq!(
                intrinsic.signature_text().split_once('|').unwrap().1.trim_end_matches(['.', ';']),
                parameter_texts
            );
        }
    }
}
