import { expect, test } from "bun:test";
import { validateImage } from "./policy.ts";

const policy = { allowedImages: ["*", "r.test/sless/*"], hasTenantImages: true };
const DIGEST = `sha256:${"ab".repeat(32)}`;

test.each([
  "r.test/sless/fission-0123456789abcdef",
  `r.test/sless/fission-0123456789abcdef:${"0".repeat(32)}`,
  `r.test/sless/fission-0123456789abcdef@${DIGEST}`,
  DIGEST,
  "abababababab",
])("no pattern lets an Environment name a function's image, as %s", (image) => {
  expect(validateImage(image, policy)).toContain("may be a function's");
});

test.each([
  "r.test/sless/node-env",
  `r.test/sless/node-env:${"0".repeat(40)}`,
  `r.test/sless/node-env@${DIGEST}`,
])("%s is no function's", (image) => {
  expect(validateImage(image, policy)).toBeUndefined();
});
