// Response types of the server's custom requests (docs/server.md), and the webview messages.

export interface Position {
  line: number;
  character: number;
}

export interface Range {
  start: Position;
  end: Position;
}

export interface Finding {
  code: string;
  message: string;
  severity: "error" | "warning" | "info" | "hint";
  range: Range;
}

/** Indices that match the SVG's `data-block`, `data-edge` and `data-row` attributes. */
export interface FindingPath {
  blocks: number[];
  edges: number[];
  rows: number[];
}

export interface Graph {
  function: string;
  range: Range;
  svg: string;
  blocks: { name: string; range: Range; text: string }[];
  rows: Range[];
  findings: (Finding & { evidence: FindingPath })[];
}

export interface FrameValue {
  name: string;
  detail: string;
  range: Range | null;
  /** Indices into the frame's suspends. */
  liveAcross: number[];
}

export interface FrameField {
  offset: number;
  size: number;
  /** Empty for padding; several values if allocas share the field. */
  values: FrameValue[];
}

export interface Frame {
  function: string;
  range: Range;
  size: number;
  align: number;
  /** LLVM cannot split the coroutine; the layout ignores the construct that blocks it. */
  isUnsplittable: boolean;
  suspends: { name: string; range: Range }[];
  fields: FrameField[];
}

export interface PassStep {
  pass: string;
  /** Range of the function's dump after this pass. */
  range: Range;
  introduced: Finding[];
}

export interface PassHistory {
  function: string;
  /** `steps[0]` is the function's first dump in the log. */
  steps: PassStep[];
  current: number;
}

export interface Rule {
  id: string;
  summary: string;
}

export type HostMessage<Model> =
  | { kind: "render"; model: Model }
  | { kind: "notice"; text: string }
  | { kind: "cursor"; line: number };

export type WebviewMessage =
  | { kind: "ready" }
  | { kind: "reveal"; range: Range }
  | { kind: "setInstructionFilter"; allInstructions: boolean };
