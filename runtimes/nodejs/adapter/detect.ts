/**
 * Guesses the style of a plain function from its text. A function that works as `fission` must stay so, and
 * therefore another style needs evidence: what the function does with its parameters, and then their names.
 */
import type { HandlerStyle } from "#languages/handler-styles.ts";
import { RESULT_KEYS } from "./cloud-result.ts";
import { type Parameter, type Signature, signatureOf } from "./signature.ts";
import { codeOf, objectsIn } from "./source-text.ts";
import { hasMethods, type UserFunction } from "./values.ts";

export interface Guess {
  style: HandlerStyle;
  /** Set if the text says nothing either way, as that of `() => "hello"` does. */
  isDefault?: boolean;
  /** Another style that the function may well have. */
  rival?: HandlerStyle;
}

/** What lies around the function. It is read only if the function's own text does not decide. */
export interface Surroundings {
  /** The entry file's text. */
  source: string;
  /** That, and the text of the files that it imports by a relative path. */
  allSource(): string;
  dependencies(): string[];
}

const RESPONSE_METHOD =
  /^(end|write|writeHead|setHeader|send|sendFile|sendStatus|json|status|set|redirect|type)$/;
const REQUEST_METHOD = /^(json|text|arrayBuffer|formData|blob|bytes|clone)$/;
const EVENT_FIELD =
  /^(httpMethod|requestContext|rawPath|rawQueryString|routeKey|(multiValueQ|q)ueryStringParameters|multiValueHeaders|pathParameters|isBase64Encoded)$/;
const PLAIN_EVENT_FIELD = /^(body|headers|path|cookies|url|params|Records|messages)$/;
const CONTEXT_FIELD =
  /^(awsRequestId|requestId|function(Name|Version|FolderId)|getRemainingTimeInMillis|getPayload|token|memoryLimitInMB|callbackWaitsForEmptyEventLoop|invokedFunctionArn|log(Group|Stream)Name|succeed|fail|done)$/;
const LAMBDA_LIBRARY =
  /serverless-(http|express)|aws-lambda|@middy\/|lambda-api|@yandex-cloud\/function-types|\bisBase64Encoded\b/;
