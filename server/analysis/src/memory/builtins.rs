//! Recognizes the allocation functions of the C and C++ standard libraries.

use irlens_ir::{AttributeValue, Attributes, Keyword};

use super::CallSite;

/// Each allocation function, with the indices of the arguments whose product is the allocated size.
const ALLOCATORS: &[(&str, &[usize])] =
    &[("malloc", &[0]), ("calloc", &[0, 1]), ("aligned_alloc", &[1]), ("valloc", &[0]), ("memalign", &[1])];

/// The mangled names of `operator new` and `operator new[]`, up to and including the size parameter.
const OPERATOR_NEW_PREFIXES: &[&str] =
    &["_Znwm", "_Znam", "_Znwj", "_Znaj", "\"??2@YAPAXI", "\"??_U@YAPAXI", "\"??2@YAPEAX_K", "\"??_U@YAPEAX_K"];

/// The rest of the mangled name for each standard overload. Any other overload is user-defined and may have any effect.
const STANDARD_OVERLOAD_SUFFIXES: &[&str] = &[
    "",
    "RKSt9nothrow_t",
    "St11align_val_t",
    "St11align_val_tRKSt9nothrow_t",
    "@Z\"",
    "ABUnothrow_t@std@@@Z\"",
    "AEBUnothrow_t@std@@@Z\"",
];

impl<'a> CallSite<'a> {
    /// The callee's name, if the call may be assumed to have the semantics of the library function of that name.
    pub fn library_function_name(self) -> Option<&'a str> {
        let callee = self.call.callee.as_ref().filter(|callee| !callee.is_definition)?;
        let is_disabled_by = |attributes: &Attributes| {
            attributes.strings().any(|attribute| {
                *attribute.key == *b"no-builtins"
                    || attribute.key.strip_prefix(b"no-builtin-") == Some(callee.name.as_bytes())
            })
        };
        let is_builtin = (self.call.attributes.function.has_attribute(Keyword::Builtin)
            || !self.has_function_attribute(Keyword::Nobuiltin))
            && !is_disabled_by(&self.function.signature().attributes.function)
            && !is_disabled_by(&self.call.attributes.function)
            && callee.signature()?.ty == self.call.ty;
        is_builtin.then_some(&callee.name)
    }

    /// Whether the call only allocates memory, so that it can be erased if its result is unused.
    pub(super) fn is_allocation(self) -> bool {
        let kind = self.attribute_lists().find_map(|list| list.function.get_attribute(Keyword::Allockind));
        match kind.map(|attribute| &attribute.value) {
            Some(AttributeValue::Text(kinds)) => kinds.split(|&byte| byte == b',').any(|kind| kind == b"alloc"),
            _ => self.known_size_arguments().is_some(),
        }
    }

    /// Whether the callee is `free` or a global `operator delete`, which deallocates the first argument.
    pub fn is_deallocation(self) -> bool {
        self.call.callee.as_ref().is_some_and(|callee| callee.name == "free" || callee.name.starts_with("_ZdlPv"))
    }

    /// The size of the memory that an allocator returns, if it is constant.
    pub(super) fn allocated_size(self) -> Option<u64> {
        let get_factor =
            |index: usize| u64::try_from(self.function.get_constant(self.get_argument(index))?.as_unsigned()?).ok();
        let alloc_size = self.attribute_lists().find_map(|list| list.function.get_attribute(Keyword::Allocsize));
        match alloc_size.map(|attribute| &attribute.value) {
            Some(&AttributeValue::Pair(size, count)) => {
                get_factor(size as usize)?.checked_mul(count.map_or(Some(1), |count| get_factor(count as usize))?)
            }
            _ => self.known_size_arguments()?.iter().try_fold(1, |size, &index| get_factor(index)?.checked_mul(size)),
        }
    }

    fn known_size_arguments(self) -> Option<&'static [usize]> {
        let name = self.library_function_name().filter(|_| self.has_return_attribute(Keyword::Noalias))?;
        let arguments = self.arguments();
        let overload = OPERATOR_NEW_PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix));
        if overload.is_some_and(|overload| STANDARD_OVERLOAD_SUFFIXES.contains(&overload)) {
            return arguments.first()?.ty.is_integer().then_some(&[0]);
        }
        let &(_, size_indices) = ALLOCATORS.iter().find(|allocator| allocator.0 == name)?;
        // The last parameter of each allocator is a factor of the size.
        let has_prototype =
            size_indices.last()? + 1 == arguments.len() && arguments.iter().all(|argument| argument.ty.is_integer());
        has_prototype.then_some(size_indices)
    }
}
