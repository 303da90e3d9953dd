import type { Frame, FrameField, FrameValue, Range } from "../src/protocol";
import {
  containsLine,
  createCheckbox,
  createElement,
  createLink,
  formatCount,
  initializeWebview,
  postToHost,
} from "./page";

let currentFrame: Frame | undefined;
let largestFirst = false;
/** Elements that are highlighted while the cursor is on a line of their range. */
let elementRanges: [HTMLElement, Range][] = [];

const titleElement = createElement("h1", "");
const summary = createElement("span", "detail");
const note = createElement("span", "detail");
const layoutBar = createElement("div", "layout-bar");
const table = createElement("table", "");

function getFieldKind({ values }: FrameField): string {
  if (values.length === 0) return "padding";
  if (values.length > 1) return "shared";
  return values[0]?.range ? "value" : "bookkeeping";
}

/** Creates the segment of `field` in the layout bar; its width is proportional to its size. */
function createSegment(field: FrameField): HTMLElement {
  const names = field.values.map(({ name }) => name).join(", ") || "padding";
  const segment = createElement("div", getFieldKind(field));
  segment.style.flexGrow = String(field.size);
  segment.title = `${names}: ${formatCount(field.size, "byte")} at ${field.offset}`;
  const range = field.values[0]?.range;
  if (range) segment.addEventListener("click", () => postToHost({ kind: "reveal", range }));
  return segment;
}

function createValueCells(
  { name, detail, range, liveAcross }: FrameValue,
  suspends: Frame["suspends"],
) {
  const liveIndices = new Set(liveAcross);
  const livenessCells = suspends.map((suspend, index) => {
    const cell = createElement("td", liveIndices.has(index) ? "liveness live" : "liveness");
    if (liveIndices.has(index)) cell.title = cell.ariaLabel = `Live across ${suspend.name}`;
    return cell;
  });
  const nameCell = createElement(
    "td",
    "name",
    range ? createLink(name, range) : name,
    createElement("span", "detail", detail),
  );
  return [nameCell, ...livenessCells];
}

/** One row per value; the offset and size cells span all rows of a shared field. */
function createFieldRows(field: FrameField, suspends: Frame["suspends"]): HTMLElement {
  const paddingValue = { name: "padding", detail: "", range: null, liveAcross: [] };
  const values = field.values.length > 0 ? field.values : [paddingValue];
  const rows = values.map((value) => {
    const row = createElement("tr", "", ...createValueCells(value, suspends));
    if (value.range) elementRanges.push([row, value.range]);
    return row;
  });
  const numericCells = [field.offset, field.size].map((number) =>
    createElement("td", "number", String(number)),
  );
  for (const cell of numericCells) cell.rowSpan = rows.length;
  rows[0]?.prepend(...numericCells);
  return createElement("tbody", getFieldKind(field), ...rows);
}

function createTableHeader({ suspends }: Frame): HTMLElement {
  const fieldHeaders = [
    createElement("th", "number", "Offset"),
    createElement("th", "number", "Size"),
    createElement("th", "", "Value"),
  ];
  for (const cell of fieldHeaders) cell.rowSpan = 2;
  const livenessHeader = createElement("th", "liveness", suspends.length > 0 ? "Live across" : "");
  livenessHeader.colSpan = suspends.length;
  const suspendHeaders = suspends.map(({ name, range }) => {
    const cell = createElement("th", "liveness", createLink(name, range));
    elementRanges.push([cell, range]);
    return cell;
  });
  return createElement(
    "thead",
    "",
    createElement("tr", "", ...fieldHeaders, livenessHeader),
    createElement("tr", "", ...suspendHeaders),
  );
}

function renderFrame(frame: Frame): void {
  currentFrame = frame;
  elementRanges = [];
  const paddingBytes = frame.fields.reduce(
    (sum, field) => sum + (field.values.length ? 0 : field.size),
    0,
  );
  titleElement.textContent = titleElement.title = frame.function;
  summary.textContent = `${formatCount(frame.size, "byte")}, align ${frame.align}, ${paddingBytes} of padding`;
  note.textContent = frame.isUnsplittable
    ? "LLVM cannot split this coroutine; see its warnings."
    : "Layout if the coroutine were split now. Optimization changes it.";
  layoutBar.replaceChildren(...frame.fields.map(createSegment));
  const fields = largestFirst
    ? frame.fields.toSorted((lhs, rhs) => rhs.size - lhs.size)
    : frame.fields;
  table.replaceChildren(
    createTableHeader(frame),
    ...fields.map((field) => createFieldRows(field, frame.suspends)),
  );
}

function highlightCursorLine(line: number): void {
  for (const [element, range] of elementRanges)
    element.classList.toggle("current", containsLine(range, line));
}

const sortCheckbox = createCheckbox("Largest first", (checked) => {
  largestFirst = checked;
  if (currentFrame) renderFrame(currentFrame);
});
const legend = ["value", "shared", "bookkeeping", "padding"].map((kind) =>
  createElement("span", kind, kind),
);
const content = createElement(
  "main",
  "",
  createElement("header", "", titleElement, summary),
  createElement("div", "toolbar", note, sortCheckbox),
  layoutBar,
  createElement("div", "fields", table),
  createElement("footer", "legend", ...legend),
);
initializeWebview(content, renderFrame, highlightCursorLine);
