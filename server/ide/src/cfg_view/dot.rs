//! Prints the CFG in Graphviz's DOT format.

use super::{CfgGraph, DisplayStyle};

impl CfgGraph {
    pub fn to_dot(&self) -> String {
        let mut dot = format!("digraph \"{}\" {{\n", escape_dot_string(&self.function));
        dot += "  node [shape=box, style=\"rounded,filled\", fontname=monospace, fontsize=10];\n";
        dot += "  edge [fontname=monospace, fontsize=9];\n";
        for (index, block) in self.blocks.iter().enumerate() {
            let rows = &self.rows[block.rows.clone()];
            let mut label = format!("{}  ({})\\l", escape_dot_string(&block.name), block.annotation);
            for row in rows {
                let marker = if row.style >= DisplayStyle::Blocked { '!' } else { ' ' };
                label += &format!("{marker} {}\\l", escape_dot_string(&row.text));
            }
            // A label has a single color, so a finding colors its whole block.
            let (_, stroke_color, fill_color) =
                rows.iter().map(|row| row.style).fold(block.style, DisplayStyle::max).css_class_and_colors();
            dot += &format!("  b{index} [label=\"{label}\", color=\"{stroke_color}\", fillcolor=\"{fill_color}\"];\n");
        }
        for edge in &self.edges {
            let (label, (_, stroke_color, _)) = (escape_dot_string(&edge.label), edge.style.css_class_and_colors());
            let style = if edge.style == DisplayStyle::Unwind { ", style=dashed" } else { "" };
            dot += &format!("  b{} -> b{} [label=\"{label}\", color=\"{stroke_color}\"{style}];\n", edge.from, edge.to);
        }
        dot + "}\n"
    }
}

/// Graphviz interprets both backslash escapes and HTML entities in a quoted string.
fn escape_dot_string(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
