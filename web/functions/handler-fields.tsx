// How a function's code is built and called, where it is created and in its settings.
import type { ReactNode } from "react";
import type { languageStyles, StyleSetting } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { Checkbox, Select, TextArea } from "#web/ui/form.tsx";

// The type keeps this the same as the server's list.
const stylesOf: typeof languageStyles = {
  nodejs: ["fission", "event", "http", "fetch", "lambda", "yandex"],
  python: ["fission", "event", "http", "wsgi", "asgi", "lambda", "yandex"],
};

const descriptions: Record<StyleSetting, string> = {
  auto: t("Automatic"),
  fission: t("Fission's handler"),
  event: t("The sless API's handler"),
  http: t("A request handler or an app"),
  fetch: t("A fetch handler, as in Hono"),
  wsgi: t("A WSGI app, such as Flask or Django"),
  asgi: t("An ASGI app, such as FastAPI"),
  lambda: "AWS Lambda",
  yandex: "Yandex Cloud Functions",
};

export function describeStyle(style: StyleSetting): string {
  return style === "auto" ? descriptions.auto : `${style} · ${descriptions[style]}`;
}

type StyledLanguage = keyof typeof stylesOf;

/** The other languages have one style, and no build variables. */
export function hasHandlerSettings(language: string | null): language is StyledLanguage {
  return language !== null && Object.hasOwn(stylesOf, language);
}

export function StyleField({
  language,
  value,
  onChange,
}: {
  language: StyledLanguage;
  value: StyleSetting;
  onChange(style: StyleSetting): void;
}): ReactNode {
  const styles = stylesOf[language];
  return (
    <Select
      label={t("Handler style")}
      hint={t("How the code is called.")}
      options={Object.fromEntries(["auto" as const, ...styles].map((style) => [style, describeStyle(style)]))}
      value={value}
      onChange={(style) => onChange(style as StyleSetting)}
    />
  );
}

export function StartCommandField({
  value,
  onChange,
}: {
  value: string | null;
  onChange(command: string | null): void;
}): ReactNode {
  return (
    <TextArea
      label={t("Start command")}
      hint={t("Starts any HTTP server in place of a handler. It must listen on $PORT.")}
      className="mono"
      rows={2}
      value={value ?? ""}
      onChange={(text) => onChange(text || null)}
    />
  );
}

/** Perl has no builder, and Go, PHP and Ruby run a command only for a server. */
export function takesBuildCommand(language: string | null, startCommand: string | null): boolean {
  return hasHandlerSettings(language) || (startCommand !== null && language !== "perl");
}

/** Null leaves the command to the language, and `""` runs none. */
export function BuildCommandField({
  value,
  onChange,
}: {
  value: string | null;
  onChange(command: string | null): void;
}): ReactNode {
  return (
    <>
      <TextArea
        label={t("Build command")}
        hint={t(
          "Runs after dependencies are installed. If it is empty, Node runs its build script where that is needed.",
        )}
        className="mono"
        rows={2}
        disabled={value === ""}
        value={value ?? ""}
        onChange={(text) => onChange(text || null)}
      />
      <Checkbox
        label={t("Run no build command")}
        checked={value === ""}
        onChange={(isOff) => onChange(isOff ? "" : null)}
      />
    </>
  );
}
