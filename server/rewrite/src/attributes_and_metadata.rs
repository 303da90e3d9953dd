//! Edits the flags, attributes and metadata of an instruction when it is moved or merged with another.

use bstr::ByteSlice;
use irlens_analysis::Preservation;
use irlens_ir::{
    Attribute, AttributeValue, Attributes, Flags, InstId, Keyword, Metadata, MetadataNode, Span, StringAttribute,
    Symbol, TextEdit, Type,
};
use irlens_syntax::{Lexer, TokenKind};

use crate::{Rewriter, extend_to_separator};

/// A chain of scopes or inlined locations that is longer than this is assumed to be cyclic.
const MAX_SCOPE_DEPTH: usize = 200;

impl Rewriter<'_> {
    /// The source text of an attachment's value, such as `!7`.
    pub fn get_attachment_text(&self, inst: InstId, name: &str) -> Option<Vec<u8>> {
        let text =
            self.get_attachments(inst).iter().rfind(|attachment| attachment.name == name)?.span.get_text(&self.text);
        let value = Lexer::new(text).nth(1)?;
        Some(text[value.span.start as usize..].to_vec())
    }

    /// Adds or replaces an attachment.
    pub fn set_attachment(&mut self, inst: InstId, name: &str, value: impl AsRef<[u8]>) {
        let text = [b"!", name.as_bytes(), b" ", value.as_ref()].concat();
        let edit = match self.get_attachments(inst).iter().rfind(|attachment| attachment.name == name) {
            Some(old) => TextEdit { span: old.span, text },
            None => TextEdit { span: Span::empty_at(self[inst].span.end), text: [b", ", &text[..]].concat() },
        };
        self.edit_text(inst, vec![edit]);
    }

    /// Copies the attachments of `from` whose kind satisfies `should_copy` to `to`.
    pub fn copy_attachments(&mut self, from: InstId, to: InstId, mut should_copy: impl FnMut(&str) -> bool) {
        for name in self.get_attachments(from).iter().map(|attachment| attachment.name.clone()).collect::<Vec<_>>() {
            if let Some(value) = self.get_attachment_text(from, &name).filter(|_| should_copy(&name)) {
                self.set_attachment(to, &name, value);
            }
        }
    }

    /// Copies the attachments that must not be dropped from `from` to its replacement `to`.
    pub fn copy_required_attachments(&mut self, from: InstId, to: InstId) {
        let version = self.context.version();
        self.copy_attachments(from, to, |kind| {
            Preservation::from_metadata_kind(kind, version) == Preservation::Required
        });
    }

    /// Moves one attachment, if `from` has it.
    pub fn move_attachment(&mut self, from: InstId, to: InstId, name: &str) {
        self.copy_attachments(from, to, |kind| kind == name);
        self.drop_attachments(from, |kind| kind == name);
    }

    /// Drops the attachments whose kind satisfies `should_drop`.
    pub fn drop_attachments(&mut self, inst: InstId, should_drop: impl FnMut(&str) -> bool) {
        self.edit_text(inst, self.create_attachment_removals(inst, should_drop));
    }

    pub(crate) fn create_attachment_removals(
        &self,
        inst: InstId,
        mut should_drop: impl FnMut(&str) -> bool,
    ) -> Vec<TextEdit> {
        let dropped = self.get_attachments(inst).iter().filter(|attachment| should_drop(&attachment.name));
        dropped.flat_map(|attachment| self.create_removal_edits(inst, attachment.span)).collect()
    }

    /// The `!prof` weights of a conditional `br`.
    pub fn get_branch_weights(&self, branch: InstId) -> Option<[u32; 2]> {
        let node = self.extended_context().resolve_metadata_node(self.get_metadata(branch, "prof")?)?;
        let weights: Vec<_> = node.operands().filter_map(Metadata::as_integer).map(|weight| weight as u32).collect();
        weights.try_into().ok().filter(|_| node.get_operand(0).and_then(Metadata::as_bytes) == Some(b"branch_weights"))
    }

    pub fn set_branch_weights(&mut self, branch: InstId, weights: [u32; 2]) {
        let [first, second] = weights.map(u32::cast_signed);
        let node = self.add_metadata(format!("!{{!\"branch_weights\", i32 {first}, i32 {second}}}"));
        self.set_attachment(branch, "prof", node);
    }

    /// Drops the return and parameter attributes of a call that satisfy `should_drop`.
    pub fn drop_attributes(&mut self, inst: InstId, mut should_drop: impl FnMut(&Attribute) -> bool) {
        let Some(call) = self[inst].call() else { return };
        let attributes =
            call.attributes.parameters.iter().chain([&call.attributes.result]).flat_map(Attributes::inline_attributes);
        let edits = attributes
            .filter(|attribute| should_drop(attribute))
            .flat_map(|attribute| self.create_removal_edits(inst, attribute.span))
            .collect();
        self.edit_text(inst, edits);
    }

    /// Drops the attributes and metadata that could cause undefined behaviour if `inst` is speculated. Those that only
    /// produce poison are kept.
    pub fn drop_ub_implying_attrs_and_metadata(&mut self, inst: InstId) {
        let version = self.context.version();
        self.drop_attachments(inst, |kind| Preservation::from_metadata_kind(kind, version).is_dropped_by_speculation());
        self.drop_attributes(inst, |attribute| {
            Preservation::from_attribute_kind(attribute.kind).is_dropped_by_speculation()
        });
    }

    /// Drops the metadata that becomes invalid when `inst` moves to another iteration of its loop.
    pub fn drop_per_iteration_metadata(&mut self, inst: InstId) {
        let version = self.context.version();
        self.drop_attachments(inst, |kind| {
            Preservation::from_metadata_kind(kind, version) == Preservation::PerIteration
        });
    }

    /// Intersects the flags, attributes and metadata of `kept` with those of `other`, so that `kept` can replace both.
    /// Whatever must not differ in a merge, such as `byval` or an unknown metadata kind, must already be equal.
    pub fn combine_for_cse(&mut self, kept: InstId, other: InstId) {
        let mut edits = self.intersect_flags(kept, other);
        edits.extend(self.intersect_alignment(kept, other));
        edits.extend(self.intersect_attributes(kept, other));
        let version = self.context.version();
        let get_preservation = |kind: &str| Preservation::from_metadata_kind(kind, version);
        edits.extend(self.create_attachment_removals(kept, |kind| {
            let may_drop =
                get_preservation(kind).may_differ_in_merge() && get_preservation(kind) != Preservation::Union;
            may_drop && kind != "dbg" && self.get_metadata(kept, kind) != self.get_metadata(other, kind)
        }));
        self.edit_text(kept, edits);
        let kinds = self.get_attachments(other).iter().map(|attachment| attachment.name.clone());
        for kind in kinds.filter(|kind| get_preservation(kind) == Preservation::Union).collect::<Vec<_>>() {
            self.merge_attachment_lists(kept, other, &kind);
        }
        if let Some(location) = self.merge_debug_locations(kept, other) {
            self.set_attachment(kept, "dbg", location);
        }
    }

    /// Replaces the `kind` list of `kept` with its union with that of `other`.
    fn merge_attachment_lists(&mut self, kept: InstId, other: InstId, kind: &str) {
        let collect_members = |inst| {
            let Some(list) = self.get_metadata(inst, kind) else { return Some(Vec::new()) };
            self.extended_context()
                .resolve_metadata_node(list)?
                .operands()
                .map(Metadata::as_reference)
                .collect::<Option<Vec<_>>>()
        };
        if self.get_metadata(kept, kind) == self.get_metadata(other, kind) {
            return;
        }
        let (Some(mut members), Some(other_members)) = (collect_members(kept), collect_members(other)) else {
            return self.abort_with_error(format!(
                "the `!{kind}` lists cannot be merged, because an operand is not a numbered metadata node"
            ));
        };
        members.extend(other_members);
        members.sort_unstable();
        members.dedup();
        let references: Vec<_> = members.iter().map(|number| format!("!{number}")).collect();
        let list = self.add_metadata(format!("!{{{}}}", references.join(", ")));
        self.set_attachment(kept, kind, list);
    }

    /// The edits that remove the attribute or attachment at `span`.
    fn create_removal_edits(&self, inst: InstId, span: Span) -> impl Iterator<Item = TextEdit> + use<> {
        extend_to_separator(&self.text, self[inst].span.start, span).map(|span| TextEdit { span, text: Vec::new() })
    }

    /// The tokens of an instruction's body.
    fn iter_tokens(&self, inst: InstId) -> impl Iterator<Item = irlens_syntax::Token> + '_ {
        let body = self.get_body_span(inst);
        let mut lexer = Lexer::new(&self.text[..body.end as usize]);
        lexer.seek_to(body.start as usize);
        lexer
    }

    fn intersect_flags(&self, kept: InstId, other: InstId) -> Vec<TextEdit> {
        let add_implied_flags =
            |flags: Flags| if flags.contains(Flags::INBOUNDS) { flags | Flags::NUSW } else { flags };
        let (kept_flags, other_flags) = (add_implied_flags(self[kept].flags), add_implied_flags(self[other].flags));
        let mut edits = Vec::new();
        let (body, opcode) = (self.get_body_span(kept), self[kept].opcode_span);
        // `tail` is kept only if both calls have it, and `notail` if either has it.
        let gains_notail = other_flags.contains(Flags::NOTAIL) && !kept_flags.contains(Flags::NOTAIL);
        if gains_notail || kept_flags.contains(Flags::TAIL) && !other_flags.contains(Flags::TAIL) {
            let text = if gains_notail { b"notail ".to_vec() } else { Vec::new() };
            edits.push(TextEdit { span: Span { start: body.start, end: opcode.start }, text });
        }
        let allowed = self[kept].opcode.allowed_flags();
        if (kept_flags & allowed).difference(other_flags).is_empty() {
            return edits;
        }
        let get_flag = |kind| if let TokenKind::Keyword(keyword) = kind { Flags::from_keyword(keyword) } else { None };
        let tokens = self.iter_tokens(kept).filter(|token| token.span.start >= opcode.end);
        let end =
            tokens.take_while(|token| get_flag(token.kind).is_some()).last().map_or(opcode.end, |last| last.span.end);
        let mut common = kept_flags & other_flags & allowed;
        common.set(Flags::NUSW, common.contains(Flags::NUSW) && !common.contains(Flags::INBOUNDS));
        // `inbounds` and `nusw` are written before `nuw`, and fast-math flags before `nneg`.
        let leading_flags = common & (Flags::INBOUNDS | Flags::NUSW | Flags::FAST);
        let trailing_flags = common - leading_flags;
        let names = leading_flags.iter_names().chain(trailing_flags.iter_names()).flat_map(|(name, _)| [" ", name]);
        let text = names.collect::<String>().to_ascii_lowercase().into_bytes();
        edits.push(TextEdit { span: Span { start: opcode.end, end }, text });
        edits
    }

    fn intersect_alignment(&self, kept: InstId, other: InstId) -> Option<TextEdit> {
        let get_alignment = |inst: InstId| {
            let accessed = self
                .get_operands(inst)
                .iter()
                .rfind(|operand| Some(operand.span) != self.get_pointer_operand(inst).map(|pointer| pointer.span));
            let ty = accessed.map_or(&self[inst].ty, |operand| &operand.ty);
            self[inst]
                .access()?
                .align
                .or_else(|| Some(self.context.data_layout().get_type_layout(ty, self.context)?.align))
        };
        let min_align = get_alignment(other).filter(|&other_align| Some(other_align) < get_alignment(kept))?;
        let operands_end = self.get_operands(kept).last()?.span.end;
        let mut trailing_tokens = self.iter_tokens(kept).filter(|token| token.span.start >= operands_end);
        if trailing_tokens.any(|token| token.kind == TokenKind::Keyword(Keyword::Align)) {
            return Some(TextEdit { span: trailing_tokens.next()?.span, text: min_align.to_string().into_bytes() });
        }
        let first_attachment =
            self.get_attachments(kept).first().and_then(|first| self.create_removal_edits(kept, first.span).next());
        let end = first_attachment.map_or(self[kept].span.end, |first| first.span.start);
        Some(TextEdit { span: Span::empty_at(end), text: format!(", align {min_align}").into_bytes() })
    }

    fn intersect_attributes(&self, kept: InstId, other: InstId) -> Vec<TextEdit> {
        let (Some(kept_attrs), Some(other_attrs)) = (self[kept].call(), self[other].call()) else { return Vec::new() };
        let (kept_attrs, other_attrs) = (&kept_attrs.attributes, &other_attrs.attributes);
        let parameters =
            kept_attrs.parameters.iter().enumerate().map(|(index, set)| (set, other_attrs.get_param_attrs(index)));
        let mut edits = Vec::new();
        for (kept_attrs, other_attrs) in
            parameters.chain([(&kept_attrs.result, &other_attrs.result), (&kept_attrs.function, &other_attrs.function)])
        {
            let is_shared = |attribute: &Attribute| {
                other_attrs
                    .get_attribute(attribute.kind)
                    .is_some_and(|counterpart| counterpart.value == attribute.value)
                    && [kept, other].iter().all(|&call| self.is_parsed_losslessly(call, attribute))
            };
            let is_shared_string = |attribute: &StringAttribute| {
                other_attrs
                    .strings()
                    .any(|counterpart| counterpart.key == attribute.key && counterpart.value == attribute.value)
            };
            // The span of each inline attribute of a set, and whether the attribute is kept.
            let classify = |set: &Attributes| {
                let strings =
                    set.inline_strings().iter().map(|attribute| (attribute.span, is_shared_string(attribute)));
                set.inline_attributes()
                    .iter()
                    .map(|attribute| (attribute.span, is_shared(attribute)))
                    .chain(strings)
                    .collect::<Vec<_>>()
            };
            edits.extend(
                classify(kept_attrs)
                    .into_iter()
                    .filter(|(_, is_kept)| !is_kept)
                    .flat_map(|(span, _)| self.create_removal_edits(kept, span)),
            );
            for group in kept_attrs.groups() {
                let members = group.attributes.as_deref().map(classify).unwrap_or_default();
                if members.iter().all(|member| member.1) {
                    continue;
                }
                // Other calls may use the group, so its remaining attributes are written inline.
                let source =
                    self.extended_context().get_interface(&Symbol::Attributes(group.number)).unwrap_or_default();
                let remaining = members.iter().filter(|member| member.1).map(|member| member.0.get_text(source));
                let text = remaining.flat_map(|member| [&b" "[..], member]).flatten().copied().collect();
                edits.extend(
                    self.create_removal_edits(kept, group.span).last().map(|removal| TextEdit { text, ..removal }),
                );
            }
        }
        edits
    }

    /// Whether the parsed value represents the whole text, so that equal values imply equal attributes.
    fn is_parsed_losslessly(&self, call: InstId, attribute: &Attribute) -> bool {
        match &attribute.value {
            AttributeValue::Range(range) => matches!(range.0, Type::Integer(..=128)),
            // Target memory counts as inaccessible memory.
            AttributeValue::Memory(_) => {
                let groups = self[call].call().into_iter().flat_map(|call| call.attributes.function.groups());
                let groups = groups.filter_map(|group| self.context.get_interface(&Symbol::Attributes(group.number)));
                !groups.chain([self.get_source_text(self[call].span)]).any(|text| text.contains_str("target_mem"))
            }
            _ => true,
        }
    }

    /// The merged debug location, if it differs from that of `kept`: the nearest common scope, with the line and column
    /// if they are equal.
    fn merge_debug_locations(&mut self, kept: InstId, other: InstId) -> Option<String> {
        let (kept_locations, other_locations) = (self.get_metadata(kept, "dbg")?, self.get_metadata(other, "dbg"));
        if Some(kept_locations) == other_locations {
            return None;
        }
        let kept_locations = self.collect_scoped_locations(kept_locations);
        let other_locations = other_locations.map_or_else(
            || kept_locations.iter().map(|location| ScopedLocation { line: 0, ..*location }).collect(),
            |other_locations| self.collect_scoped_locations(other_locations),
        );
        let (lhs, rhs) = kept_locations.iter().find_map(|lhs| {
            Some((lhs, other_locations.iter().find(|rhs| (rhs.scope, rhs.inlined_at) == (lhs.scope, lhs.inlined_at))?))
        })?;
        let line = if lhs.line == rhs.line { lhs.line } else { 0 };
        let column =
            if line != 0 && lhs.column == rhs.column { format!(", column: {}", lhs.column) } else { String::new() };
        let inlined_at = lhs.inlined_at.map_or(String::new(), |call| format!(", inlinedAt: !{call}"));
        Some(self.add_metadata(format!("!DILocation(line: {line}{column}, scope: !{}{inlined_at})", lhs.scope)))
    }

    /// `location` in each enclosing scope, from the innermost outwards, and then through its `inlinedAt` chain.
    fn collect_scoped_locations(&self, location: &Metadata) -> Vec<ScopedLocation> {
        let context = self.extended_context();
        let get_reference = |node: &MetadataNode, field| node.get_field(field).and_then(Metadata::as_reference);
        let get_integer =
            |node: &MetadataNode, field| node.get_field(field).and_then(Metadata::as_integer).unwrap_or(0);
        let (mut locations, mut location) =
            (Vec::new(), context.resolve_metadata_node(location).map(|node| node.into_owned()));
        while let Some(node) = location.filter(|_| locations.len() < MAX_SCOPE_DEPTH) {
            let inlined_at = get_reference(&node, "inlinedAt");
            let get_parent_scope = |&inner: &u32| {
                get_reference(&context.parse_metadata_node(inner).filter(|node| node.kind != "DISubprogram")?, "scope")
            };
            let scopes = std::iter::successors(get_reference(&node, "scope"), get_parent_scope).take(MAX_SCOPE_DEPTH);
            let (line, column) = (get_integer(&node, "line"), get_integer(&node, "column"));
            let count = locations.len();
            locations.extend(scopes.map(|scope| ScopedLocation { scope, inlined_at, line, column }));
            location =
                inlined_at.filter(|_| locations.len() > count).and_then(|call| context.parse_metadata_node(call));
        }
        locations
    }
}

#[derive(Clone, Copy)]
struct ScopedLocation {
    scope: u32,
    inlined_at: Option<u32>,
    line: i128,
    column: i128,
}
