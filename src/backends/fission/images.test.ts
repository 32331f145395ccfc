import { expect, test } from "bun:test";
import { policyOf, readSettings } from "#app/settings.ts";
import { languageNamed, languages } from "#languages/index.ts";
import { validateImage } from "#tenants/policy.ts";
import { imagesOf } from "./images.ts";

test.each(languages.map((language) => [language.name, language]))(
  "%s has a runtime and a builder of one release",
  (_, language) => {
    const { runtime, builder } = imagesOf(language);
    expect(runtime).toMatch(/-env:\d+\.\d+/);
    expect(builder).toBe(language.name === "perl" ? "" : runtime.replace("-env", "-builder"));
  },
);

test.each([
  ["go", "my-env.test:5000/my-env/go-env-1.27:2", "my-env.test:5000/my-env/go-builder-1.27:2"],
  ["go", "r/go-env@sha256:ab, r/go-builder@sha256:cd, r/node-env", "r/go-builder@sha256:cd"],
  ["perl", "r/perl-env@sha256:ab", ""],
])("%s with the images %s has the builder %p", (name, setting, builder) => {
  const images = readSettings({ SLESS_FISSION_IMAGES: setting }).SLESS_FISSION_IMAGES;
  expect(imagesOf(languageNamed(name), images)).toEqual({ runtime: images[0], builder });
  expect(imagesOf(languageNamed("ruby"), images)).toEqual(imagesOf(languageNamed("ruby")));
});

test.each([
  ["golang:1.26", "but has golang:1.26"],
  ["r/go-builder:1", "the runtime that goes with r/go-builder:1"],
  ["r/go-env@sha256:ab", "the builder that goes with r/go-env@sha256:ab"],
  ["r/go-env:1 r/go-env:2", "at most for go"],
])("the images %s are refused", (setting, complaint) => {
  expect(() => readSettings({ SLESS_FISSION_IMAGES: setting })).toThrow(complaint);
});

test.each([
  ["ghcr.io/fission/go-env-1.26", true],
  ["ghcr.io/fission/node-env-22:1.35", true],
  ["ghcr.io/fission/node-builder-debian", true],
  ["ghcr.io/fission/go-env-1.26/other", false],
  ["ghcr.io/fission/fission-bundle", false],
])("tenants may use %s: %p", (image, isAllowed) => {
  expect(validateImage(image, policyOf(readSettings({}))) === undefined).toBe(isAllowed);
});
