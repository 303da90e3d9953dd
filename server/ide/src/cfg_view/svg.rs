//! Renders the CFG as SVG. Colors are presentation attributes, which an editor's style sheet can override by class.
//! The `data-` attributes hold the graph's indices.

use super::graph_layout::{self, Point};
use super::{CfgEdge, CfgGraph, CfgNode, DisplayStyle, GraphTooLargeError};

const FONT_ATTRIBUTES: &str = r#"font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="12""#;
/// The width of a character at font sizes 12 and 10.
const CHAR_WIDTH: f64 = 7.3;
const SMALL_CHAR_WIDTH: f64 = 6.1;
const LINE_HEIGHT: f64 = 16.0;
const PADDING: f64 = 8.0;
const TEXT_COLOR: &str = "#1f2328";
/// The maximum number of undrawn edges that a block lists as text.
const MAX_LISTED_EDGES: usize = 6;

/// A line of text in a block, below its name.
struct TextLine {
    text: String,
    style: DisplayStyle,
    css_class: &'static str,
    data_attributes: String,
}

impl CfgGraph {
    /// `poll_cancellation` is called periodically, and may unwind to cancel the layout.
    pub fn to_svg(&self, poll_cancellation: &dyn Fn()) -> Result<String, GraphTooLargeError> {
        let drawn = graph_layout::select_drawn_edges(self);
        let lines = self.collect_text_lines(&drawn);
        let sizes: Vec<Point> =
            self.blocks.iter().zip(&lines).map(|(block, lines)| compute_block_size(block, lines)).collect();
        let drawn = self.edges.iter().enumerate().filter(|(index, _)| drawn[*index]);
        let (self_loops, routed): (Vec<_>, Vec<_>) = drawn.partition(|(_, edge)| edge.from == edge.to);
        let labels: Vec<_> = routed.iter().map(|(index, edge)| (*index, compute_label_size(edge))).collect();
        let layout = graph_layout::compute_layout(self, &sizes, &labels, poll_cancellation)?;

        let (width, height) = (layout.size.0.ceil(), layout.size.1.ceil());
        let mut svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">
<title>{}</title>
<rect width="100%" height="100%" fill="white"/>
<g {FONT_ATTRIBUTES}>
"#,
            escape_xml(&self.function),
        );
        for (index, points, label) in &layout.edge_routes {
            svg += &render_edge(*index, &self.edges[*index], points, Some(*label));
        }
        for (index, edge) in self_loops {
            let (x, y) = layout.block_centers[edge.from];
            let right_x = x + sizes[edge.from].0 / 2.0;
            let points = [(right_x, y + 8.0), (right_x + 20.0, y + 8.0), (right_x + 20.0, y - 8.0), (right_x, y - 8.0)];
            svg += &render_edge(index, edge, &points, None);
        }
        for (index, block) in self.blocks.iter().enumerate() {
            svg += &render_block(index, block, &lines[index], layout.block_centers[index], sizes[index]);
        }
        Ok(svg + "</g>\n</svg>\n")
    }

    /// Returns the text lines of each block: its instruction rows, then its edges that are not `drawn`.
    fn collect_text_lines(&self, drawn: &[bool]) -> Vec<Vec<TextLine>> {
        let row = |index: usize| {
            let row = &self.rows[index];
            TextLine {
                text: row.text.clone(),
                style: row.style,
                css_class: "row",
                data_attributes: format!(r#"data-row="{index}""#),
            }
        };
        let mut lines: Vec<Vec<TextLine>> =
            self.blocks.iter().map(|block| block.rows.clone().map(row).collect()).collect();
        let listed_edges: Vec<_> = self.edges.iter().enumerate().filter(|(index, _)| !drawn[*index]).collect();
        for edges in listed_edges.chunk_by(|previous, next| previous.1.from == next.1.from) {
            let lines = &mut lines[edges[0].1.from];
            lines.extend(edges.iter().take(MAX_LISTED_EDGES).map(|(index, edge)| TextLine {
                text: format!("{} → {}", edge.label, self.blocks[edge.to].name).trim_start().to_owned(),
                style: edge.style,
                css_class: "edge",
                data_attributes: format_edge_attributes(*index, edge),
            }));
            if edges.len() > MAX_LISTED_EDGES {
                let text = format!("→ {} more", edges.len() - MAX_LISTED_EDGES);
                lines.push(TextLine {
                    text,
                    style: DisplayStyle::Plain,
                    css_class: "note",
                    data_attributes: String::new(),
                });
            }
        }
        lines
    }
}

fn compute_text_width(text: &str, char_width: f64) -> f64 {
    // Most characters from U+2E80 on are double-width.
    text.chars().map(|character| if character >= '\u{2E80}' { 2.0 * char_width } else { char_width }).sum()
}

