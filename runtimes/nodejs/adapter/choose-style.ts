import type { AdapterSettings } from "#languages/adapter.ts";
import type { HandlerStyle } from "#languages/handler-styles.ts";
import { guessStyle, looksLikeLambda } from "./detect.ts";
import { EntrypointError } from "./entrypoint.ts";
import type { Found } from "./load.ts";
import { signatureOf } from "./signature.ts";
import type { UserFunction } from "./values.ts";

export interface Choice {
  style: HandlerStyle;
  /** Set if nothing spoke for or against `fission`. */
  isDefault?: boolean;
  warning?: string;
}

const FORMS: Partial<Record<HandlerStyle, string>> = {
  fission: "a function (context) or (context, callback)",
  event: "a function (event, context)",
  http: "a function (req, res), an app such as Express's, or a server that listens",
  fetch: "export default { fetch }, or a function (request) that returns a Response",
  lambda: "a function (event, context)",
  yandex: "a function (event, context)",
};

const KINDS = {
  server: { style: "http", what: "an HTTP server" },
  app: { style: "http", what: "an app" },
  fetch: { style: "fetch", what: "an object with fetch()" },
} as const;

/** Throws if no style can call what was found, or if the style that is set cannot. */
export function chooseStyle(found: Found, { style: wanted, convention }: AdapterSettings): Choice {
  const { offer, file, around } = found;
  if (offer.kind !== "function") {
    const { style, what } = KINDS[offer.kind];
    if (wanted && wanted !== style) throw mismatch(file, what, wanted, style);
    return { style };
  }
  const { handler } = offer;
  checkCallable(handler, file);
  if (wanted) return { style: checked(wanted, handler, found) };

  const { style, rival, isDefault } = guessStyle(handler, around);
  if (convention !== "event") return { style, isDefault, warning: rival && doubt(file, style, rival) };
  const likelier = rivalOfEvent(handler, style, found);
  return { style: "event", warning: likelier && doubt(file, "event", likelier) };
}

/** An event may have any field, and its handler any names, so it takes more than a guess to doubt it. */
function rivalOfEvent(
  handler: UserFunction,
  guessed: HandlerStyle,
  { around }: Found,
): HandlerStyle | undefined {
  const [, second] = signatureOf(handler).parameters;
  if (guessed === "fetch" || (guessed === "http" && (second?.methods.length || second?.isPassedOn)))
    return guessed;
  if (!looksLikeLambda(handler, around)) return undefined;
  return guessed === "yandex" ? guessed : "lambda";
}

function checkCallable({ code }: UserFunction, file: string): void {
  const isClass = /^class\b/.test(Function.prototype.toString.call(code));
  const isGenerator = /Generator/.test(Reflect.get(code, Symbol.toStringTag) ?? "");
  if (!isClass && !isGenerator) return;
  throw new EntrypointError(
    `${file} exports a ${isClass ? "class" : "generator"}, which no handler style can call. ` +
      `Export a function, such as async ({ request }) => "Hello", or an app.`,
  );
}

/** A style that is set is believed, unless the function could never answer in it. */
function checked(wanted: HandlerStyle, handler: UserFunction, { file, around }: Found): HandlerStyle {
  const { parameters, isVariadic } = signatureOf(handler);
  const { style, rival } = guessStyle(handler, around);
  const lacksResponse = wanted === "http" && parameters.length < 2 && !isVariadic;
  const needsResponse = wanted !== "http" && style === "http" && !rival && parameters[1]?.methods.length;
  if (FORMS[wanted] && !lacksResponse && !needsResponse) return wanted;
  const names = parameters.map(({ name, members }) => name || `{ ${members.join(", ")} }`);
  throw mismatch(file, `a function (${names.join(", ")})`, wanted, style);
}

function mismatch(file: string, what: string, wanted: HandlerStyle, fitting: HandlerStyle): Error {
  return new EntrypointError(
    `${file} has ${what}, but handler_style is "${wanted}", which calls ${FORMS[wanted] ?? "no Node code"}. ` +
      `Write that, or set handler_style to "${fitting}" or "auto".`,
  );
}

function doubt(file: string, chosen: HandlerStyle, rival: HandlerStyle): string {
  return (
    `The handler in ${file} is called in the style "${chosen}", but it may be written for "${rival}". ` +
    `Set handler_style to the one that is right.`
  );
}
