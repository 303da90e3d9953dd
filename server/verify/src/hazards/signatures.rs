//! The requirements of `coro-split` on the operands of an id and of a suspend, beyond their types.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::{Abi, CoroutineShape};
use irlens_ir::{ConstantKind, FunctionType, Global, InstId, Type};

fn get_global_argument<'a>(analyses: &FunctionAnalyses<'a>, call: InstId, index: usize) -> Option<&'a Global> {
    let pointer = analyses.strip_pointer_casts(analyses.get_call_argument(call, index));
    Some(analyses.function.get_constant(pointer)?.strip_bitcasts().as_global()?)
}

fn get_argument_function_type<'a>(
    analyses: &FunctionAnalyses<'a>,
    call: InstId,
    index: usize,
) -> Option<&'a FunctionType> {
    Some(&get_global_argument(analyses, call, index)?.signature()?.ty)
}

/// The field types of a struct, nothing for `void`, and otherwise `ty` itself.
fn get_element_types(analyses: &FunctionAnalyses, ty: &Type) -> Vec<Type> {
    match analyses.context.get_struct_type(ty) {
        Some(body) => body.fields.clone(),
        None => Vec::from_iter((*ty != Type::Void).then(|| ty.clone())),
    }
}

/// The message of the first requirement that is not met.
fn find_first_violation<const N: usize>(requirements: [(bool, &'static str); N]) -> Option<&'static str> {
    requirements.into_iter().find(|(is_met, _)| !is_met).map(|(_, message)| message)
}

pub(super) fn find_id_error(analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> Option<&'static str> {
    let (function, id) = (analyses.function, coroutine.id);
    // A dump of a single function does not define its globals.
    (!analyses.context.is_partial()).then_some(())?;
    let is_constant = |index| function.get_constant_int(analyses.get_call_argument(id, index)).is_some();
    let storage = (is_constant(0) && is_constant(1), "the size and alignment of the storage must be constants");
    let has_type = |index, is_valid: fn(&Type, &[Type]) -> bool| {
        get_argument_function_type(analyses, id, index).is_some_and(|ty| is_valid(&ty.result, &ty.parameters))
    };
    match coroutine.abi {
        Abi::Switch => {
            let promise = function.get_constant(analyses.get_call_argument(id, 1));
            let is_null = promise.is_some_and(|constant| constant.kind == ConstantKind::Null);
            find_first_violation([(is_null || coroutine.promise.is_some(), "the promise must be an alloca or null")])
        }
        Abi::Retcon => {
            let result = &function.signature().ty.result;
            let is_once = function[id].callee().is_some_and(|callee| callee.name.ends_with(".once"));
            find_first_violation([
                storage,
                (
                    has_type(3, |_, parameters| parameters.first().is_some_and(Type::is_pointer)),
                    "the prototype must be a function whose first parameter is the buffer",
                ),
                (
                    get_element_types(analyses, result).first().is_some_and(Type::is_pointer),
                    "the coroutine's first result must be its continuation",
                ),
                (
                    is_once
                        || get_argument_function_type(analyses, id, 3)
                            .is_some_and(|prototype| prototype.result == *result),
                    "the prototype must have the coroutine's return type",
                ),
                (
                    has_type(4, |result, parameters| result.is_pointer() && matches!(parameters, [Type::Integer(_)])),
                    "the allocator must be a function from a size to a pointer",
                ),
                (
                    has_type(5, |result, parameters| {
                        *result == Type::Void && matches!(parameters, [Type::Pointer(..)])
                    }),
                    "the deallocator must be a function that takes a pointer and returns `void`",
                ),
            ])
        }
        Abi::Async => {
            let context = function.get_constant_int(analyses.get_call_argument(id, 2));
            find_first_violation([
                storage,
                (
                    context.is_some_and(|index| (0..function.args.len() as i128).contains(&index)),
                    "the third argument must be the index of the context parameter",
                ),
                (
                    get_global_argument(analyses, id, 3).is_some_and(|pointer| pointer.signature().is_none()),
                    "the async function pointer must be a global variable",
                ),
            ])
        }
    }
}

pub(super) fn find_suspend_error(
    analyses: &FunctionAnalyses,
    coroutine: &CoroutineShape,
    suspend: InstId,
) -> Option<&'static str> {
    let function = analyses.function;
    (!analyses.context.is_partial()).then_some(())?;
    match coroutine.abi {
        Abi::Switch => {
            let is_constant = function.get_constant_int(analyses.get_call_argument(suspend, 1)).is_some();
            find_first_violation([(is_constant, "the `final` argument of a suspend must be a constant")])
        }
        Abi::Retcon => {
            let yielded = get_element_types(analyses, &function.signature().ty.result);
            let passed = function.get_call_arguments(suspend).iter().map(|argument| &argument.ty);
            // `coro-split` reinserts a `bitcast` that was optimized away.
            let size = |ty| analyses.get_type_layout(ty).map(|layout| layout.bits);
            let received = get_argument_function_type(analyses, coroutine.id, 3)?.parameters.get(1..)?;
            find_first_violation([
                (
                    passed.map(size).eq(yielded.iter().skip(1).map(size)),
                    "this suspend must yield the types that the coroutine returns after its continuation",
                ),
                (
                    received == get_element_types(analyses, &function[suspend].ty),
                    "the result of this suspend must match the prototype's parameters after the buffer",
                ),
            ])
        }
        Abi::Async => {
            let projection = get_argument_function_type(analyses, suspend, 2);
            let is_valid =
                projection.is_some_and(|ty| ty.result.is_pointer() && matches!(ty.parameters[..], [Type::Pointer(..)]));
            find_first_violation([(
                is_valid,
                "the context's projection must be a function from a pointer to a pointer",
            )])
        }
    }
}