fn compute_block_size(block: &CfgNode, lines: &[TextLine]) -> Point {
    let heading_width =
        compute_text_width(&block.name, CHAR_WIDTH) + PADDING + compute_text_width(&block.annotation, SMALL_CHAR_WIDTH);
    let max_width = lines.iter().map(|line| compute_text_width(&line.text, CHAR_WIDTH)).fold(heading_width, f64::max);
    (max_width + 2.0 * PADDING, (lines.len() + 1) as f64 * LINE_HEIGHT + 1.5 * PADDING)
}

fn compute_label_size(edge: &CfgEdge) -> Point {
    if edge.label.is_empty() { (0.0, 0.0) } else { (compute_text_width(&edge.label, SMALL_CHAR_WIDTH), 12.0) }
}

fn format_edge_attributes(index: usize, edge: &CfgEdge) -> String {
    format!(r#"data-edge="{index}" data-target="{}""#, edge.to)
}

fn render_block(index: usize, block: &CfgNode, lines: &[TextLine], center: Point, (width, height): Point) -> String {
    let (class, color, fill_color) = block.style.css_class_and_colors();
    let (left, top) = (center.0 - width / 2.0, center.1 - height / 2.0);
    let (x, right, mut y) = (left + PADDING, left + width - PADDING, top + LINE_HEIGHT + 2.0);
    let (name, note) = (escape_xml(&block.name), &block.annotation);
    let mut svg = format!(
        r#"<g class="block {class}" data-block="{index}">
<rect class="box" x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}" rx="5" fill="{fill_color}" stroke="{color}"/>
<text class="name" x="{x:.1}" y="{y:.1}" font-weight="bold" fill="{TEXT_COLOR}">{name}</text>
<text class="note" x="{right:.1}" y="{y:.1}" text-anchor="end" font-size="10" fill="{color}">{note}</text>
"#
    );
    for TextLine { text, style, css_class, data_attributes } in lines {
        y += LINE_HEIGHT;
        let (class, color, _) = style.css_class_and_colors();
        let (color, text) = (if *style == DisplayStyle::Plain { TEXT_COLOR } else { color }, escape_xml(text));
        svg += &format!(
            r#"<text class="{css_class} {class}" {data_attributes} x="{x:.1}" y="{y:.1}" fill="{color}">{text}</text>"#
        );
    }
    svg + "</g>\n"
}

fn render_edge(index: usize, edge: &CfgEdge, points: &[Point], label_center: Option<Point>) -> String {
    let [.., previous, tip] = *points else { return String::new() };
    let (class, color, _) = edge.style.css_class_and_colors();
    let dashes = if edge.style == DisplayStyle::Unwind { r#" stroke-dasharray="5 3""# } else { "" };
    let (data, curve) = (format_edge_attributes(index, edge), format_curve_path(points));
    let (x, y, angle) = (tip.0, tip.1, (tip.1 - previous.1).atan2(tip.0 - previous.0).to_degrees());
    let mut svg = format!(
        r#"<g class="edge {class}" {data}>
<path class="line" d="{curve}" fill="none" stroke="{color}" stroke-width="1.2"{dashes}/>
<path class="arrow" d="M0 0L-8 -3.5V3.5Z" transform="translate({x:.1} {y:.1}) rotate({angle:.0})" fill="{color}"/>
"#
    );
    if let Some((x, y)) = label_center.filter(|_| !edge.label.is_empty()) {
        let (y, label) = (y + 3.0, escape_xml(&edge.label));
        let halo = r#"stroke="white" stroke-width="5" stroke-linejoin="round" paint-order="stroke""#;
        svg += &format!(
            r#"<text class="halo" x="{x:.1}" y="{y:.1}" text-anchor="middle" font-size="10" fill="{color}" {halo}>{label}</text>"#
        );
    }
    svg + "</g>\n"
}

/// Formats an SVG path from the first to the last of `points`; the others are Bézier control points.
fn format_curve_path(points: &[Point]) -> String {
    let format_point = |(x, y): Point| format!("{x:.1} {y:.1}");
    let format_midpoint = |from: Point, to: Point| format_point(((from.0 + to.0) / 2.0, (from.1 + to.1) / 2.0));
    let [first, second, ..] = *points else { return String::new() };
    let curves =
        points[1..].windows(2).map(|pair| format!("Q{} {}", format_point(pair[0]), format_midpoint(pair[0], pair[1])));
    let last = format_point(points[points.len() - 1]);
    format!("M{}L{}{}L{last}", format_point(first), format_midpoint(first, second), curves.collect::<String>())
}

/// Names and excerpts contain no control characters, but XML also forbids U+FFFE and U+FFFF.
fn escape_xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}
