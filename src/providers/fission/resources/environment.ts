import { type Environment, Environments } from "#backends/fission/objects/kinds.ts";
import { computeAttributesOf } from "#backends/fission/terraform-attributes.ts";
import { between } from "#providers/common/validators.ts";
import type { ObjectMapping } from "#providers/fission/object-resource.ts";
import * as tf from "#terraform-plugin/index.ts";
import { computeAttributes, toResources, validateCompute } from "./compute.ts";

const DEFAULT_POOL_SIZE = 3;

const schema = {
  image: tf.string("The runtime's image, such as `ghcr.io/fission/python-env`.", {
    required: true,
    validate: (image) => (/^\S+$/.test(image) ? undefined : "An image's name is one word."),
  }),
  // Fission 1.25 made it immutable.
  version: tf.integer("The version of Fission's environment interface. Perl needs 1.", {
    default: 3,
    replaces: true,
    validate: between(1, 3),
  }),
  builder_image: tf.string(
    "The image that builds source packages, such as `ghcr.io/fission/python-builder`.",
  ),
  builder_command: tf.string(
    "The command that the builder runs. For Fission's own builder images, the default is `build`.",
  ),
  poolsize: tf.integer("How many warm pods wait for functions.", {
    default: DEFAULT_POOL_SIZE,
    validate: between(0),
  }),
  ...computeAttributes,
  image_pull_secret: tf.string("The Secret with which the images are pulled."),
  keepalive: tf.choice(
    "How many functions one pod may serve during its life: one (`single`), or any number (`infinite`).",
    ["single", "infinite"],
    { default: "single" },
  ),
};

/** Fission's fall-back is `/build`, which its own builder images do not have. */
function impliedCommand(builderImage: string | null | undefined): string | undefined {
  return builderImage && /(^|\/)fission\/[\w.-]+-builder/.test(builderImage) ? "build" : undefined;
}

export const environment: ObjectMapping<typeof schema, Environment> = {
  kind: Environments,
  description: "A language runtime, with a pool of warm pods and an optional builder.",
  schema,

  validate(config, report) {
    validateCompute(config, report);
    if (config.builder_image !== null && config.version === 1) {
      report.error("No builder in version 1", "A builder needs version 2 or 3.", "builder_image");
    }
    if (config.builder_command !== null && config.builder_image === null) {
      report.warn("builder_command is ignored", "There is no builder_image to run it in.", "builder_command");
    }
    const fixedPool = config.keepalive === "infinite" || config.version === 1 || config.version === 2;
    if (fixedPool && tf.isKnown(config.poolsize) && config.poolsize !== DEFAULT_POOL_SIZE) {
      report.warn(
        "poolsize is ignored",
        'Versions 1 and 2 always keep three pods, and keepalive = "infinite" one.',
        "poolsize",
      );
    }
  },

  toObject: (values, { current }) => ({
    spec: {
      ...current?.spec,
      version: values.version,
      runtime: { ...current?.spec.runtime, image: values.image },
      builder: {
        ...current?.spec.builder,
        image: values.builder_image ?? undefined,
        command: values.builder_command ?? impliedCommand(values.builder_image),
      },
      poolsize: values.poolsize,
      resources: toResources(values, current?.spec.resources),
      imagepullsecret: values.image_pull_secret ?? undefined,
      allowedFunctionsPerContainer: values.keepalive,
    },
  }),

  fromObject({ spec }, { state }) {
    const isImplied =
      state && !state.builder_command && spec.builder?.command === impliedCommand(spec.builder?.image);
    return {
      image: spec.runtime.image,
      version: spec.version,
      builder_image: spec.builder?.image || null,
      builder_command: (!isImplied && spec.builder?.command) || null,
      poolsize: spec.poolsize ?? 0,
      ...computeAttributesOf(spec.resources),
      image_pull_secret: spec.imagepullsecret || null,
      keepalive: spec.allowedFunctionsPerContainer || "single",
    };
  },
};
