import { expect, test } from "bun:test";
import { readSettings, settingNames } from "./settings.ts";
import { settingsReference } from "./settings-reference.ts";

test("every setting is described once", () => {
  const described = Object.values(settingsReference).flatMap(Object.keys);
  expect(settingNames.filter((name) => described.filter((it) => it === name).length !== 1)).toEqual([]);
});

test("durations are read, and an empty value is unset", () => {
  expect(readSettings({ FISSION_INVOKE_TIMEOUT: "1m30s", PORT: " " })).toMatchObject({
    FISSION_INVOKE_TIMEOUT: 90_000,
    PORT: 8090,
  });
});

test.each([
  [{ REAPER_INTERVAL: "5" }, "REAPER_INTERVAL: must be a duration"],
  [{ MAX_FUNCTIONS_PER_USER: "-1" }, "MAX_FUNCTIONS_PER_USER: must be at least 0"],
  [{ FISSION_TEST_MODE: "maybe" }, "FISSION_TEST_MODE: must be true or false"],
  [{ SLESS_RABBITMQ_URL: "amqp://user:12/34@broker.test" }, "with its password percent-encoded"],
  [{ SLESS_APPS_DOMAIN: "*.apps.test" }, "SLESS_APPS_DOMAIN: must be a domain"],
  [{ SLESS_TRUSTED_PROXIES: "10.0.0.0/8, nginx" }, "SLESS_TRUSTED_PROXIES: must list addresses"],
  [{ SLESS_DNS_SERVERS: "dns.test:53" }, "SLESS_DNS_SERVERS: must list addresses"],
  [{ SLESS_JWKS_URL: "https://example.test/keys" }, "SLESS_TOKEN_ISSUER: is required with SLESS_JWKS_URL"],
])("a bad setting is named (%#)", (environment, cause) => {
  expect(() => readSettings(environment)).toThrow(cause);
});
