// Shared by both webviews: DOM construction and messaging with the extension host.
import type { HostMessage, Range, WebviewMessage } from "../src/protocol";

const vscodeApi = acquireVsCodeApi();

export function postToHost(message: WebviewMessage): void {
  vscodeApi.postMessage(message);
}

/** Strings become text nodes, so document text is never parsed as markup. */
export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

export function createButton(
  label: string,
  tooltip: string,
  onClick: () => void,
): HTMLButtonElement {
  const element = createElement("button", "", label);
  element.title = tooltip;
  element.addEventListener("click", onClick);
  return element;
}

export function createCheckbox(
  label: string,
  onChange: (checked: boolean) => void,
): HTMLLabelElement {
  const input = createElement("input", "");
  input.type = "checkbox";
  input.addEventListener("change", () => onChange(input.checked));
  return createElement("label", "", input, label);
}

/** Creates a button, styled as a link, that reveals `range` in the editor. */
export function createLink(label: string, range: Range): HTMLButtonElement {
  const element = createButton(label, `Go to line ${range.start.line + 1}`, () =>
    postToHost({ kind: "reveal", range }),
  );
  element.className = "link";
  return element;
}

export function containsLine({ start, end }: Range, line: number): boolean {
  return start.line <= line && line <= end.line;
}

export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Shows `content` after a "render" message, and the notice text after a "notice" message. */
export function initializeWebview<Model>(
  content: HTMLElement,
  renderModel: (model: Model) => void,
  onCursorMove: (line: number) => void,
): void {
  const notice = createElement("p", "notice");
  content.hidden = true;
  document.body.append(notice, content);
  window.addEventListener("message", ({ data }: MessageEvent<HostMessage<Model>>) => {
    if (data.kind === "cursor") return onCursorMove(data.line);
    content.hidden = data.kind === "notice";
    notice.textContent = data.kind === "notice" ? data.text : "";
    if (data.kind === "render") renderModel(data.model);
  });
  postToHost({ kind: "ready" });
}
