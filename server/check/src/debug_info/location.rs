//! Source locations and inlined-at chains from debug info.

use irlens_ir::{Metadata, MetadataNode, ModuleContext};

/// Limits the traversal of `scope` and `inlinedAt` chains, because the metadata may be cyclic.
const MAX_CHAIN_LENGTH: usize = 200;

/// Debug info does not mark system headers, so they are recognized by the directories that toolchains install to.
const SYSTEM_PATH_PREFIXES: [&str; 5] =
    ["/usr/lib/", "/usr/lib64/", "/usr/local/include/", "/opt/homebrew/", "/rustc/"];
const SYSTEM_PATH_INFIXES: [&str; 9] = [
    "/usr/include/",
    "/include/c++/",
    "/lib/clang/",
    "/lib/gcc/",
    ".sdk/",
    "/Windows Kits/",
    "/VC/Tools/MSVC/",
    "/lib/rustlib/",
    "/.cargo/registry/",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    /// The directory of the `DIFile`, against which a relative `file` is resolved.
    pub directory: String,
    pub file: String,
    /// One-based, or 0 if unknown.
    pub line: u32,
    pub column: u32,
    pub function: Option<String>,
}

impl SourceLocation {
    /// Formats the location as `list.cpp:12`.
    pub fn format_file_and_line(&self) -> String {
        format!("{}:{}", self.file.rsplit(['/', '\\']).next().unwrap_or_default(), self.line)
    }

    /// `file`, resolved against `directory`. The IR may come from another platform.
    pub fn to_path(&self) -> String {
        let is_absolute = self.file.starts_with(['/', '\\']) || self.file.get(1..2) == Some(":");
        if is_absolute || self.directory.is_empty() {
            return self.file.clone();
        }
        format!("{}/{}", self.directory.trim_end_matches('/'), self.file.trim_start_matches("./"))
    }

    pub(super) fn is_in_system_header(&self) -> bool {
        let path = self.to_path().replace('\\', "/");
        SYSTEM_PATH_PREFIXES.iter().any(|prefix| path.starts_with(prefix))
            || SYSTEM_PATH_INFIXES.iter().any(|infix| path.contains(infix))
    }
}

fn get_node_field(context: &dyn ModuleContext, node: &MetadataNode, field: &str) -> Option<MetadataNode> {
    Some(context.resolve_metadata_node(node.get_field(field)?)?.into_owned())
}

fn get_string_field(node: &MetadataNode, field: &str) -> Option<String> {
    Some(String::from_utf8_lossy(node.get_field(field)?.as_bytes()?).into_owned())
}

/// Returns the source location of the node `number`: a `DILocation`, or any other node with a `line` field.
pub fn find_source_location(context: &dyn ModuleContext, number: u32) -> Option<SourceLocation> {
    let node = context.parse_metadata_node(number)?;
    get_node_location(context, &get_node_field(context, &node, "var").unwrap_or(node))
}

fn get_node_location(context: &dyn ModuleContext, node: &MetadataNode) -> Option<SourceLocation> {
    let get_integer_field =
        |field| node.get_field(field).and_then(Metadata::as_integer).and_then(|value| u32::try_from(value).ok());
    let line = get_integer_field("line").or((node.kind == "DILocation").then_some(0))?;
    let iter_scopes = || {
        std::iter::successors(Some(node.clone()), |inner| get_node_field(context, inner, "scope"))
            .take(MAX_CHAIN_LENGTH)
    };
    let file = iter_scopes().find_map(|scope_node| get_node_field(context, &scope_node, "file"))?;
    Some(SourceLocation {
        directory: get_string_field(&file, "directory").unwrap_or_default(),
        file: get_string_field(&file, "filename")?,
        line,
        column: get_integer_field("column").unwrap_or(0),
        function: iter_scopes()
            .find(|scope_node| scope_node.kind == "DISubprogram")
            .and_then(|scope_node| get_string_field(&scope_node, "name")),
    })
}

/// Returns the source location of the node `number`, followed by those of its `inlinedAt` chain.
pub fn collect_inlined_at_chain(context: &dyn ModuleContext, number: u32) -> Vec<SourceLocation> {
    context.parse_metadata_node(number).map(|node| collect_node_locations(context, node)).unwrap_or_default()
}

pub(super) fn collect_node_locations(context: &dyn ModuleContext, node: MetadataNode) -> Vec<SourceLocation> {
    let node = get_node_field(context, &node, "var").unwrap_or(node);
    let chain = std::iter::successors(Some(node), |location| get_node_field(context, location, "inlinedAt"));
    chain.take(MAX_CHAIN_LENGTH).map_while(|location| get_node_location(context, &location)).collect()
}
