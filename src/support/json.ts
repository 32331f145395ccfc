/** The value, or undefined if the text is not JSON. */
export function parseJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

/** What a field such as `spec.source.url` holds, whatever the value's shape. */
export function valueAt(object: unknown, field: string): unknown {
  return field.split(".").reduce((value, step) => Object(value)[step], object);
}

/** Reads a stream that holds one JSON value a line. */
export async function* jsonLines<T>(body: ReadableStream<Uint8Array> | null): AsyncGenerator<T> {
  const decoder = new TextDecoder();
  let unfinished = "";
  for await (const chunk of body ?? []) {
    const lines = (unfinished + decoder.decode(chunk, { stream: true })).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (line.trim() !== "") yield JSON.parse(line);
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
