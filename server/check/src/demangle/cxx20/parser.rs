//! A recursive-descent parser for the mangling grammar of the Itanium C++ ABI.

use super::node::{MAX_RECURSION_DEPTH, Node, NodeId};

/// The code, spelling and operand count of each operator. The count is 0 where an expression has its own syntax.
#[rustfmt::skip]
const OPERATORS: &[(&str, &str, usize)] = &[
    ("nw", " new", 0), ("na", " new[]", 0), ("dl", " delete", 1), ("da", " delete[]", 1), ("aw", " co_await", 1),
    ("ps", "+", 1), ("ng", "-", 1), ("ad", "&", 1), ("de", "*", 1), ("co", "~", 1), ("nt", "!", 1), ("pp", "++", 1),
    ("mm", "--", 1), ("pl", "+", 2), ("mi", "-", 2), ("ml", "*", 2), ("dv", "/", 2), ("rm", "%", 2), ("an", "&", 2),
    ("or", "|", 2), ("eo", "^", 2), ("aS", "=", 2), ("pL", "+=", 2), ("mI", "-=", 2), ("mL", "*=", 2), ("dV", "/=", 2),
    ("rM", "%=", 2), ("aN", "&=", 2), ("oR", "|=", 2), ("eO", "^=", 2), ("ls", "<<", 2), ("rs", ">>", 2),
    ("lS", "<<=", 2), ("rS", ">>=", 2), ("eq", "==", 2), ("ne", "!=", 2), ("lt", "<", 2), ("gt", ">", 2),
    ("le", "<=", 2), ("ge", ">=", 2), ("ss", "<=>", 2), ("aa", "&&", 2), ("oo", "||", 2), ("cm", ",", 2),
    ("pm", "->*", 2), ("pt", "->", 2), ("dt", ".", 2), ("ds", ".*", 2), ("ix", "[]", 2), ("cl", "()", 0), ("qu", "?", 3),
];

#[rustfmt::skip]
const BUILTIN_TYPES: &[(&str, &str)] = &[
    ("v", "void"), ("w", "wchar_t"), ("b", "bool"), ("c", "char"), ("a", "signed char"), ("h", "unsigned char"),
    ("s", "short"), ("t", "unsigned short"), ("i", "int"), ("j", "unsigned int"), ("l", "long"), ("m", "unsigned long"),
    ("x", "long long"), ("y", "unsigned long long"), ("n", "__int128"), ("o", "unsigned __int128"), ("f", "float"),
    ("d", "double"), ("e", "long double"), ("g", "__float128"), ("z", "..."), ("Da", "auto"), ("Dc", "decltype(auto)"),
    ("Dn", "std::nullptr_t"), ("Di", "char32_t"), ("Ds", "char16_t"), ("Du", "char8_t"), ("Dh", "half"),
    ("DF16_", "_Float16"),
];

#[rustfmt::skip]
const STANDARD_SUBSTITUTIONS: &[(&str, &str)] = &[
    ("Sa", "allocator"), ("Sb", "basic_string"), ("Ss", "string"), ("Si", "istream"), ("So", "ostream"),
    ("Sd", "iostream"),
];

/// Builds a [`Node::Sequence`] of string literals and nodes.
macro_rules! sequence {
    ($parser:ident; $($part:expr),*) => {{
        let parts = vec![$(IntoNode::into_node($part, $parser)),*];
        $parser.add_node(Node::Sequence(parts))
    }};
}

trait IntoNode<'a> {
    fn into_node(self, parser: &mut Parser<'a>) -> NodeId;
}

impl<'a> IntoNode<'a> for &'a str {
    fn into_node(self, parser: &mut Parser<'a>) -> NodeId {
        parser.add_node(Node::Text(self))
    }
}

impl<'a> IntoNode<'a> for NodeId {
    fn into_node(self, _: &mut Parser<'a>) -> NodeId {
        self
    }
}

