import { html } from "hono/html";

/** The `html` tag escapes every value that is put in it. */
export function page(base: string, greeting: string) {
  return html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>${greeting}</title>
    <link rel="stylesheet" href="${base}/static/style.css" />
  </head>
  <body>
    <h1>${greeting}</h1>
    <form action="${base}/">
      <label>Your name <input name="name" required /></label>
      <button type="submit">Greet me</button>
    </form>
    <p><a href="${base}/api/greeting">The same as JSON</a></p>
  </body>
</html>`;
}
