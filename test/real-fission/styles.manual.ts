// The suite of styles on a cluster with Fission. docs/compatibility.md has the settings.
import { beforeAll, describe } from "bun:test";
import type { Tenant } from "#test/server.ts";
import { openSite, type Site } from "../conformance/site.ts";
import { appsSuite, DEPLOY_MS } from "../styles/apps.suite.ts";
import { commandLine, terraform } from "../styles/doors.ts";
import { handlersSuite } from "../styles/handlers.suite.ts";
import { sharedService } from "./service.ts";

/** Newer routers put these on every answer. */
const ROUTER_HEADERS = ["vary", "x-content-type-options", "x-fission-request-id"];

describe("with a kubeconfig", () => {
  let site: Site;
  beforeAll(async () => {
    site = await openSite();
  });
  const door = terraform(() => site);
  handlersSuite(door);
  appsSuite(door, ROUTER_HEADERS);
});

describe("through the gateway", () => {
  const service = sharedService();
  let tenant: Tenant;
  beforeAll(async () => {
    tenant = await service.signUp();
  }, DEPLOY_MS);
  const door = commandLine(async () => tenant);
  handlersSuite(door);
  appsSuite(door, ROUTER_HEADERS);
});
