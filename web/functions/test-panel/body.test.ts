import { expect, test } from "bun:test";
import { bodyOf, fileNameOf } from "./body.ts";

function received(hex: string, type = "") {
  const bytes = Buffer.from(hex, "hex");
  return bodyOf({ response_raw: "", response_base64: bytes.toBase64(), headers: { "content-type": type } });
}

test.each([
  ["d0b60a09", "", "ж\n\t"],
  ["efbbbf61", "text/csv", "a"],
  ["e6", "text/plain; charset=windows-1251", "ж"],
  ["61", "text/plain; charset=unheard-of", "a"],
  ["e6", "text/plain", undefined],
  ["610062", "application/octet-stream", undefined],
])("%s as %p is the text %p, and keeps its bytes", (hex, type, text) => {
  expect(received(hex, type).text).toBe(text);
  expect(received(hex, type).bytes.toHex()).toBe(hex);
});

test("a download is named by the response, or by its type", () => {
  expect(fileNameOf("f", received("ff"), 'attachment; filename="report.pdf"')).toBe("report.pdf");
  expect(fileNameOf("f", received("ff", "image/png"))).toBe("f-response.png");
  expect(fileNameOf("f", received("ff", "application/octet-stream"))).toBe("f-response.bin");
  expect(fileNameOf("f", received("61", "text/plain"))).toBe("f-response.txt");
});
