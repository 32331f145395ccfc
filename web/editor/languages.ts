import { go } from "@codemirror/lang-go";
import { javascript } from "@codemirror/lang-javascript";
import { json } from "@codemirror/lang-json";
import { php } from "@codemirror/lang-php";
import { python } from "@codemirror/lang-python";
import { indentUnit, StreamLanguage } from "@codemirror/language";
import { perl } from "@codemirror/legacy-modes/mode/perl";
import { ruby } from "@codemirror/legacy-modes/mode/ruby";
import type { Extension } from "@codemirror/state";

const fourSpaces = indentUnit.of("    ");

const byName: [RegExp, () => Extension][] = [
  [/\.[cm]?js$/, () => javascript()],
  [/\.[cm]?ts$/, () => javascript({ typescript: true })],
  [/\.[jt]sx$/, () => javascript({ typescript: true, jsx: true })],
  [/\.json$/, json],
  [/\.py$/, () => [python(), fourSpaces]],
  [/\.go$/, () => [go(), indentUnit.of("\t")]],
  [/\.php$/, () => [php(), fourSpaces]],
  [/(\.rb|Gemfile)$/, () => StreamLanguage.define(ruby)],
  [/\.p[lm]$/, () => [StreamLanguage.define(perl), fourSpaces]],
];

export function languageOf(path: string): Extension {
  return byName.find(([pattern]) => pattern.test(path))?.[1]() ?? [];
}
