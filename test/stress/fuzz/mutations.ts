import fc from "fast-check";

const AWKWARD = [
  ..."\0\r\n\t \"'`\\/%.,:;=*?#@-+{}[]()<>0",
  ...["é", "\ufeff", "\ud800", "😀", "%2e", "%2F", "..", "\r\n", "__proto__", "constructor"],
  ...["-1", "1e999", "9".repeat(25), "9".repeat(400)],
];

/** A valid input after a few slips: pieces of it cut, doubled, or replaced by what parsers trip over. */
export function damaged(samples: string[]) {
  const slip = fc.record({
    at: fc.nat(),
    cut: fc.nat(6),
    put: fc.oneof(fc.constantFrom("", undefined), fc.constantFrom(...AWKWARD), fc.string({ maxLength: 3 })),
  });
  return fc.tuple(fc.constantFrom(...samples), fc.array(slip, { maxLength: 4 })).map(([sample, slips]) =>
    slips.reduce((text, { at, cut, put }) => {
      const start = at % (text.length + 1);
      const piece = text.slice(start, start + cut);
      return text.slice(0, start) + (put ?? piece + piece) + text.slice(start + cut);
    }, sample),
  );
}

/** One piece of a valid input over and over, which is what makes a regular expression backtrack. */
export interface Stretch {
  before: string;
  repeated: string;
  after: string;
}

export function stretches(samples: string[]) {
  const piece = fc.oneof(fc.integer({ min: 1, max: 13 }), fc.constant(1), fc.constantFrom(...AWKWARD));
  return fc
    .tuple(fc.constantFrom(...samples), fc.nat(), piece, fc.boolean())
    .map(([sample, at, piece, isCutShort]): Stretch => {
      const start = at % sample.length;
      const repeated = typeof piece === "string" ? piece : sample.slice(start, start + piece);
      return { before: sample.slice(0, start), repeated, after: isCutShort ? "!" : sample.slice(start) };
    });
}

export function stretched({ before, repeated, after }: Stretch, length: number) {
  return before + repeated.repeat(length / repeated.length) + after;
}
