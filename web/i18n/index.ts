import { russian } from "./russian/index.ts";

const KEY = "sless.locale";

export const locale: "en" | "ru" =
  [localStorage.getItem(KEY), ...navigator.languages]
    .map((tag) => tag?.split("-")[0])
    .find((language) => language === "en" || language === "ru") ?? "en";

export function chooseLocale(chosen: string): void {
  localStorage.setItem(KEY, chosen);
  location.reload();
}

/** The English text is the key, so text without a translation does not compile. */
export function t(text: keyof typeof russian, values: Record<string, string | number> = {}): string {
  return (locale === "ru" ? russian[text] : text).replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}
