/** A text of the server's, in the console's language. */
export function inLocale(text: string): string {
  return text;
}

export function errorText(error: Error): string {
  return inLocale(error.message);
}
