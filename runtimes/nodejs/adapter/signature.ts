import { codeOf, keyOf, listAt } from "./source-text.ts";
import type { UserFunction } from "./values.ts";

/** How a function's own text uses one of its parameters. */
export interface Parameter {
  /** Empty for one that is taken apart in place. */
  name: string;
  /** The properties that are read or set. */
  members: string[];
  /** The properties that are called. */
  methods: string[];
  isUsed: boolean;
  isCalled: boolean;
  /** Whether it is used whole, so that other code may do anything with it. */
  isPassedOn: boolean;
}

export interface Signature {
  parameters: Parameter[];
  /** Whether it may use more than its parameters show, as a wrapper or a bound function does. */
  isVariadic: boolean;
  mayReturnPromise: boolean;
  /** What follows the parameters, as `codeOf` gives it. */
  body: string;
}

const OF_FUNCTIONS = ["call", "apply", "bind"];

export function signatureOf({ code: handler }: UserFunction): Signature {
  const code = codeOf(Function.prototype.toString.call(handler));
  const lone = /^(?:async\s+)?([\w$]+)\s*=>/.exec(code);
  const { items, end } = lone
    ? { items: [lone[1] ?? ""], end: lone[0].length }
    : listAt(code, code.indexOf("("));
  const body = code.slice(end);
  return {
    parameters: items.filter((item) => !item.startsWith("...")).map((item) => parameterOf(item, body)),
    isVariadic: items.some((item) => item.startsWith("...")) || /\barguments\b|\[native code\]/.test(body),
    mayReturnPromise: /^async\b|Promise|\.then\b|__awaiter|__async/.test(code),
    body,
  };
}

function parameterOf(item: string, body: string): Parameter {
  if (item.startsWith("{")) {
    const members = listAt(item, 0).items.map(keyOf);
    return { name: "", members, methods: [], isUsed: true, isCalled: false, isPassedOn: false };
  }
  const name = keyOf(item);
  const found: Parameter = {
    name,
    members: [],
    methods: [],
    isUsed: false,
    isCalled: false,
    isPassedOn: false,
  };
  for (const { 0: word, index } of body.matchAll(/(?<![\w$"]|[^.]\.)[\w$]+/g)) {
    if (word === name)
      noteUse(
        found,
        body.slice(Math.max(index - 400, 0), index),
        body.slice(index + word.length, index + 200),
      );
  }
  return found;
}

function noteUse(parameter: Parameter, before: string, after: string): void {
  const isKey = /^\s*:/.test(after) && /[{,]\s*$/.test(before);
  if (isKey) return;
  parameter.isUsed = true;
  const [, member, call] = /^\s*(?:\??\.\s*|(?:\?\.)?\[\s*")([\w$]+)(?:"\s*\])?\s*(\()?/.exec(after) ?? [];
  const isTakenApart = /\}\s*=\s*$/.test(before);
  if (member && !OF_FUNCTIONS.includes(member)) {
    parameter.members.push(member);
    if (call) parameter.methods.push(member);
  } else if (
    member ||
    /^\s*(\?\.)?\(/.test(after) ||
    /\b(setTimeout|setImmediate|nextTick|then)\(\s*$/.test(before)
  ) {
    parameter.isCalled = true;
  } else if (isTakenApart) parameter.members.push(...keysOfLastPattern(before));
  else parameter.isPassedOn = true;
}

function keysOfLastPattern(code: string): string[] {
  const start = [...code.matchAll(/\b(?:const|let|var)\s*\{|[(,]\s*\{/g)].at(-1)?.index ?? 0;
  return listAt(code, code.indexOf("{", start)).items.map(keyOf);
}
