import * as vscode from "vscode";
import type { Range } from "./protocol";
import { DOCUMENT_SELECTOR } from "./server";

/** Delay between the last cursor move or edit and the update of the views. */
const DEBOUNCE_MS = 80;

export function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

export interface CursorLocation {
  document: vscode.TextDocument;
  position: vscode.Position;
}

/** Converts a document and position to LSP's `TextDocumentPositionParams`. */
export function toPositionParams({ document, position: { line, character } }: CursorLocation) {
  return { textDocument: { uri: document.uri.toString() }, position: { line, character } };
}

/** Selects the start of `range`, in the editor that already shows the document if there is one. */
export async function revealRange(
  document: vscode.TextDocument,
  range: Range,
  preserveFocus = false,
) {
  const visibleEditor = vscode.window.visibleTextEditors.find(
    (editor) => editor.document === document,
  );
  const { start } = toRange(range);
  await vscode.window.showTextDocument(document, {
    viewColumn: visibleEditor?.viewColumn ?? vscode.ViewColumn.One,
    selection: new vscode.Range(start, start),
    preserveFocus,
  });
}

/** Tracks the last cursor location in an IR document, also while a view or a diff has the focus. */
export class CursorTracker implements vscode.Disposable {
  location: CursorLocation | undefined;
  private readonly changeEmitter = new vscode.EventEmitter<void>();
  /** Fires `DEBOUNCE_MS` after the last cursor move or edit of its document. */
  readonly onDidChange = this.changeEmitter.event;
  private readonly subscriptions: vscode.Disposable;
  private debounceTimer: NodeJS.Timeout | undefined;

  constructor() {
    this.subscriptions = vscode.Disposable.from(
      this.changeEmitter,
      vscode.window.onDidChangeActiveTextEditor((editor) => this.trackEditor(editor)),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) =>
        this.trackEditor(textEditor),
      ),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document === this.location?.document) this.setLocation(this.location);
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        if (document === this.location?.document) this.setLocation(undefined);
      }),
    );
    this.trackEditor(vscode.window.activeTextEditor);
  }

  setLocation(location: CursorLocation | undefined): void {
    this.location = location;
    clearTimeout(this.debounceTimer);
    this.debounceTimer = setTimeout(() => this.changeEmitter.fire(), DEBOUNCE_MS);
  }

  dispose(): void {
    clearTimeout(this.debounceTimer);
    this.subscriptions.dispose();
  }

  private trackEditor(editor: vscode.TextEditor | undefined): void {
    if (editor && vscode.languages.match(DOCUMENT_SELECTOR, editor.document)) {
      this.setLocation({ document: editor.document, position: editor.selection.active });
    }
  }
}
