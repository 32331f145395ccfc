/** A Node function that answers with this text. */
export const answering = (text: string) =>
  `module.exports = async () => ({ status: 200, body: ${JSON.stringify(text)} });\n`;

export const simple = (attributes = "", { name = "it", runtime = "nodejs" } = {}) => `
resource "fission_simple_function" "${name}" {
  name     = "${name}"
  runtime  = "${runtime}"
  ${/code_dir/.test(attributes) ? "" : 'code_dir = "code"'}
  ${/\burl\b/.test(attributes) ? "" : `url = "/${name}"`}
  ${attributes}
}
`;

export const nodeEnvironment = (attributes = "") => `
resource "fission_environment" "node" {
  name  = "node"
  image = "ghcr.io/fission/node-env"
  ${attributes}
}
`;

export const NODE_BUILDER = 'builder_image = "ghcr.io/fission/node-builder"';

interface PlainParts {
  environment?: string;
  pkg?: string;
  fn?: string;
  trigger?: string;
}

/** The four plain resources, for a Node function at `/it`. */
export const plain = ({
  environment = "",
  pkg = 'source_dir = "code"',
  fn = "",
  trigger = 'url = "/it"',
}: PlainParts = {}) => `
${nodeEnvironment(environment)}
resource "fission_package" "it" {
  name        = "it"
  environment = fission_environment.node.name
  ${pkg}
}
resource "fission_function" "it" {
  name         = "it"
  environment  = fission_environment.node.name
  package_name = fission_package.it.name
  entrypoint   = "index"
  ${fn}
}
resource "fission_http_trigger" "it" {
  name     = "it"
  function = fission_function.it.name
  ${trigger}
}
`;

export const packageJson = (dependencies: object) => JSON.stringify({ dependencies });

export const MISSING_DEPENDENCY = packageJson({ "is-number": "999.0.0" });
export const WITH_DEPENDENCY = {
  "code/package.json": packageJson({ "is-number": "7.0.0" }),
  "code/index.js":
    'module.exports = async () => ({ status: 200, body: String(require("is-number")("5")) });\n',
};

/** A Secret with the keys `a` and `b`, of which Terraform is to leave `ignored` alone. */
export const ignoringSecret = (ignored: string, edition: string) => `
  resource "fission_secret" "it" {
    name   = "it"
    labels = { edition = "${edition}" }
    data   = { a = "first", b = "${edition}" }
    lifecycle { ignore_changes = [${ignored}] }
  }`;
