import * as vscode from "vscode";
import { CursorTracker } from "./cursor";
import { OptRunner } from "./opt";
import { PassHistoryView } from "./passes";
import { addPreviewAction, TransformPreview } from "./preview";
import { explainRule } from "./rules";
import { ServerManager } from "./server";
import { VirtualDocuments } from "./virtual-documents";
import { WebviewPanelHost } from "./webviews";

let activeServer: ServerManager | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const server = new ServerManager(context, { provideCodeActions: addPreviewAction });
  activeServer = server;
  const cursor = new CursorTracker();
  const virtualDocuments = new VirtualDocuments();
  const preview = new TransformPreview(server, virtualDocuments);
  const graphPanel = new WebviewPanelHost("graph", context, server, cursor);
  const framePanel = new WebviewPanelHost("frame", context, server, cursor);
  const passHistory = new PassHistoryView(server, cursor, virtualDocuments);
  const optRunner = new OptRunner(context);
  context.subscriptions.push(
    server,
    cursor,
    virtualDocuments,
    graphPanel,
    framePanel,
    passHistory,
    optRunner,
  );

  const commands = {
    previewTransform: () => preview.showPreview(),
    applyPreview: () => preview.applyPreview(),
    explainRule: (ruleId?: string) => explainRule(server, virtualDocuments, ruleId),
    showGraph: () => graphPanel.showPanel(),
    showFrame: framePanel.showPanel.bind(framePanel),
    runPasses: () => optRunner.runPasses(),
    showPasses: () => passHistory.showView(),
    openPass: (index: number) => passHistory.openPassDiff(index),
    previousPass: () => passHistory.openAdjacentPassDiff(-1),
    nextPass: () => passHistory.openAdjacentPassDiff(1),
    revealPass: passHistory.revealNode.bind(passHistory),
    showStatus: () => server.showStatus(),
    restart: () => server.restartClient(),
    showLog: () => server.log.show(),
  };
  for (const [name, handler] of Object.entries(commands)) {
    context.subscriptions.push(vscode.commands.registerCommand(`irlens.${name}`, handler));
  }
  await server.restartClient();
}

export async function deactivate(): Promise<void> {
  await activeServer?.stopClient();
}
