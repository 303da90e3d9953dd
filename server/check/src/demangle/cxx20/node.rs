//! The tree of a demangled name, and its printer.

use std::fmt::Write;

pub(super) const MAX_RECURSION_DEPTH: usize = 128;
/// Substitutions make the tree exponential in the length of the name.
const MAX_VISITED_NODES: usize = 100_000;

pub(super) type NodeId = usize;

pub(super) enum Node<'a> {
    Text(&'a str),
    Sequence(Vec<NodeId>),
    /// Separated by commas.
    List(Vec<NodeId>),
    Pack(Vec<NodeId>),
    PackExpansion(NodeId),
    /// Resolved when it is printed, since a substitution can use it in another function's signature.
    TemplateParameter(usize),
    /// A node in which template parameters denote these arguments. In a lambda's signature there are none.
    TemplateScope(NodeId, Vec<NodeId>),
    Reference {
        referent: NodeId,
        is_rvalue: bool,
    },
    Pointer {
        pointee: NodeId,
        operator: NodeId,
    },
    /// A function or array type, where a pointer's operator goes between the two parts.
    Declarator {
        prefix: NodeId,
        suffix: NodeId,
    },
    Module(NodeId),
}

pub(super) fn print_tree(nodes: &[Node], root: NodeId, output: &mut dyn Write) -> Option<()> {
    Printer { nodes, output, visited_count: 0, depth: 0 }.print_node(root, Scope::default())
}

#[derive(Clone, Copy, Default)]
struct Scope<'a> {
    arguments: &'a [NodeId],
    /// The scope in which `arguments` are written.
    parent: Option<&'a Scope<'a>>,
    pack_index: Option<usize>,
}

struct Printer<'a> {
    nodes: &'a [Node<'a>],
    output: &'a mut dyn Write,
    visited_count: usize,
    depth: usize,
}

impl<'a> Printer<'a> {
    fn write_text(&mut self, text: &str) -> Option<()> {
        self.output.write_str(text).ok()
    }

    fn resolve_parameter<'s>(&self, mut id: NodeId, mut scope: Scope<'s>) -> (NodeId, Scope<'s>) {
        while let Node::TemplateParameter(index) = self.nodes[id]
            && let (Some(&argument), Some(parent)) = (scope.arguments.get(index), scope.parent)
        {
            id = match (&self.nodes[argument], scope.pack_index) {
                (Node::Pack(elements), Some(index)) => elements.get(index).copied().unwrap_or(argument),
                _ => argument,
            };
            scope = *parent;
        }
        (id, scope)
    }

    /// The length of the first parameter pack in `pattern`.
    fn find_pack_length(&mut self, pattern: NodeId, scope: Scope) -> Option<usize> {
        let mut worklist = vec![pattern];
        while let Some(id) = worklist.pop().filter(|_| self.visited_count < MAX_VISITED_NODES) {
            self.visited_count += 1;
            match &self.nodes[id] {
                Node::TemplateParameter(index) => {
                    if let Node::Pack(elements) = &self.nodes[*scope.arguments.get(*index)?] {
                        return Some(elements.len());
                    }
                }
                Node::Sequence(children) | Node::List(children) | Node::Pack(children) => worklist.extend(children),
                Node::Reference { referent: child, .. } | Node::Pointer { pointee: child, .. } => worklist.push(*child),
                Node::Declarator { prefix, suffix } => worklist.extend([prefix, suffix]),
                _ => {}
            }
        }
        None
    }

    /// Prints `elements` with their packs flattened, so that an empty pack adds no comma.
    fn print_list(&mut self, elements: &[NodeId], scope: Scope, is_first: &mut bool) -> Option<()> {
        for &element in elements {
            self.visited_count += 1;
            let pack_indices = match &self.nodes[element] {
                Node::Pack(elements) => {
                    self.print_list(elements, scope, is_first)?;
                    continue;
                }
                Node::PackExpansion(pattern) => self.find_pack_length(*pattern, scope).map(|length| (*pattern, length)),
                _ => None,
            };
            let (element, length) = pack_indices.unwrap_or((element, 1));
            for index in 0..length {
                self.write_text(if std::mem::take(is_first) { "" } else { ", " })?;
                self.print_node(
                    element,
                    Scope { pack_index: pack_indices.and(Some(index)).or(scope.pack_index), ..scope },
                )?;
            }
        }
        Some(())
    }

    fn print_indirection(
        &mut self,
        pointee: NodeId,
        scope: Scope,
        print_operator: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        let (pointee, scope) = self.resolve_parameter(pointee, scope);
        let Node::Declarator { prefix, suffix } = self.nodes[pointee] else {
            self.print_node(pointee, scope)?;
            return print_operator(self);
        };
        self.print_node(prefix, scope)?;
        self.write_text(" (")?;
        print_operator(self)?;
        self.write_text(")")?;
        self.print_node(suffix, scope)
    }

    fn print_node(&mut self, id: NodeId, scope: Scope) -> Option<()> {
        (self.visited_count, self.depth) = (self.visited_count + 1, self.depth + 1);
        (self.visited_count < MAX_VISITED_NODES && self.depth < MAX_RECURSION_DEPTH).then_some(())?;
        let (id, scope) = self.resolve_parameter(id, scope);
        match &self.nodes[id] {
            Node::Text(text) => self.write_text(text),
            Node::Sequence(children) => children.iter().try_for_each(|&child| self.print_node(child, scope)),
            Node::List(elements) | Node::Pack(elements) => self.print_list(elements, scope, &mut true),
            Node::PackExpansion(pattern) => self.print_node(*pattern, scope).and_then(|()| self.write_text("...")),
            Node::TemplateParameter(_) => self.write_text("auto"),
            Node::TemplateScope(child, arguments) => {
                self.print_node(*child, Scope { arguments, parent: Some(&scope), pack_index: None })
            }
            &Node::Reference { referent, mut is_rvalue } => {
                let (mut referent, scope) = self.resolve_parameter(referent, scope);
                // Reference collapsing.
                if let Node::Reference { referent: inner, is_rvalue: is_inner_rvalue } = self.nodes[referent] {
                    (referent, is_rvalue) = (inner, is_rvalue && is_inner_rvalue);
                }
                self.print_indirection(referent, scope, |printer| {
                    printer.write_text(if is_rvalue { "&&" } else { "&" })
                })
            }
            &Node::Pointer { pointee, operator } => {
                self.print_indirection(pointee, scope, |printer| printer.print_node(operator, scope))
            }
            &Node::Declarator { prefix, suffix } => {
                self.print_node(prefix, scope)?;
                self.write_text(" ")?;
                self.print_node(suffix, scope)
            }
            Node::Module(name) => self.print_node(*name, scope),
        }?;
        self.depth -= 1;
        Some(())
    }
}
