// What every app in apps/ is asked, on its own server and on sless.
import { deflateSync, gzipSync } from "node:zlib";
import type { RawRequest } from "./send.ts";

export const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, index) => index));
const LARGE = Buffer.alloc(3 << 20, EVERY_BYTE);

const post = (path: string, type: string, body: RawRequest["body"], headers = {}): RawRequest => ({
  method: "POST",
  path,
  headers: { "content-type": type, ...headers },
  body,
});

const multipart = (content: Buffer) =>
  post(
    "/upload",
    "multipart/form-data; boundary=edge",
    Buffer.concat([
      Buffer.from('--edge\r\ncontent-disposition: form-data; name="note"\r\n\r\nZoë\r\n--edge\r\n'),
      Buffer.from('content-disposition: form-data; name="file"; filename="a b.bin"\r\n'),
      Buffer.from("content-type: application/octet-stream\r\n\r\n"),
      content,
      Buffer.from("\r\n--edge--\r\n"),
    ]),
  );

const JSON_TYPE = "application/json";
const FORM_TYPE = "application/x-www-form-urlencoded";

const withBodies = ["POST", "PUT", "PATCH", "DELETE", "OPTIONS"].map((method) => [
  `${method} with a body`,
  { ...post("/echo/a", "text/plain", `by ${method}`), method },
]);

export const requests: Record<string, RawRequest> = {
  ...Object.fromEntries(withBodies),
  GET: { path: "/echo/a" },
  HEAD: { method: "HEAD", path: "/static/letters.txt" },
  "POST with no body": { method: "POST", path: "/echo/a", body: "" },
  "a method that the path does not take": { method: "PUT", path: "/healthz", body: "" },
  "an unknown path": { path: "/nowhere" },
  "the root": { path: "/" },
  "a slash at the end": { path: "/echo/a/b/" },
  "an escaped slash, space and percent sign": { path: "/echo/a%2Fb/c%20d/100%25" },
  "a path in UTF-8": { path: "/echo/%D0%BF%D1%83%D1%82%D1%8C/%e2%82%ac" },
  "a path with reserved characters": { path: "/echo/a+b;c=d,e:f@g/%3F%23" },
  "a repeated query": { path: "/echo/a?x=1&x=2&y=&z&x=3" },
  "an escaped query": { path: "/echo/a?a+b=c%20d%2B&u=%C3%A9&k%5B%5D=1&next=/a?b=c" },
  "a repeated header": { path: "/echo/a", headers: { "x-tag": ["one", "two"] } },
  "a header in Latin-1": { path: "/echo/a", headers: { "x-tag": "café" } },
  cookies: { path: "/echo/a", headers: { cookie: 'a=1; b="x y"; c=%C3%A9' } },
  "cookies that are set": { path: "/cookies" },
  "every byte": post("/echo/a", "application/octet-stream", EVERY_BYTE),
  "3 MB of bytes": post("/echo/a", "application/octet-stream", LARGE),
  "JSON as bytes": post("/echo/a", JSON_TYPE, '{\n "id": 9007199254740993 }'),
  JSON: post("/json", JSON_TYPE, '{"word": "Zoë", "list": [1, null]}'),
  "JSON that is a number": post("/json", JSON_TYPE, "7"),
  "broken JSON": post("/json", JSON_TYPE, '{"word": '),
  "JSON in UTF-16": post("/json", `${JSON_TYPE}; charset=utf-16le`, Buffer.from('{"word":"é"}', "utf16le")),
  "JSON with a byte order mark": post("/json", JSON_TYPE, '\uFEFF{"word":"é"}'),
  "gzipped JSON": post("/json", JSON_TYPE, gzipSync('{"word":"é"}'), { "content-encoding": "gzip" }),
  "deflated bytes": post("/echo/a", "text/plain", deflateSync("word"), { "content-encoding": "deflate" }),
  "an encoding that is a lie": post("/echo/a", JSON_TYPE, "plain", { "content-encoding": "gzip" }),
  "text in an unknown charset": post("/echo/a", "text/plain; charset=x-none", EVERY_BYTE),
  "a form": post("/form", FORM_TYPE, "a=1&a=2&b=x+y%26&c=%C3%A9"),
  "a form in Latin-1": post("/form", `${FORM_TYPE}; charset=iso-8859-1`, "c=%E9"),
  "an upload": multipart(EVERY_BYTE),
  "an upload of 3 MB": multipart(LARGE),
  "a static file": { path: "/static/letters.txt" },
  "a range": { path: "/static/letters.txt", headers: { range: "bytes=3-7" } },
  "a range past the end": { path: "/static/letters.txt", headers: { range: "bytes=900-" } },
  "a compressed answer": { path: "/gzip", headers: { "accept-encoding": "gzip" } },
  "a redirect": { path: "/redirect" },
  "an empty answer": { path: "/empty" },
  "its own health check": { path: "/healthz" },
  "an exception": { path: "/fail" },
};
