// What the builds in `runtimes/` say. They keep their own English, which `catalogue.test.ts` compares with this.

export const sentences = {
  build_warning: "Warning: {warning:sentence}",
  build_step_failed: "{step:term} failed ({exit:phrase}).",
  compiling: "Compiling {entry} and what it imports.",
  other_file_not_compiled: "A file that the entry file does not import was not compiled. {cause:message}",
  node_modules_completed: "{cause:message} So npm completed the uploaded node_modules, with no lock file.",
  dev_dependencies_left_out:
    "Dev dependencies were left out, since npm failed with them. The build's log says why.",
  node_lock_outdated:
    '{lockFile:word} does not match package.json, so {manager:word} chose some versions afresh. Run "{manager:word} install", and deploy again.',
  build_variable_missing: "{file:word} uses the variable {name:word}, which is not among build_env_vars.",
  link_left_out: "{path} was left out, since it is a link to nothing inside the code.",
  build_variables_discarded: "The build's variables were discarded when it first ended. Deploy again.",
  build_can_be_skipped: 'To serve the code as it is, set build_command to "".',
  dev_dependencies_removed:
    "Dev dependencies were removed after the build, since with them the code passes the limit of {limit:phrase}.",
  manager_does_not_run: "{manager:word} {version:word} does not run on Node {node:word}.",
  manager_replaced: "{cause:term} In its place, {manager:word} {version:term} was used.",
  next_trimmed: "Removing the compiler, the source maps and the cache of Next.js.",
  no_registry: "{manager:word} names no registry: {output}",
  build_tool_not_fetched: "The build needs {tool:word}, which npm could not fetch.",
  build_variable_stored:
    "The build wrote the value of {name:word} into {files:term}, where it is stored with the code.",
  installing_asgi_server: "Installing the server for ASGI apps.",
  uvicorn_not_installed: "uvicorn could not be installed, so the function cannot be an ASGI app.",
  project_not_installed:
    "The project in pyproject.toml could not be installed as a package. Its dependencies were.",
  requirement_not_installable: "{file:file}, line {line:number}: {name:word} cannot be installed.",
  link_not_copied: "{path} was left out, since it is a link that cannot be copied.",
  reading_project: "Reading the project with {manager:word}.",
  python_lock_outdated:
    '{lockFile:word} does not match pyproject.toml, so {manager:word} chose some versions afresh. Run "{manager:word} lock", and deploy again.',
  python_version_invalid: "pyproject.toml does not name a version of Python correctly: {cause}",
  python_version_required:
    "pyproject.toml asks for Python {wanted} (requires-python), but the function runs on {version:word}.",
  python_version_pinned: ".python-version asks for Python {wanted}, but the function runs on {version:word}.",
} as const;

export const phrases = {
  build_step_killed: "killed, probably for lack of memory",
  build_step_install: "Installing the dependencies",
  build_step_command: "build_command",
  limit_zipped: "{size:number} MB zipped",
  manager_of_builder: "of the builder",
} as const;
