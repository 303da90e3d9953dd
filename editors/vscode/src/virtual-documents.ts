import * as vscode from "vscode";

const SCHEME = "irlens";

/** Read-only documents with fixed content: the sides of a diff, and rule pages. */
export class VirtualDocuments implements vscode.Disposable {
  private readonly contentById = new Map<string, string>();
  private lastId = 0;
  private readonly subscriptions = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => this.contentById.get(uri.query),
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      if (uri.scheme === SCHEME) this.contentById.delete(uri.query);
    }),
  );

  /** The menus in package.json match on `kind`; the extension of `name` selects the language. */
  createDocument(kind: "preview" | "passes" | "rule", name: string, text: string): vscode.Uri {
    const query = String(++this.lastId);
    this.contentById.set(query, text);
    return vscode.Uri.from({ scheme: SCHEME, path: `/${kind}/${name}`, query });
  }

  /** Opens a diff editor and returns the URI of `modifiedText`. */
  async openDiff(
    kind: "preview" | "passes",
    title: string,
    originalText: string,
    modifiedText: string,
  ) {
    const originalUri = this.createDocument(kind, "before.ll", originalText);
    const modifiedUri = this.createDocument(kind, "after.ll", modifiedText);
    await vscode.commands.executeCommand("vscode.diff", originalUri, modifiedUri, title, {
      preview: true,
    });
    return modifiedUri;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
