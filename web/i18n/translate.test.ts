// That every message has a translation is checked by the types.
import { expect, test } from "bun:test";
import fc from "fast-check";
import { settings } from "#functions/settings.ts";
import { codesIn, english } from "#support/messages/catalogue.ts";
import { allCodes, exampleOf } from "#support/messages/examples.suite.ts";
import { parametersOf } from "#support/messages/template.ts";
import { fieldLabels } from "./field-labels.ts";
import { russianMessages } from "./messages/index.ts";
import { translateMessage, translateText } from "./translate.ts";

test("a translation is Russian, and has the parameters of its English", () => {
  expect(Object.keys(russianMessages).sort()).toEqual(allCodes.toSorted());
  const namesIn = (template: string): string[] =>
    [...new Set(parametersOf(template).map(({ name }) => name))].sort();
  for (const code of allCodes) {
    // Which kind of number zod expected makes no difference to a reader.
    const wanted = namesIn(english[code]).filter((name) => !(code.startsWith("number_") && name === "type"));
    expect(namesIn(russianMessages[code]), code).toEqual(wanted);
    if (/[a-z] [a-z]/.test(english[code])) expect(russianMessages[code], code).toMatch(/[а-я]/);
  }
});

test("a user's values pass through a translation unchanged", () => {
  for (const code of allCodes)
    fc.assert(
      fc.property(exampleOf(code), ({ message }) => {
        const russian = translateMessage(message, "ru");
        for (const { name, kind } of parametersOf(english[code]))
          if (kind === "value" || kind === "file") expect(russian).toContain(String(message.params[name]));
      }),
      { numRuns: 3 },
    );
});

test("a sentence is translated the same as the cause of another", () => {
  for (const code of codesIn("sentences"))
    fc.assert(
      fc.property(exampleOf(code), ({ message, text }) => {
        expect(translateText(`The function does not load: main.py, line 3: ${text}`, "ru")).toBe(
          `Функция не загружается: main.py, строка 3: ${translateMessage(message, "ru")}`,
        );
      }),
      { numRuns: 2 },
    );
});

test("every setting has a label", () => {
  expect(Object.keys(fieldLabels)).toEqual(
    expect.arrayContaining(Object.values(settings).map(({ name }) => name)),
  );
});

test.each([
  ["secret_env.API_KEY: is also a plain variable", "Секреты, API_KEY: уже есть среди обычных переменных"],
  [
    "settings.memory_mb: Too small: expected number to be >=32; methods.0: is required; colour: is not a known field",
    "Память: нужно число не меньше 32; Методы: нужно указать; colour: такого поля нет",
  ],
  [
    'The function does not load: index.js, line 2: Cannot find the module "pg/lib". Add "pg" to the dependencies in package.json.',
    "Функция не загружается: index.js, строка 2: Не найден модуль «pg/lib». Добавьте «pg» в зависимости в package.json.",
  ],
  [
    "The function does not load: main.py, line 1: KeyError: has expired",
    "Функция не загружается: main.py, строка 1: KeyError: has expired",
  ],
  [
    'The build failed:\n\nnpm error code E404\nnpm error 404 Not Found\n"npm install" failed (exit code 1).',
    'Сборка не удалась:\n\nnpm error code E404\nnpm error 404 Not Found\n"npm install": ошибка (код выхода 1).',
  ],
  [
    'index.js exports no function named "run". It exports: a default function, month, port (not a function).',
    "index.js не экспортирует функцию «run». Экспортируется: функция по умолчанию, month, port (не функция).",
  ],
  [
    "Version 3 was taken back at 10% of the calls. 4 of its 5 calls failed, and max_error_percent is 2.5.",
    "Версия 3 снята, когда получала 10% вызовов. Вызовов с ошибкой — 4 из 5, а допустимо не больше 2,5%.",
  ],
  ["A sentence of a later release.", "A sentence of a later release."],
])("%j", (text, russian) => {
  expect(translateText(text, "ru")).toBe(russian);
});

test("English changes only the names of fields, and leaves out the namespace", () => {
  expect(translateText("secret_env.API_KEY: is also a plain variable", "en")).toBe(
    "Secrets, API_KEY: is also a plain variable",
  );
  expect(translateText("Package fission-1/shop does not exist.", "en")).toBe("Package shop does not exist.");
  const log = "The build failed:\n\nnpm error 1,000.5 things\nThe build did not finish within 0.5 s.";
  expect(translateText(log, "en")).toBe(log);
});

test("a text that nests without end is cut short, and none of it is lost", () => {
  const text = `${"Will try again: ".repeat(400)}boom`;
  expect(translateText(text, "en")).toBe(text);
});
