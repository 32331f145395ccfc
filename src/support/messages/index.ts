// Makes messages from the catalogue. docs/development/extending.md says how to add one.

import { english, type MessageCode, type TemplateOf } from "./catalogue.ts";
import { fill, type ParameterNames } from "./template.ts";

export interface Message {
  code: MessageCode;
  /** A value is text, or the message that the text is. */
  params: Record<string, string | Message>;
}

type Params<Code> = [ParameterNames<TemplateOf<Code>>] extends [never]
  ? []
  : [params: Record<ParameterNames<TemplateOf<Code>> & string, string | number | undefined>];

/** For a `Problem`, whose answer then has the code and the parameters beside the text. */
export function coded<Code extends MessageCode>(code: Code, ...[params]: Params<Code>): Message {
  const texts = Object.entries(params ?? {}).map(([name, value]) => [name, String(value)]);
  return { code, params: Object.fromEntries(texts) };
}

/** The English text, for whatever is stored, printed or put into another message. */
export function say<Code extends MessageCode>(code: Code, ...params: Params<Code>): string {
  return inEnglish(coded(code, ...params));
}

export function aboutField(field: string, reason: string): Message {
  return coded("field_invalid", { field, reason });
}

export function inEnglish(message: string | Message | Message[]): string {
  if (typeof message === "string") return message;
  if (Array.isArray(message)) return message.map(inEnglish).join("; ");
  return fill(english[message.code], (name) => inEnglish(message.params[name] ?? ""));
}