const FISSION_CONTEXT =
  /\b(context|ctx|req|event)\??\.(request|response)\b|\(\s*\{\s*(request|response)\s*[,:}]/;

const UNUSED: Parameter = {
  name: "",
  members: [],
  methods: [],
  isUsed: false,
  isCalled: false,
  isPassedOn: false,
};

interface Subject extends Signature {
  first: Parameter;
  second: Parameter;
  third: Parameter;
  handler: UserFunction;
  around: Surroundings;
}

export function guessStyle(handler: UserFunction, around: Surroundings): Guess {
  const signature = signatureOf(handler);
  const [first = UNUSED, second = UNUSED, third = UNUSED] = signature.parameters;
  const subject = { ...signature, first, second, third, handler, around };
  const guess = byUse(subject) ?? byResult(subject) ?? byWhatItWraps(subject) ?? byNames(subject);
  return guess.style === "lambda" && isForYandex(subject) ? { ...guess, style: "yandex" } : guess;
}

/** Whether a function that is run as `event` would expect a cloud's event, or be expected to set a status. */
export function looksLikeLambda(handler: UserFunction, { source }: Surroundings): boolean {
  const { parameters, body } = signatureOf(handler);
  return (
    parameters[0]?.members.some((name) => EVENT_FIELD.test(name)) ||
    objectsIn(body).some(isLambdaResult) ||
    LAMBDA_LIBRARY.test(source)
  );
}

function byUse({ first, second, third, handler, body }: Subject): Guess | undefined {
  const has = (names: string[], pattern: RegExp): boolean => names.some((name) => pattern.test(name));
  if (has(second.methods, RESPONSE_METHOD) && !second.isCalled) return { style: "http" };
  if (has(first.members, /^(request|response)$/)) return { style: "fission" };
  const isMiddy = hasMethods(handler.code, "use", "before", "after");
  if (isMiddy || has(first.members, EVENT_FIELD)) return { style: "lambda" };
  if (second.isCalled) return { style: "fission" };
  if (isRequestAndResponse(first, second)) return undefined;

  const readsRequest = has(first.members, /^(url|method|headers|body|signal)$/) && /\bResponse\b/.test(body);
  if (readsRequest || has(first.methods, REQUEST_METHOD)) return { style: "fetch" };
  const isLambda =
    third.isCalled || has(second.members, CONTEXT_FIELD) || has(first.members, PLAIN_EVENT_FIELD);
  return isLambda ? unlessFission("lambda", answersAsFission(body)) : undefined;
}

function answersAsFission(code: string): boolean {
  const objects = objectsIn(code);
  return objects.some(isFissionResult) && !objects.some(isLambdaResult);
}

function byResult({ first, second, body, around }: Subject): Guess | undefined {
  if (!/\bstatus(Code)?\b/.test(body) || isRequestAndResponse(first, second)) return undefined;
  const objects = objectsIn(body);
  const results = objects.filter(isLambdaResult);
  if (objects.some(isFissionResult))
    return { style: "fission", rival: results.length > 0 ? "lambda" : undefined };
  if (results.length === 0) return undefined;
  // A status code alone is often data, and a context that is passed on is probably Fission's.
  const isWhole = results.some((result) => result.size > 1) || isEvent(first);
  const passesContext = first.isPassedOn && (isContext(first) || FISSION_CONTEXT.test(around.allSource()));
  return unlessFission("lambda", !isWhole || passesContext);
}

/** For a function that hands its parameters to other code. */
function byWhatItWraps(subject: Subject): Guess | undefined {
  const { first, second, isVariadic, handler, around } = subject;
  if (!isVariadic && !first.isPassedOn && !second.isPassedOn) return undefined;
  const code = codeOf(around.allSource());
  const isOwnCode = around.allSource().includes(Function.prototype.toString.call(handler.code));
  const hasFissionSigns = FISSION_CONTEXT.test(code);
  if (isRequestAndResponse(first, second)) return unlessFission("http", hasFissionSigns && isOwnCode);
  if (isContext(first)) return undefined;
  if (!LAMBDA_LIBRARY.test(code)) return hasFissionSigns ? { style: "fission" } : byRestOfFile(subject, code);
  // Koa's `ctx.request` is no sign of Fission, in an app that a library has wrapped for Lambda.
  return unlessFission("lambda", hasFissionSigns && (isOwnCode || !second.isPassedOn));
}

function unlessFission(style: HandlerStyle, mayBeFission: boolean): Guess {
  return mayBeFission ? { style: "fission", rival: style } : { style };
}

function byRestOfFile({ first, second, around }: Subject, code: string): Guess | undefined {
  const objects = objectsIn(code);
  if (objects.some(isLambdaResult) && !objects.some(isFissionResult))
    return { style: "lambda", rival: isEvent(first) ? undefined : "fission" };
  if (isEvent(first) && around.dependencies().some((name) => LAMBDA_LIBRARY.test(name)))
    return { style: "lambda" };
  if (/\(\s*req(uest)?\s*,\s*res(ponse)?\s*[,)]/.test(code) && !first.name)
    return { style: "http", rival: "fission" };
  if (isEvent(first) && /context$/i.test(second.name) && second.isPassedOn)
    return objects.some(isFissionResult)
      ? { style: "fission", rival: "lambda" }
      : { style: "lambda", rival: "fission" };
  return undefined;
}

function byNames({ first, second, third, mayReturnPromise, body, around }: Subject): Guess {
  if (isRequestAndResponse(first, second)) return { style: "http" };
  if (!isEvent(first)) return { style: "fission", isDefault: !isContext(first) };
  // As `fission` it would never have answered, since it has a callback that it does not use.
  const neverAnswered = second.name !== "" && !second.isPassedOn && !mayReturnPromise;
  const showsEvent = new RegExp(String.raw`stringify\(\s*${first.name}\b`).test(body);
  const objects = objectsIn(codeOf(around.allSource()));
  const isLambda = neverAnswered || showsEvent || third.isUsed || objects.some(isLambdaResult);
  if (isLambda && !objects.some(isFissionResult)) return { style: "lambda" };
  return { style: "fission", isDefault: true, rival: "lambda" };
}

/** The two clouds' handlers look alike, so only what Lambda would get wrong counts. */
function isForYandex({ first, second, body, around }: Subject): boolean {
  if (/\b(rawPath|rawQueryString|awsRequestId|requestContext\??\.http)\b/.test(body)) return false;
  const results = objectsIn(body).filter((object) => object.has("body") && hasOnly(object, RESULT_KEYS));
  const capitalised = /\bheaders\??\.?(?:\[\s*")?([A-Z][\w-]*)/.exec(body)?.[1];
  return (
    second.members.some((name) => /^(getPayload|token|requestId|functionFolderId)$/.test(name)) ||
    first.members.some((name) => /^(url|params|multiValueParams|pathParams|messages)$/.test(name)) ||
    (capitalised !== undefined && !body.includes(capitalised.toLowerCase())) ||
    (results.length > 0 &&
      !/\bstatusCode\b/.test(body) &&
      /(return|=>)\s*\(?\s*\{\s*"?(body|headers)\b/.test(body)) ||
    around.dependencies().includes("@yandex-cloud/function-types")
  );
}

function isContext({ name }: Parameter): boolean {
  return name === "context" || name === "ctx";
}

function isEvent({ name }: Parameter): boolean {
  return /^_?(event|evt)(_|\d*)$/.test(name);
}

function isRequestAndResponse(first: Parameter, second: Parameter): boolean {
  return (
    second.members.includes("statusCode") ||
    (/^_?(req|request|incoming)?\d*$/.test(first.name) &&
      /^(res|resp|response|outgoing)\d*$/.test(second.name) &&
      second.isUsed)
  );
}

function isLambdaResult(object: Map<string, string>): boolean {
  const status = object.get("statusCode");
  const isValid =
    status !== undefined &&
    (/^[2-5]\d\d$/.test(status) || !/^[\d"]/.test(status) || /^"[2-5]\d\d"$/.test(status));
  return isValid && hasOnly(object, RESULT_KEYS);
}

function isFissionResult(object: Map<string, string>): boolean {
  const status = object.get("status");
  const isValid =
    status !== undefined && (/^[2-5]\d\d$/.test(status) || (object.has("body") && !status.startsWith('"')));
  return isValid && hasOnly(object, ["status", "body", "headers"]);
}

function hasOnly(object: Map<string, string>, keys: string[]): boolean {
  return [...object.keys()].every((key) => keys.includes(key));
}
