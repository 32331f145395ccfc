// Puts the server's messages into a language. Whatever is not a message of the catalogue stays as it came.

import { english } from "#support/messages/catalogue.ts";
import type { Message } from "#support/messages/index.ts";
import { recognise, recognisePhrase } from "#support/messages/recognise.ts";
import { fill, type Kind, parametersOf } from "#support/messages/template.ts";
import { type Language, labelOf } from "./field-labels.ts";
import { russianMessages } from "./messages/index.ts";

/** Causes nest a few levels. A text that nests deeper is made up, and the limit keeps its cost linear. */
const DEEPEST = 10;

export function translateText(text: string, language: Language, depth = 0): string {
  if (depth > DEEPEST) return text;
  return recognise(text)
    .map((part) => (typeof part === "string" ? part : translateMessage(part, language, depth)))
    .join("");
}

export function translateMessage({ code, params }: Message, language: Language, depth = 0): string {
  const parameters = parametersOf(english[code]);
  return fill((language === "ru" ? russianMessages : english)[code], (name) => {
    const value = params[name] ?? "";
    if (typeof value !== "string") return translateMessage(value, language, depth + 1);
    const kind = parameters.find((parameter) => parameter.name === name)?.kind ?? "value";
    return translateValue(value, kind, language, depth + 1);
  });
}

function translateValue(value: string, kind: Kind, language: Language, depth: number): string {
  switch (kind) {
    case "field":
      return labelOf(value, language);
    case "key":
      return value.slice(value.indexOf("/") + 1);
    case "number":
      return language === "ru" ? value.replaceAll(",", "\u00a0").replace(".", ",") : value;
    case "time":
      return language === "ru" ? new Date(value).toLocaleString("ru", { timeZoneName: "short" }) : value;
    case "message":
      return translateText(value, language, depth);
    case "list":
      // A single word is a name of the user's, even if it is also a phrase.
      return value.replace(/[^,\s](?:\([^()]*\)|[^,])*/g, (item) =>
        item.includes(" ") ? translatePhrase(item, language, depth) : item,
      );
    case "sentence":
    case "reason":
    case "phrase":
    case "term":
      return translatePhrase(value, language, depth);
    default:
      return value;
  }
}

function translatePhrase(text: string, language: Language, depth: number): string {
  const message = depth > DEEPEST ? undefined : recognisePhrase(text);
  return message ? translateMessage(message, language, depth) : translateText(text, language, depth);
}