/// Returns the nodes and the root for `encoding`, the part of a symbol after `_Z`.
pub(super) fn parse_symbol(encoding: &str) -> Option<(Vec<Node<'_>>, NodeId)> {
    let mut parser = Parser { input: encoding, nodes: Vec::new(), substitutions: Vec::new(), depth: 0 };
    let root = parser.parse_encoding(true)?;
    parser.input.is_empty().then_some((parser.nodes, root))
}

/// What a function's name implies about its signature.
#[derive(Default)]
struct NameInfo<'a> {
    template_arguments: Vec<NodeId>,
    ends_with_template_arguments: bool,
    /// A constructor, destructor or conversion operator.
    omits_return_type: bool,
    qualifiers: Vec<&'a str>,
}

struct Parser<'a> {
    input: &'a str,
    nodes: Vec<Node<'a>>,
    substitutions: Vec<NodeId>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn add_node(&mut self, node: Node<'a>) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn add_substitution(&mut self, id: NodeId) -> NodeId {
        self.substitutions.push(id);
        id
    }

    fn consume_prefix(&mut self, prefix: &str) -> bool {
        self.input.strip_prefix(prefix).map(|rest| self.input = rest).is_some()
    }

    fn consume_any(&mut self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.consume_prefix(prefix))
    }

    fn consume_code(&mut self, table: &[(&str, &'static str)]) -> Option<&'static str> {
        table.iter().find(|(code, _)| self.consume_prefix(code)).map(|(_, text)| *text)
    }

    fn consume_while(&mut self, predicate: fn(&u8) -> bool) -> &'a str {
        let (prefix, rest) = self.input.split_at(self.input.bytes().take_while(predicate).count());
        self.input = rest;
        prefix
    }

    fn expect_prefix(&mut self, prefix: &str) -> Option<()> {
        self.consume_prefix(prefix).then_some(())
    }

    fn is_at_digit(&self) -> bool {
        self.input.starts_with(|character: char| character.is_ascii_digit())
    }

    fn parse_nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = (self.depth < MAX_RECURSION_DEPTH).then(|| parse(self))?;
        self.depth -= 1;
        result
    }

    fn parse_until<T>(&mut self, terminator: &str, parse: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut elements = Vec::new();
        while !self.consume_prefix(terminator) {
            elements.push(parse(self)?);
        }
        Some(elements)
    }

    /// Parses `_` as 0, and `N_` as N + 1.
    fn parse_index(&mut self, radix: u32) -> Option<usize> {
        let digits = self.consume_while(u8::is_ascii_alphanumeric);
        self.expect_prefix("_")?;
        if digits.is_empty() { Some(0) } else { usize::from_str_radix(digits, radix).ok()?.checked_add(1) }
    }

    fn parse_source_name(&mut self) -> Option<&'a str> {
        let length = self.consume_while(u8::is_ascii_digit).parse().ok()?;
        let (name, rest) = self.input.split_at_checked(length)?;
        self.input = rest;
        Some(if name.starts_with("_GLOBAL__N") { "(anonymous namespace)" } else { name })
    }

    fn parse_qualifiers(&mut self) -> Vec<&'a str> {
        let table = [("r", " restrict"), ("V", " volatile"), ("K", " const")];
        std::iter::from_fn(|| self.consume_code(&table)).collect()
    }

    fn append_qualifiers(&mut self, id: NodeId, qualifiers: &[&'a str]) -> NodeId {
        let parts = qualifiers.iter().map(|text| self.add_node(Node::Text(text)));
        let parts = std::iter::once(id).chain(parts).collect();
        self.add_node(Node::Sequence(parts))
    }

    fn parse_encoding(&mut self, prints_return_type: bool) -> Option<NodeId> {
        if self.consume_prefix("GI") {
            let module = self.parse_module_name(None)??;
            return Some(sequence!(self; "initializer for module ", module));
        }
        if let Some(description) = self.consume_code(&[("Th", "non-virtual thunk to "), ("Tv", "virtual thunk to ")]) {
            while self.is_at_digit() || self.consume_prefix("n") {
                self.parse_index(10)?;
            }
            return Some(sequence!(self; description, self.parse_nested(|parser| parser.parse_encoding(true))?));
        }
        let special_names = [
            ("TV", "vtable for "),
            ("TI", "typeinfo for "),
            ("TS", "typeinfo name for "),
            ("GV", "guard variable for "),
        ];
        if let Some(description) = self.consume_code(&special_names) {
            return Some(sequence!(self; description, self.parse_type()?));
        }
        let mut info = NameInfo::default();
        let name = self.parse_name(&mut info)?;
        if self.input.is_empty() || self.input.starts_with('E') {
            return Some(name);
        }
        let has_return_type = info.ends_with_template_arguments && !info.omits_return_type;
        let return_type = if has_return_type { Some(self.parse_type()?) } else { None };
        let parameters = self.parse_parameters()?;
        self.skip_requires_clause()?;
        let parameters = self.append_qualifiers(parameters, &info.qualifiers);
        let parameters = self.add_node(Node::TemplateScope(parameters, info.template_arguments.clone()));
        let Some(return_type) = return_type.filter(|_| prints_return_type) else {
            return Some(sequence!(self; name, parameters));
        };
        let return_type = self.add_node(Node::TemplateScope(return_type, info.template_arguments));
        Some(sequence!(self; return_type, " ", name, parameters))
    }

    fn parse_parameters(&mut self) -> Option<NodeId> {
        let mut types = Vec::new();
        self.consume_prefix("v");
        while !self.input.is_empty() && !["E", "Q", "RE", "OE"].iter().any(|end| self.input.starts_with(end)) {
            types.push(self.parse_type()?);
        }
        Some(sequence!(self; "(", self.add_node(Node::List(types)), ")"))
    }

    fn parse_name(&mut self, info: &mut NameInfo<'a>) -> Option<NodeId> {
        self.parse_nested(|parser| {
            if parser.consume_prefix("Z") {
                return parser.parse_local_name(info);
            }
            let is_nested = parser.consume_prefix("N");
            if is_nested {
                parser.consume_prefix("H");
                info.qualifiers = parser.parse_qualifiers();
                info.qualifiers.extend(parser.consume_code(&[("R", " &"), ("O", " &&")]));
            }
            parser.parse_name_components(is_nested, info)
        })
    }

    fn parse_local_name(&mut self, info: &mut NameInfo<'a>) -> Option<NodeId> {
        let function = self.parse_encoding(false)?;
        self.expect_prefix("E")?;
        if self.consume_prefix("d") {
            self.parse_index(10)?;
        }
        let entity = self.parse_name(info)?;
        // The discriminator.
        if self.consume_prefix("__") {
            self.parse_index(10)?;
        } else if let [b'_', b'0'..=b'9', ..] = self.input.as_bytes() {
            self.input = &self.input[2..];
        }
        Some(sequence!(self; function, "::", entity))
    }

    /// Each proper prefix of a name is a substitution candidate, unless it is itself a substitution.
    fn parse_name_components(&mut self, is_nested: bool, info: &mut NameInfo<'a>) -> Option<NodeId> {
        let mut scope = self.consume_prefix("St").then(|| self.add_node(Node::Text("std")));
        loop {
            let substitution = if self.input.starts_with('S') { Some(self.parse_substitution()?) } else { None };
            let module = substitution.filter(|&id| matches!(self.nodes[id], Node::Module(_)));
            info.ends_with_template_arguments = substitution.is_none() && self.input.starts_with('I');
            let name = if let Some(substitution) = substitution.filter(|_| module.is_none()) {
                substitution
            } else if info.ends_with_template_arguments {
                info.template_arguments = self.parse_template_arguments()?;
                self.append_template_arguments(scope?, info.template_arguments.clone())
            } else if self.input.starts_with('T') {
                self.parse_template_parameter()?
            } else if self.consume_any(&["Dt", "DT"]) {
                self.parse_decltype()?
            } else {
                let name = self.parse_unqualified_name(scope, module, info)?;
                scope.map_or(name, |scope| sequence!(self; scope, "::", name))
            };
            if if is_nested { self.consume_prefix("E") } else { !self.input.starts_with('I') } {
                return Some(name);
            }
            scope = Some(if substitution == Some(name) { name } else { self.add_substitution(name) });
            self.consume_prefix("M");
        }
    }

    fn parse_module_name(&mut self, mut module: Option<NodeId>) -> Option<Option<NodeId>> {
        while self.consume_prefix("W") {
            let separator = if self.consume_prefix("P") { ":" } else { "." };
            let name = self.parse_source_name()?.into_node(self);
            let name = module.map_or(name, |parent| sequence!(self; parent, separator, name));
            let id = self.add_node(Node::Module(name));
            module = Some(self.add_substitution(id));
        }
        Some(module)
    }

    /// The identifier of the class `scope`, which is also the name of its constructors.
    fn find_class_identifier(&self, scope: NodeId) -> NodeId {
        let get_child = |&id: &NodeId| match &self.nodes[id] {
            Node::Sequence(parts) if matches!(self.nodes[*parts.get(1)?], Node::Text("::")) => parts.last().copied(),
            Node::Sequence(parts) => parts.first().copied(),
            _ => None,
        };
        std::iter::successors(Some(scope), get_child).take(MAX_RECURSION_DEPTH).last().unwrap_or(scope)
    }

    fn parse_unqualified_name(
        &mut self,
        scope: Option<NodeId>,
        module: Option<NodeId>,
        info: &mut NameInfo,
    ) -> Option<NodeId> {
        let module = self.parse_module_name(module)?;
        // A constrained friend, and internal linkage.
        self.consume_prefix("F");
        self.consume_prefix("L");
        info.omits_return_type = self.input.starts_with(['C', 'D']) || self.input.starts_with("cv");
        let mut name = if self.is_at_digit() {
            self.parse_source_name()?.into_node(self)
        } else if self.consume_prefix("Ut") {
            self.parse_index(10)?;
            "{unnamed type}".into_node(self)
        } else if self.consume_prefix("Ul") {
            while self.skip_template_parameter_declaration()? {}
            self.skip_requires_clause()?;
            let parameters = self.parse_parameters()?;
            self.skip_requires_clause()?;
            self.expect_prefix("E")?;
            self.parse_index(10)?;
            sequence!(self; "{lambda", self.add_node(Node::TemplateScope(parameters, Vec::new())), "}")
        } else if self.consume_any(&["CI1", "CI2"]) {
            self.parse_name(&mut NameInfo::default())?;
            self.find_class_identifier(scope?)
        } else if self.consume_any(&["C1", "C2", "C3", "C4", "C5"]) {
            self.find_class_identifier(scope?)
        } else if self.consume_any(&["D0", "D1", "D2", "D4", "D5"]) {
            sequence!(self; "~", self.find_class_identifier(scope?))
        } else {
            self.parse_operator_name()?
        };
        if let Some(module) = module {
            name = sequence!(self; name, "@", module);
        }
        while self.consume_prefix("B") {
            name = sequence!(self; name, "[abi:", self.parse_source_name()?, "]");
        }
        Some(name)
    }

    fn parse_operator(&mut self) -> Option<(&'static str, usize)> {
        OPERATORS.iter().find(|(code, ..)| self.consume_prefix(code)).map(|&(_, text, arity)| (text, arity))
    }

    fn parse_operator_name(&mut self) -> Option<NodeId> {
        Some(if self.consume_prefix("cv") {
            sequence!(self; "operator ", self.parse_type()?)
        } else if self.consume_prefix("li") {
            sequence!(self; "operator\"\" ", self.parse_source_name()?)
        } else {
            sequence!(self; "operator", self.parse_operator()?.0)
        })
    }

    fn parse_substitution(&mut self) -> Option<NodeId> {
        if let Some(name) = self.consume_code(STANDARD_SUBSTITUTIONS) {
            return Some(sequence!(self; "std", "::", name));
        }
        self.expect_prefix("S")?;
        let index = self.parse_index(36)?;
        self.substitutions.get(index).copied()
    }

    fn parse_template_parameter(&mut self) -> Option<NodeId> {
        self.expect_prefix("T")?;
        // The level, which only constraints and lambdas have.
        if self.consume_prefix("L") {
            self.parse_index(10)?;
        }
        let index = self.parse_index(10)?;
        Some(self.add_node(Node::TemplateParameter(index)))
    }

    /// Returns whether there was a declaration.
    fn skip_template_parameter_declaration(&mut self) -> Option<bool> {
        while self.consume_prefix("Tp") {}
        if self.consume_prefix("Tk") {
            self.parse_name(&mut NameInfo::default())?;
        } else if self.consume_prefix("Tn") {
            self.parse_type()?;
        } else if self.consume_prefix("Tt") {
            while self.parse_nested(Self::skip_template_parameter_declaration)? {}
            self.skip_requires_clause()?;
            self.expect_prefix("E")?;
        } else {
            return Some(self.consume_prefix("Ty"));
        }
        Some(true)
    }

    fn skip_requires_clause(&mut self) -> Option<()> {
        if self.consume_prefix("Q") { self.skip_expression() } else { Some(()) }
    }

    fn parse_template_arguments(&mut self) -> Option<Vec<NodeId>> {
        self.expect_prefix("I")?;
        let mut arguments = Vec::new();
        while !self.consume_prefix("E") {
            arguments.push(self.parse_template_argument()?);
            self.skip_requires_clause()?;
        }
        Some(arguments)
    }

    fn append_template_arguments(&mut self, template: NodeId, arguments: Vec<NodeId>) -> NodeId {
        sequence!(self; template, "<", self.add_node(Node::List(arguments)), ">")
    }

    fn parse_template_argument(&mut self) -> Option<NodeId> {
        self.skip_template_parameter_declaration()?;
        if self.consume_prefix("X") {
            let value = if self.input.starts_with('T') {
                self.parse_template_parameter()?
            } else {
                self.skip_expression()?;
                "…".into_node(self)
            };
            self.expect_prefix("E").and(Some(value))
        } else if self.consume_prefix("J") {
            let elements = self.parse_nested(|parser| parser.parse_until("E", Self::parse_template_argument))?;
            Some(self.add_node(Node::Pack(elements)))
        } else if self.consume_prefix("L") {
            self.parse_literal()
        } else {
            self.parse_type()
        }
    }

    fn parse_literal(&mut self) -> Option<NodeId> {
        let literal = if self.consume_any(&["_Z", "Z"]) {
            self.parse_nested(|parser| parser.parse_encoding(false))?
        } else if let Some(text) =
            self.consume_code(&[("b0", "false"), ("b1", "true"), ("Dn0", "nullptr"), ("Dn", "nullptr")])
        {
            text.into_node(self)
        } else {
            let is_builtin = self.input.starts_with(|character: char| character.is_ascii_lowercase());
            let ty = self.parse_type()?;
            let sign = if self.consume_prefix("n") { "-" } else { "" };
            let digits = self.consume_while(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
            if is_builtin { sequence!(self; sign, digits) } else { sequence!(self; "(", ty, ")", sign, digits) }
        };
        self.expect_prefix("E").and(Some(literal))
    }

    fn parse_decltype(&mut self) -> Option<NodeId> {
        self.skip_expression()?;
        self.expect_prefix("E")?;
        Some("decltype(…)".into_node(self))
    }

    fn parse_type(&mut self) -> Option<NodeId> {
        if let Some(name) = self.consume_code(BUILTIN_TYPES) {
            return Some(name.into_node(self));
        }
        // A substitution alone is not a new candidate.
        let input = self.input;
        if input.starts_with('S') && !input.starts_with("St") {
            let id = self.parse_substitution()?;
            if !self.input.starts_with('I') && !matches!(self.nodes[id], Node::Module(_)) {
                return Some(id);
            }
            self.input = input;
        }
        let id = self.parse_nested(Self::parse_compound_type)?;
        Some(self.add_substitution(id))
    }

    fn parse_compound_type(&mut self) -> Option<NodeId> {
        let mut qualifiers = self.parse_qualifiers();
        let is_noexcept = self.consume_prefix("Do");
        if self.consume_prefix("DO") {
            self.parse_decltype()?;
        }
        let node = if self.consume_prefix("F") {
            self.consume_prefix("Y");
            let (prefix, parameters) = (self.parse_type()?, self.parse_parameters()?);
            qualifiers.extend(self.consume_code(&[("R", " &"), ("O", " &&")]));
            qualifiers.extend(is_noexcept.then_some(" noexcept"));
            self.expect_prefix("E")?;
            Node::Declarator { prefix, suffix: self.append_qualifiers(parameters, &qualifiers) }
        } else if !qualifiers.is_empty() {
            let ty = self.parse_type()?;
            return Some(self.append_qualifiers(ty, &qualifiers));
        } else if self.consume_prefix("P") {
            Node::Pointer { pointee: self.parse_type()?, operator: "*".into_node(self) }
        } else if self.consume_prefix("M") {
            let operator = sequence!(self; " ", self.parse_type()?, "::*");
            Node::Pointer { pointee: self.parse_type()?, operator }
        } else if let Some(operator) = self.consume_code(&[("R", "&"), ("O", "&&")]) {
            Node::Reference { referent: self.parse_type()?, is_rvalue: operator == "&&" }
        } else if self.consume_any(&["A", "Dv"]) {
            let mut length = self.consume_while(u8::is_ascii_digit);
            if !self.input.starts_with('_') {
                length = self.skip_expression().and(Some("…"))?;
            }
            self.expect_prefix("_")?;
            Node::Declarator { prefix: self.parse_type()?, suffix: sequence!(self; "[", length, "]") }
        } else if self.consume_prefix("Dp") {
            Node::PackExpansion(self.parse_type()?)
        } else if self.consume_any(&["Dk", "DK"]) {
            return Some(sequence!(self; self.parse_name(&mut NameInfo::default())?, " auto"));
        } else if self.consume_prefix("u") {
            let name = self.parse_source_name()?.into_node(self);
            let arguments =
                if self.input.starts_with('I') { self.parse_template_arguments()? } else { return Some(name) };
            return Some(self.append_template_arguments(name, arguments));
        } else {
            self.consume_any(&["Ts", "Tu", "Te"]);
            return self.parse_name(&mut NameInfo::default());
        };
        Some(self.add_node(node))
    }

    fn skip_expression(&mut self) -> Option<()> {
        self.parse_nested(Self::skip_expression_operands)
    }

    fn skip_expression_operands(&mut self) -> Option<()> {
        self.consume_prefix("gs");
        let is_outer_parameter = matches!(self.input.as_bytes(), [b'f', b'L', b'0'..=b'9', ..]);
        let operand_count = if self.consume_prefix("L") {
            self.parse_literal().and(Some(0))?
        } else if self.input.starts_with('T') {
            self.parse_template_parameter()?;
            self.skip_template_arguments().and(Some(0))?
        } else if self.consume_any(&["fpT", "tr"]) {
            0
        } else if is_outer_parameter || self.input.starts_with("fp") {
            self.consume_while(u8::is_ascii_alphanumeric);
            self.expect_prefix("_").and(Some(0))?
        } else if self.consume_any(&["fl", "fr"]) {
            self.parse_operator().and(Some(1))?
        } else if self.consume_any(&["fL", "fR"]) {
            self.parse_operator().and(Some(2))?
        } else if self.consume_any(&["cl", "il"]) {
            self.parse_until("E", Self::skip_expression).and(Some(0))?
        } else if self.consume_prefix("tl") {
            self.parse_type()?;
            self.parse_until("E", Self::skip_expression).and(Some(0))?
        } else if self.consume_prefix("cv") {
            self.parse_type()?;
            if self.consume_prefix("_") { self.parse_until("E", Self::skip_expression).and(Some(0))? } else { 1 }
        } else if self.consume_any(&["nw", "na"]) {
            self.parse_until("_", Self::skip_expression)?;
            self.parse_type()?;
            self.consume_prefix("pi");
            self.parse_until("E", Self::skip_expression).and(Some(0))?
        } else if self.consume_any(&["dc", "sc", "cc", "rc"]) {
            self.parse_type().and(Some(1))?
        } else if self.consume_any(&["st", "at", "ti"]) {
            self.parse_type().and(Some(0))?
        } else if self.consume_any(&["sz", "az", "te", "nx", "sp", "tw", "sZ", "pp_", "mm_"]) {
            1
        } else if self.consume_prefix("di") {
            self.parse_source_name().and(Some(1))?
        } else if self.consume_prefix("sP") || (self.consume_prefix("u") && self.parse_source_name().is_some()) {
            self.parse_until("E", Self::parse_template_argument).and(Some(0))?
        } else if self.consume_prefix("rq")
            || (self.consume_prefix("rQ") && self.parse_until("_", Self::parse_type).is_some())
        {
            self.parse_until("E", Self::skip_requirement).and(Some(0))?
        } else if let Some((_, arity)) = self.parse_operator() {
            arity
        } else {
            self.skip_unresolved_name().and(Some(0))?
        };
        (0..operand_count).try_for_each(|_| self.skip_expression())
    }

    fn skip_requirement(&mut self) -> Option<()> {
        if self.consume_prefix("T") {
            return self.parse_type().map(drop);
        }
        self.consume_any(&["X", "Q"]).then_some(())?;
        self.skip_expression()?;
        self.consume_prefix("N");
        if self.consume_prefix("R") {
            self.parse_name(&mut NameInfo::default())?;
        }
        Some(())
    }

    fn skip_template_arguments(&mut self) -> Option<()> {
        if self.input.starts_with('I') { self.parse_template_arguments().map(drop) } else { Some(()) }
    }

    fn skip_simple_id(&mut self) -> Option<()> {
        self.parse_source_name()?;
        self.skip_template_arguments()
    }

    fn skip_unresolved_type(&mut self) -> Option<()> {
        if self.input.starts_with('T') {
            let parameter = self.parse_template_parameter()?;
            self.add_substitution(parameter);
        } else if self.input.starts_with('S') {
            self.parse_substitution()?;
        } else {
            self.parse_type()?;
        }
        self.skip_template_arguments()
    }

    fn skip_unresolved_name(&mut self) -> Option<()> {
        if self.consume_prefix("sr") {
            let has_qualifier_levels = self.is_at_digit() || self.consume_prefix("N");
            if !self.is_at_digit() {
                self.skip_unresolved_type()?;
            }
            if has_qualifier_levels {
                self.parse_until("E", Self::skip_simple_id)?;
            }
        }
        if self.consume_prefix("dn") && !self.is_at_digit() {
            self.skip_unresolved_type()
        } else if self.is_at_digit() {
            self.skip_simple_id()
        } else {
            self.consume_prefix("on");
            self.parse_operator_name()?;
            self.skip_template_arguments()
        }
    }
}
