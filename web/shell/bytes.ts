import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";

/** Unlike `crypto.randomUUID`, this works on a page that came over plain HTTP. */
export function randomHex(bytes: number): string {
  return bytesToHex(randomBytes(bytes));
}

export function fromBase64(base64: string): Uint8Array<ArrayBuffer> {
  const binary = atob(base64);
  return new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
}

export function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}
