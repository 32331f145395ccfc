import { expect, test } from "bun:test";
import fc from "fast-check";
import { functionSpec } from "#functions/spec.ts";
import { amendedRoutes, defaultRoutes, routesOfCopy, withAppRoute } from "./own-route.ts";

const at = (url: string, ...methods) => ({ url, methods });
const chosen = (url: string, ...methods) => ({ url, methods, hasChosenMethods: true });

test.each([
  [undefined, { route: "/x" }, at("/x", "GET", "POST")],
  [undefined, { route: "/x/*" }, at("/x/*", "*")],
  [at("/x", "POST", "GET"), { route: "/x/*" }, at("/x/*", "*")],
  [at("/x", "POST"), { route: "/x/*" }, at("/x/*", "POST")],
  [at("/x/*", "GET", "POST"), { route: "/y/*" }, at("/y/*", "GET", "POST")],
  [at("/x/*", "*"), { route: "/x" }, at("/x", "GET", "POST")],
  [chosen("/x/*", "*"), { route: "/x" }, at("/x", "*")],
  [chosen("/x", "GET", "POST"), { route: "/x/*" }, at("/x/*", "GET", "POST")],
  [at("/x/*", "GET", "POST"), { route: "/x" }, chosen("/x", "GET", "POST")],
  [at("/x/*", "*"), { methods: ["PUT"] }, at("/x/*", "PUT")],
  [at("/x/*", "*"), { route: null }, undefined],
])("the route %j and the request %j give %j", (route, request, expected) => {
  expect(amendedRoutes({ route }, request).route).toEqual(expected);
});

test("an app keeps its default route for just as long as no request names a route", () => {
  const request = fc.record(
    { route: fc.constantFrom(null, "/f", "/x/*"), methods: fc.constantFrom(["*"], ["GET"], ["PUT", "POST"]) },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(fc.array(request, { maxLength: 4 }), (requests) => {
      const isNamed = requests.some(({ route }) => route !== undefined);
      const methods = requests.findLast(({ methods }) => methods)?.methods ?? ["*"];
      const { appRoute } = requests.reduce(amendedRoutes, defaultRoutes("f"));
      expect(appRoute && [appRoute.url, appRoute.methods]).toEqual(isNamed ? undefined : ["/f/*", methods]);
    }),
  );
});

test.each([
  [{ route: at("/f", "GET", "POST") }, at("/f/*", "*")],
  [{ route: chosen("/f", "GET", "POST") }, at("/f/*", "GET", "POST")],
  [{ route: at("/f", "PUT") }, at("/f/*", "PUT")],
  [{ route: at("/f", "GET"), managedBy: "terraform" }, undefined],
  [{ route: at("/moved", "GET", "POST") }, undefined],
  [{}, undefined],
])("with %j, new code that is an app gets %j", (settings, expected) => {
  const present = functionSpec.parse({ runtime: "nodejs", ...settings });
  expect(withAppRoute("f", present).appRoute).toEqual(expected);
});

test("a copy of a function that has not loaded yet has both of its routes under the new name", () => {
  expect(routesOfCopy({ route: null }, defaultRoutes("f"), { name: "g" })).toEqual(defaultRoutes("g"));
});
