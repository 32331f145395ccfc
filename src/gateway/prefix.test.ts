import { expect, test } from "bun:test";
import fc from "fast-check";
import { confinedCookie, locationUnder, prefixOf } from "./prefix.ts";

const [base, mount] = ["/fn/t", "/fn/t/shop"];

test.each([
  ["/fn/t/shop", "/", mount],
  ["/fn/t/shop/", "/", mount],
  ["/fn/t//shop/a%2Fb//c/", "/a%2Fb/c/", mount],
  ["/shop/shop", "/shop", "/shop"],
  ["/a", "/a", ""],
  ["/", "/", ""],
])("%s, seen as %s, has the prefix %j", (pathname, seen, prefix) => {
  expect(prefixOf(pathname, seen)).toBe(prefix);
});

test.each([
  ["/login?next=/a", "/fn/t/shop/login?next=/a"],
  ["/", "/fn/t/shop/"],
  ["http://here:1/login", "http://here:1/fn/t/shop/login"],
  ["/fn/t/shop/login", "/fn/t/shop/login"],
  ["/fn/t/other", "/fn/t/other"],
  ["login", "login"],
  ["?page=2", "?page=2"],
  ["//elsewhere/login", "//elsewhere/login"],
  ["https://elsewhere/login", "https://elsewhere/login"],
  ["mailto:a@example.com", "mailto:a@example.com"],
])("a redirect to %s leads to %s", (location, expected) => {
  expect(locationUnder(mount, location, "here:1")).toBe(expected);
});

test("a path that only begins like the prefix is moved", () => {
  expect(locationUnder("/shop", "/shopping", "here")).toBe("/shop/shopping");
  expect(locationUnder("/shop", "/shop?a", "here")).toBe("/shop?a");
});

test.each([
  ["a=1; Path=/", "/fn/t/shop"],
  ["a=1; Path=/admin", "/fn/t/shop/admin"],
  ["a=1; Path=/fn/t/shop/admin", "/fn/t/shop/admin"],
  ["a=1; Path=/fn/t", "/fn/t"],
  ["a=1; Path=/fn/u", "/fn/t/shop/fn/u"],
  ["a=1", "/fn/t/shop"],
])("an app's cookie %s gets the path %s", (cookie, path) => {
  expect(confinedCookie(cookie, { base, mount, pathname: mount })).toBe(`a=1; Path=${path}`);
});

test("no cookie reaches beyond its tenant's path", () => {
  const path = fc.array(fc.constantFrom("/", "fn", "t", "u", "shop", " ")).map((parts) => parts.join(""));
  const property = fc.property(path, fc.option(path, { nil: undefined }), (wanted, mounted) => {
    const cookie = confinedCookie(`a=1; Path=${wanted}`, { base, mount: mounted, pathname: `${mount}/x` });
    expect(cookie).toMatch(/^a=1; Path=\/fn\/t(\/[^;]*)?$/);
  });
  fc.assert(property);
});
