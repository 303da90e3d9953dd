import * as vscode from "vscode";
import { type CursorTracker, revealRange, toPositionParams, toRange } from "./cursor";
import { formatError } from "./errors";
import type { Finding, PassHistory, PassStep } from "./protocol";
import type { ServerManager } from "./server";
import type { VirtualDocuments } from "./virtual-documents";

type PassTreeNode = PassStep | Finding;

interface DisplayedHistory extends PassHistory {
  document: vscode.TextDocument;
  version: number;
}

/** Tree view of the passes in a pass log that changed the current function. */
export class PassHistoryView implements vscode.TreeDataProvider<PassTreeNode>, vscode.Disposable {
  private readonly changeEmitter = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changeEmitter.event;
  private readonly view = vscode.window.createTreeView("irlens.passes", { treeDataProvider: this });
  private readonly cursorSubscription: vscode.Disposable;
  private requestCancellation: vscode.CancellationTokenSource | undefined;
  private displayed: DisplayedHistory | undefined;
  /** Set by `showView`. A field, because a later request may supersede the one it started. */
  private isFocusRequested = false;

  constructor(
    private readonly server: ServerManager,
    private readonly cursor: CursorTracker,
    private readonly virtualDocuments: VirtualDocuments,
  ) {
    this.cursorSubscription = cursor.onDidChange(() => this.syncWithCursor());
  }

  showView(): Promise<void> {
    this.isFocusRequested = true;
    return this.syncWithCursor();
  }

  /** Opens the diff between the steps at `index - 1` and `index`. */
  async openPassDiff(index: number): Promise<void> {
    const { displayed } = this;
    const step = displayed?.steps[index];
    if (!displayed || !step) return;
    const previousStep = displayed.steps[index - 1];
    displayed.current = index;
    if (!previousStep) return this.revealNode(step);
    const getStepText = ({ range }: PassStep) =>
      normalizeSlotNumbers(displayed.document.getText(toRange(range)));
    const title = `${step.pass} (${index} of ${displayed.steps.length - 1})`;
    await this.virtualDocuments.openDiff(
      "passes",
      title,
      getStepText(previousStep),
      getStepText(step),
    );
    await this.selectCurrentStep();
  }

  async openAdjacentPassDiff(direction: 1 | -1): Promise<void> {
    const index = (this.displayed?.current ?? 0) + direction;
    if (index > 0) await this.openPassDiff(index);
  }

  async revealNode({ range }: PassTreeNode): Promise<void> {
    if (this.displayed) await revealRange(this.displayed.document, range);
  }

  getChildren(parent?: PassTreeNode): PassTreeNode[] {
    if (!parent) return this.displayed?.steps ?? [];
    return "pass" in parent ? parent.introduced : [];
  }

  getParent(node: PassTreeNode): PassTreeNode | undefined {
    return "pass" in node
      ? undefined
      : this.displayed?.steps.find((step) => step.introduced.includes(node));
  }

  getTreeItem(node: PassTreeNode): vscode.TreeItem {
    if (!("pass" in node)) {
      const item = new vscode.TreeItem(node.message);
      item.command = { title: "Go to Finding", command: "irlens.revealPass", arguments: [node] };
      return item;
    }
    const index = this.displayed?.steps.indexOf(node) ?? 0;
    const item = new vscode.TreeItem(node.pass);
    item.contextValue = "pass";
    item.command = { title: "Show Diff", command: "irlens.openPass", arguments: [index] };
    item.iconPath = new vscode.ThemeIcon(index === 0 ? "circle-outline" : "diff");
    if (node.introduced.length > 0) {
      const severity = node.introduced.some((finding) => finding.severity === "error")
        ? "error"
        : "warning";
      const ruleIds = new Set(node.introduced.map(({ code }) => code));
      item.iconPath = new vscode.ThemeIcon(
        severity,
        new vscode.ThemeColor(`list.${severity}Foreground`),
      );
      item.description = `${index === 0 ? "has" : "introduces"} ${[...ruleIds].join(", ")}`;
      item.collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
    }
    return item;
  }

  dispose(): void {
    vscode.Disposable.from(this.cursorSubscription, this.view, this.changeEmitter).dispose();
  }

  private async syncWithCursor(): Promise<void> {
    this.requestCancellation?.cancel();
    this.requestCancellation = new vscode.CancellationTokenSource();
    const { token } = this.requestCancellation;
    await this.updateHistory(token).catch((error) => this.server.log.debug(formatError(error)));
    if (token.isCancellationRequested || !this.isFocusRequested) return;
    this.isFocusRequested = false;
    if (this.displayed) {
      await vscode.commands.executeCommand("irlens.passes.focus");
    } else {
      void vscode.window.showInformationMessage("Move the cursor into a function of a pass log.");
    }
  }

  private async updateHistory(token: vscode.CancellationToken): Promise<void> {
    const { location } = this.cursor;
    if (!location) return this.setHistory(undefined);
    const { document, position } = location;
    const { version } = document;
    const isSameVersion =
      this.displayed?.document === document && this.displayed.version === version;
    const stepIndex =
      this.displayed?.steps.findIndex(({ range }) => toRange(range).contains(position)) ?? -1;
    if (this.displayed && isSameVersion && stepIndex >= 0) {
      this.displayed.current = stepIndex;
      return this.selectCurrentStep();
    }
    const history = await this.server.sendRequest<PassHistory | null>(
      "irlens/passes",
      toPositionParams(location),
      token,
    );
    if (token.isCancellationRequested) return;
    if (history) await this.setHistory({ ...history, document, version });
    else if (!isSameVersion) await this.setHistory(undefined);
  }

  private async setHistory(displayed: DisplayedHistory | undefined): Promise<void> {
    if (!displayed && !this.displayed) return;
    this.displayed = displayed;
    this.view.message = displayed?.function ?? "";
    this.changeEmitter.fire();
    await vscode.commands.executeCommand("setContext", "irlens.hasPasses", displayed !== undefined);
    await this.selectCurrentStep();
  }

  private async selectCurrentStep(): Promise<void> {
    const step = this.displayed?.steps[this.displayed.current];
    if (step && this.view.visible) await this.view.reveal(step);
  }
}

/** Each dump renumbers metadata and attribute groups, which would add noise to the diff. */
function normalizeSlotNumbers(ir: string): string {
  return ir.replace(/(?<=[ ({][!#])\d+/g, "N");
}
