import * as vscode from "vscode";
import type { Rule } from "./protocol";
import type { ServerManager } from "./server";
import type { VirtualDocuments } from "./virtual-documents";

/** Opens a rule's page beside the editor. Without `id`, prompts for the rule. */
export async function explainRule(
  server: ServerManager,
  virtualDocuments: VirtualDocuments,
  id?: string,
) {
  const rule = id ?? (await pickRule(server));
  if (!rule) return;
  const markdown = await server.sendRequest<string>("irlens/explain", { rule });
  const uri = virtualDocuments.createDocument("rule", `${rule}.md`, markdown);
  await vscode.commands.executeCommand("markdown.showPreviewToSide", uri);
}

/** Prompts for a rule; those reported on the cursor's line are listed first. */
async function pickRule(server: ServerManager): Promise<string | undefined> {
  const editor = vscode.window.activeTextEditor;
  const reportedRuleIds = (editor ? vscode.languages.getDiagnostics(editor.document.uri) : [])
    .filter(({ range }) => range.start.line === editor?.selection.active.line)
    .map(({ code }) => (typeof code === "object" ? code.value : code));
  const items = (await server.sendRequest<Rule[]>("irlens/rules", {}))
    .map(({ id, summary }) => ({ label: id, description: summary }))
    .sort(
      (lhs, rhs) =>
        Number(reportedRuleIds.includes(rhs.label)) - Number(reportedRuleIds.includes(lhs.label)),
    );
  const options = { title: "Explain Rule", matchOnDescription: true };
  return (await vscode.window.showQuickPick(items, options))?.label;
}
