import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import { CodeActionRequest, CodeActionResolveRequest } from "vscode-languageclient/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import type { ServerManager } from "./server";
import type { VirtualDocuments } from "./virtual-documents";

const TRANSFORM_KIND = vscode.CodeActionKind.RefactorRewrite;
const STATUS_MESSAGE_TIMEOUT_MS = 8000;

/** Appends a preview action if the code actions include an enabled transform. */
export const addPreviewAction: NonNullable<Middleware["provideCodeActions"]> = async (
  document,
  range,
  context,
  token,
  next,
) => {
  const actions = (await next(document, range, context, token)) ?? [];
  const isEnabledTransform = (action: vscode.Command | vscode.CodeAction) =>
    action instanceof vscode.CodeAction &&
    TRANSFORM_KIND.contains(action.kind ?? vscode.CodeActionKind.Empty) &&
    !action.disabled;
  if (!actions.some(isEnabledTransform)) return actions;
  const previewAction = new vscode.CodeAction(
    "Preview a transform...",
    TRANSFORM_KIND.append("preview"),
  );
  previewAction.command = { title: previewAction.title, command: "irlens.previewTransform" };
  return [...actions, previewAction];
};

interface PendingPreview {
  document: vscode.TextDocument;
  version: number;
  edit: vscode.WorkspaceEdit;
  /** URI of the right side of the diff. */
  modifiedUri: vscode.Uri;
}

/** Shows a transform as a diff, which the user applies or discards. */
export class TransformPreview {
  private pending: PendingPreview | undefined;

  constructor(
    private readonly server: ServerManager,
    private readonly virtualDocuments: VirtualDocuments,
  ) {}

  async showPreview(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor) return;
    const { document, selection } = editor;
    const [version, originalText] = [document.version, document.getText()];
    const client = await this.server.getRunningClient();
    const actions = await client.sendRequest(CodeActionRequest.type, {
      textDocument: client.code2ProtocolConverter.asTextDocumentIdentifier(document),
      range: client.code2ProtocolConverter.asRange(selection),
      context: { diagnostics: [], only: [TRANSFORM_KIND.value] },
    });
    const items = (actions ?? []).flatMap((action) =>
      "kind" in action && !action.disabled ? [{ label: action.title, action }] : [],
    );
    if (items.length === 0) {
      void vscode.window.showInformationMessage("No transform applies here. Hover to see why.");
      return;
    }
    const selectedItem = await vscode.window.showQuickPick(items, { title: "Preview Transform" });
    if (!selectedItem) return;

    const action = selectedItem.action.edit
      ? selectedItem.action
      : await client.sendRequest(CodeActionResolveRequest.type, selectedItem.action);
    if (!action.edit) throw new Error(action.disabled?.reason ?? "The transform changes nothing.");
    const edit = await client.protocol2CodeConverter.asWorkspaceEdit(action.edit);
    const modifiedText = TextDocument.applyEdits(
      TextDocument.create("", "llvm", version, originalText),
      edit.get(document.uri).map(client.code2ProtocolConverter.asTextEdit),
    );
    const title = `Preview: ${action.title}`;
    const modifiedUri = await this.virtualDocuments.openDiff(
      "preview",
      title,
      originalText,
      modifiedText,
    );
    this.pending = { document, version, edit, modifiedUri };
    vscode.window.setStatusBarMessage(
      "$(check) in the title bar applies the transform",
      STATUS_MESSAGE_TIMEOUT_MS,
    );
  }

  /** Applies the transform whose diff is in the active tab. */
  async applyPreview(): Promise<void> {
    const { pending } = this;
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    if (!pending || !tab || !isPreviewUpToDate(tab, pending)) {
      void vscode.window.showWarningMessage(
        "This preview is out of date. Preview the transform again.",
      );
      return;
    }
    this.pending = undefined;
    await vscode.workspace.applyEdit(pending.edit);
    await vscode.window.tabGroups.close(tab);
    await vscode.window.showTextDocument(pending.document);
  }
}

/** Whether the tab shows the pending preview, and its document is open and unmodified. */
function isPreviewUpToDate(
  { input }: vscode.Tab,
  { modifiedUri, document, version }: PendingPreview,
): boolean {
  const isDisplayed =
    input instanceof vscode.TabInputTextDiff &&
    input.modified.toString() === modifiedUri.toString();
  return isDisplayed && !document.isClosed && document.version === version;
}
