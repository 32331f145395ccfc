/** The ways in which an adapter can call the user's code. Each is a file under `runtimes/<language>`. */
export const handlerStyles = [
  "fission",
  "event",
  "http",
  "fetch",
  "wsgi",
  "asgi",
  "lambda",
  "yandex",
] as const;
export type HandlerStyle = (typeof handlerStyles)[number];

/** This is separate from `Language`, so that the `sless` provider can use it without loading the adapters. */
export const languageStyles = {
  nodejs: ["fission", "event", "http", "fetch", "lambda", "yandex"],
  python: ["fission", "event", "http", "wsgi", "asgi", "lambda", "yandex"],
} as const;

/** The values of the `handler_style` setting. With `auto` the adapter picks a style as the code loads. */
export const styleSettings = ["auto", ...handlerStyles] as const;
export type StyleSetting = (typeof styleSettings)[number];

/** Whether code of this style routes by itself, and so expects every method and every path under its route. */
export function isApp(style: HandlerStyle | undefined): boolean {
  return style !== undefined && style !== "fission" && style !== "event";
}

/** Whether the handler's context includes the function's timeout. */
export function seesTimeout(style: HandlerStyle | undefined): boolean {
  return style === "lambda" || style === "yandex";
}
