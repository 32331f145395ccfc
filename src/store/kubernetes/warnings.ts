// Kubernetes' `Warning` header, which kubectl prints.

/** Headers are not Unicode, so each character outside printable ASCII becomes a question mark. */
export function warningHeader(text: string): string {
  return `299 - "${text.replace(/[^ -~]/gu, "?").replace(/["\\]/g, "\\$&")}"`;
}

export function warningsIn(headers: Headers): string[] {
  const quoted = (headers.get("warning") ?? "").matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g);
  return Array.from(quoted, ([, text = ""]) => text.replace(/\\(.)/g, "$1"));
}
