import type { Graph } from "../src/protocol";
import {
  containsLine,
  createButton,
  createCheckbox,
  createElement,
  formatCount,
  initializeWebview,
  postToHost,
} from "./page";
import { Viewport } from "./viewport";

/** Below this scale, the text in the blocks is illegible. */
const MIN_LEGIBLE_SCALE = 0.8;

let currentGraph: Graph | undefined;
let blockElements: SVGGraphicsElement[] = [];
let matches: SVGGraphicsElement[] = [];
let matchIndex = 0;
/** Preserved across an edit if the finding at this index still has the same rule id. */
let selectedFindingIndex: number | undefined;

const viewport = new Viewport();
const titleElement = createElement("h1", "");
const blockCountLabel = createElement("span", "detail");
const findingList = createElement("nav", "findings");
const matchCountLabel = createElement("span", "detail");
const searchInput = createElement("input", "");
searchInput.type = "search";
searchInput.placeholder = "Find a block or value";
searchInput.ariaLabel = searchInput.placeholder;

function queryGraphElements(kind: "block" | "edge" | "row"): SVGGraphicsElement[] {
  return [...viewport.content.querySelectorAll<SVGGraphicsElement>(`[data-${kind}]`)];
}

function renderGraph(graph: Graph): void {
  const previousGraph = currentGraph;
  const isNewFunction = previousGraph?.function !== graph.function;
  currentGraph = graph;
  const svgDocument = new DOMParser().parseFromString(graph.svg, "image/svg+xml");
  viewport.content.replaceChildren(...svgDocument.querySelectorAll("svg > g"));
  blockElements = queryGraphElements("block");
  titleElement.textContent = titleElement.title = graph.function;
  blockCountLabel.textContent = formatCount(blockElements.length, "block");

  findingList.replaceChildren(
    ...graph.findings.map((finding, index) => {
      const findingButton = createButton("", finding.message, () => toggleFinding(index));
      findingButton.className = finding.severity;
      findingButton.append(
        createElement("span", "message", ...renderInlineCode(finding.message)),
        createElement("span", "detail", finding.code),
      );
      return findingButton;
    }),
  );
  if (
    isNewFunction ||
    graph.findings[selectedFindingIndex ?? -1]?.code !==
      previousGraph?.findings[selectedFindingIndex ?? -1]?.code
  ) {
    selectedFindingIndex = undefined;
  }
  highlightFindingPath();
  updateSearchMatches();
  if (isNewFunction)
    viewport.fitToElements(
      [viewport.content.firstElementChild as SVGGraphicsElement],
      MIN_LEGIBLE_SCALE,
    );
}

/** Converts the backtick-quoted parts of `message` to `<code>` elements. */
function renderInlineCode(message: string): (Node | string)[] {
  return message
    .split("`")
    .map((text, index) => (index % 2 ? createElement("code", "", text) : text));
}

function toggleFinding(index: number): void {
  selectedFindingIndex = selectedFindingIndex === index ? undefined : index;
  highlightFindingPath();
  const finding = currentGraph?.findings[selectedFindingIndex ?? -1];
  if (!finding) return;
  viewport.fitToElements([
    ...viewport.content.querySelectorAll<SVGGraphicsElement>("g.highlighted"),
  ]);
  postToHost({ kind: "reveal", range: finding.range });
}

function highlightFindingPath(): void {
  const evidence = currentGraph?.findings[selectedFindingIndex ?? -1]?.evidence;
  viewport.svg.classList.toggle("has-selected-finding", evidence !== undefined);
  for (const kind of ["block", "edge", "row"] as const) {
    const highlightedIndices = new Set(evidence?.[`${kind}s`]);
    for (const element of queryGraphElements(kind))
      element.classList.toggle(
        "highlighted",
        highlightedIndices.has(Number(element.dataset[kind])),
      );
  }
  for (const [index, findingButton] of [...findingList.children].entries()) {
    findingButton.ariaPressed = String(index === selectedFindingIndex);
  }
}

/** Blocks whose name matches are ordered before those whose text matches. */
function updateSearchMatches(): void {
  const query = searchInput.value.toLowerCase();
  const findMatchingBlocks = (field: "name" | "text") =>
    blockElements.filter(
      (_, index) => query && currentGraph?.blocks[index]?.[field].toLowerCase().includes(query),
    );
  const matchSet = new Set([...findMatchingBlocks("name"), ...findMatchingBlocks("text")]);
  for (const block of blockElements) block.classList.toggle("match", matchSet.has(block));
  matches = [...matchSet];
  matchIndex = 0;
  matchCountLabel.textContent = query ? `${matches.length} found` : "";
}

function showMatch(indexDelta: number): void {
  matchIndex = (matchIndex + indexDelta + matches.length) % matches.length;
  const block = matches[matchIndex];
  if (!block) return;
  matchCountLabel.textContent = `${matchIndex + 1} of ${matches.length}`;
  viewport.fitToElements([block], MIN_LEGIBLE_SCALE);
}

function highlightCursorBlock(line: number): void {
  const index = currentGraph?.blocks.findIndex(({ range }) => containsLine(range, line)) ?? -1;
  const block = blockElements[index];
  if (!block) return;
  viewport.content.querySelector(".current")?.classList.remove("current");
  block.classList.add("current");
  viewport.scrollIntoView(block);
}

viewport.svg.addEventListener("click", ({ target }) => {
  const clicked = (target as Element).closest<SVGElement>(
    "[data-row], [data-block], [data-target]",
  );
  if (!clicked) return;
  const { row, block, target: successor } = clicked.dataset;
  const range = row
    ? currentGraph?.rows[Number(row)]
    : currentGraph?.blocks[Number(block ?? successor)]?.range;
  if (range) postToHost({ kind: "reveal", range });
});
searchInput.addEventListener("input", () => {
  updateSearchMatches();
  showMatch(0);
});
searchInput.addEventListener("keydown", ({ key, shiftKey }) => {
  if (key === "Enter") showMatch(shiftKey ? -1 : 1);
});

const toolbar = createElement(
  "div",
  "toolbar",
  searchInput,
  matchCountLabel,
  createCheckbox("All instructions", (allInstructions) =>
    postToHost({ kind: "setInstructionFilter", allInstructions }),
  ),
  createButton("−", "Zoom out", () => viewport.zoomBy(1 / 1.4)),
  createButton("+", "Zoom in", () => viewport.zoomBy(1.4)),
  createButton("Fit", "Show the whole graph", () => viewport.fitToElements(blockElements)),
);
const legend = createElement(
  "footer",
  "legend",
  ...["loop", "suspend", "unwind", "blocked"].map((kind) => createElement("span", kind, kind)),
);
const header = createElement("header", "", titleElement, blockCountLabel);
initializeWebview(
  createElement("main", "", header, toolbar, findingList, viewport.svg, legend),
  renderGraph,
  highlightCursorBlock,
);
