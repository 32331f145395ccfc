import { ANY_METHOD } from "#functions/function-route.ts";
import { parseDuration } from "#support/duration.ts";
import { say } from "#support/messages/index.ts";
import { isDataKey, isDnsLabel, isLabelKey, isLabelValue } from "#support/names.ts";
import { parseQuantity } from "#support/quantity.ts";
import type { Validator } from "#terraform-plugin/index.ts";

export function dnsLabel(longest = 63): Validator<string> {
  return (name) =>
    isDnsLabel(name, longest) ? undefined : `"${name}" ${say("bad_name", { limit: longest })}.`;
}

export function between(least: number, most = 2 ** 31 - 1): Validator<number> {
  return (value) => {
    if (value < least) return `It must be at least ${least}, not ${value}.`;
    return value > most ? `It must be at most ${most}, not ${value}.` : undefined;
  };
}

/** Makes a sentence of a complaint such as `must start with "/"`. */
export function quoting(validate: (value: string) => string | undefined): Validator<string> {
  return (value) => {
    const complaint = validate(value);
    return complaint && `"${value}" ${complaint}.`;
  };
}

function shaped(holds: (value: string) => boolean, shape: string): Validator<string> {
  return quoting((value) => (holds(value) ? undefined : `is not ${shape}`));
}

export const labelKey = shaped(isLabelKey, "a label key, such as team or example.com/team");
export const labelValue = shaped(isLabelValue, "a label value: at most 63 letters, digits, -, _ and .");
export const dataKey = shaped(isDataKey, "a file name of letters, digits, -, _ and .");
export const httpUrl = shaped(
  (url) => /^https?:$/.test(URL.parse(url)?.protocol ?? ""),
  "an http or https URL",
);

export const duration = {
  validate: shaped((text) => Boolean(parseDuration(text)), "a duration, such as 30s, 10m or 1h30m"),
  equal: (a: string, b: string): boolean => parseDuration(a) === parseDuration(b),
};

export const quantity = {
  validate: shaped((text) => parseQuantity(text) !== undefined, "a quantity, such as 500m or 256Mi"),
  equal: (a: string, b: string): boolean => parseQuantity(a) === parseQuantity(b),
};

export function withoutNul(text: string): string | undefined {
  return text.includes("\0") ? "It must not hold a NUL character." : undefined;
}

export function notEmpty(values: readonly unknown[]): string | undefined {
  return values.length > 0 ? undefined : "At least one is needed.";
}

export function anyMethodAlone(methods: string[]): string | undefined {
  return methods.length > 1 && methods.includes(ANY_METHOD)
    ? 'Give "*" alone, or a list of methods.'
    : undefined;
}
