export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // The browser starts reading only after the click has returned.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
