import { expect, test } from "bun:test";
import { validatePath } from "#functions/path-template.ts";
import { checkRouteIsFree } from "#functions/route.ts";
import { routeOfTrigger } from "./routes.ts";

test.each(["/", "/a/b/", "/users/{id}", "/y/{year:[0-9]{4}}", "/{kind:(?:a|b)}", "/{x:[(]}", "/привет"])(
  "%s is a path",
  (path) => {
    expect(validatePath(path)).toBeUndefined();
  },
);

test.each([
  ["a", "must start with"],
  ["/a/../b", '".."'],
  ["/a//b", '"//"'],
  ["/a?b=1", "plain path"],
  ["/a b", "plain path"],
  ["/{id", "brace"],
  ["/{}", "variable named"],
  ["/{kind:(a|b)}", "capturing group"],
])("%s is refused", (path, cause) => {
  expect(validatePath(path)).toContain(cause);
});

const trigger = (name: string, spec: object) =>
  routeOfTrigger({
    metadata: { namespace: "n", name },
    spec: { methods: ["GET"], functionref: { type: "name", name: `${name}-fn` }, ...spec },
  });
const holder = trigger("holder", { relativeurl: "/a/{id}", method: "PUT" });

test("a route is taken when its shape and a method are, whatever its variables are called", () => {
  const rival = trigger("rival", { relativeurl: "/a/{other}", methods: ["PUT", "POST"] });
  expect(() => checkRouteIsFree(rival, [holder])).toThrow(
    "PUT /a/{other} is already served by the trigger n/holder",
  );
});

test.each([
  trigger("holder", { relativeurl: "/a/{id}" }),
  trigger("rival", { relativeurl: "/a/{id}", methods: ["POST"] }),
  trigger("rival", { relativeurl: "/a/{id}/" }),
  trigger("rival", { prefix: "/a/{id}" }),
])("the same trigger, another method and another path are free (%#)", (wanted) => {
  expect(() => checkRouteIsFree(wanted, [holder])).not.toThrow();
});
