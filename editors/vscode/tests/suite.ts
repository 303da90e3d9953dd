import { after, before, test } from "node:test";
import { Workbench } from "./workbench.ts";

/** Shares one window among the tests of a file, because startup takes longer than the tests. */
export function createSuite(
  trusted: boolean,
  createFiles: (workspaceDirectory: string) => Record<string, string>,
) {
  const workbench = new Workbench();
  before(async () => {
    for (const [name, text] of Object.entries(createFiles(workbench.workspaceDirectory)))
      workbench.writeFile(name, text);
    await workbench.startSession({ trusted });
  });
  after(() => workbench.stopSession());

  const defineTest = (name: string, body: () => Promise<void>) =>
    test(name, () =>
      body().catch(async (error) => {
        await workbench.saveScreenshot(`failed-${name.replace(/\W+/g, "-")}`);
        throw error;
      }),
    );
  return { workbench, defineTest };
}
