const ERRNO_MESSAGES: Record<string, string> = {
  ENOENT: "no such file",
  EACCES: "permission denied",
};

/** Formats `error` for a notification or the log. */
export function formatError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return ERRNO_MESSAGES[String((error as NodeJS.ErrnoException).code)] ?? error.message;
}
