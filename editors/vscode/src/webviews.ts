import * as vscode from "vscode";
import {
  type CursorLocation,
  type CursorTracker,
  revealRange,
  toPositionParams,
  toRange,
} from "./cursor";
import { formatError } from "./errors";
import type { Frame, Graph, HostMessage, Position, WebviewMessage } from "./protocol";
import type { ServerManager } from "./server";

const PANEL_CONFIGS = {
  graph: { title: "Control Flow", placeholder: "Move the cursor into a function's body." },
  frame: {
    title: "Coroutine Frame",
    placeholder: "Move the cursor into a coroutine that is not yet split and has no errors.",
  },
};

interface DisplayedFunction {
  document: vscode.TextDocument;
  version: number;
  /** Range of the rendered function. */
  range: vscode.Range;
}

/** A webview beside the editor that renders the current function. */
export class WebviewPanelHost implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private displayed: DisplayedFunction | undefined;
  private requestCancellation: vscode.CancellationTokenSource | undefined;
  private allInstructions = false;
  private readonly cursorSubscription: vscode.Disposable;

  constructor(
    private readonly kind: keyof typeof PANEL_CONFIGS,
    private readonly context: vscode.ExtensionContext,
    private readonly server: ServerManager,
    private readonly cursor: CursorTracker,
  ) {
    this.cursorSubscription = cursor.onDidChange(() => this.syncWithCursor());
  }

  /** A code lens passes its own `uri` and `position`, which may differ from the cursor's. */
  async showPanel(uri?: unknown, position?: Position): Promise<void> {
    if (typeof uri === "string" && position) {
      const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
      await revealRange(document, { start: position, end: position });
    }
    if (this.panel) return this.panel.reveal(undefined, true);

    const assetDirectory = vscode.Uri.joinPath(this.context.extensionUri, "dist", "webview");
    const panel = vscode.window.createWebviewPanel(
      `irlens.${this.kind}`,
      PANEL_CONFIGS[this.kind].title,
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, localResourceRoots: [assetDirectory] },
    );
    panel.webview.html = renderHtml(panel.webview, assetDirectory, this.kind);
    panel.webview.onDidReceiveMessage((message: WebviewMessage) => this.handleMessage(message));
    panel.onDidDispose(() => {
      this.requestCancellation?.cancel();
      this.panel = undefined;
    });
    this.panel = panel;
  }

  dispose(): void {
    this.cursorSubscription.dispose();
    this.panel?.dispose();
  }

  private async handleMessage(message: WebviewMessage): Promise<void> {
    if (message.kind === "reveal") {
      if (this.displayed) await revealRange(this.displayed.document, message.range);
      return;
    }
    this.allInstructions = message.kind === "setInstructionFilter" && message.allInstructions;
    this.displayed = undefined;
    await this.syncWithCursor();
  }

  private async syncWithCursor(): Promise<void> {
    const { location } = this.cursor;
    if (!this.panel?.visible) return;
    this.requestCancellation?.cancel();
    if (!location) return this.showNotice(PANEL_CONFIGS[this.kind].placeholder);
    if (
      !(this.isUpToDate(location.document) && this.displayed?.range.contains(location.position))
    ) {
      await this.refreshView(location);
    }
    this.postMessage({ kind: "cursor", line: location.position.line });
  }

  private async refreshView(location: CursorLocation): Promise<void> {
    this.requestCancellation = new vscode.CancellationTokenSource();
    const { token } = this.requestCancellation;
    const { document } = location;
    const { version } = document;
    const params = { ...toPositionParams(location), allInstructions: this.allInstructions };
    try {
      const method = `irlens/${this.kind}`;
      const model = await this.server.sendRequest<Graph | Frame | null>(method, params, token);
      if (token.isCancellationRequested) return;
      if (model) {
        this.displayed = { document, version, range: toRange(model.range) };
        this.postMessage({ kind: "render", model });
      } else if (!this.isUpToDate(document)) {
        // Between functions, the last view remains until the document changes.
        this.showNotice(PANEL_CONFIGS[this.kind].placeholder);
      }
    } catch (error) {
      // An edit triggers a new request, so the failure of a stale one is ignored.
      if (!token.isCancellationRequested && document.version === version)
        this.showNotice(formatError(error));
    }
  }

  private isUpToDate(document: vscode.TextDocument): boolean {
    return this.displayed?.document === document && this.displayed.version === document.version;
  }

  private showNotice(text: string): void {
    this.displayed = undefined;
    this.postMessage({ kind: "notice", text });
  }

  private postMessage(message: HostMessage<Graph | Frame>): void {
    void this.panel?.webview.postMessage(message);
  }
}

/** The HTML contains no document text, which prevents injection; data arrives in messages. */
function renderHtml(
  webview: vscode.Webview,
  assetDirectory: vscode.Uri,
  bundleName: string,
): string {
  const getAssetUri = (fileName: string) =>
    webview.asWebviewUri(vscode.Uri.joinPath(assetDirectory, fileName));
  const contentSecurityPolicy = `default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${contentSecurityPolicy}">
<link rel="stylesheet" href="${getAssetUri(`${bundleName}.css`)}">
</head>
<body><script src="${getAssetUri(`${bundleName}.js`)}"></script></body>
</html>`;
}
