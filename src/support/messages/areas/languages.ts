// What the server finds in a function's code, and lacks to run it.

export const sentences = {
  file_name_reserved: "The name {name:word} is reserved for the platform. Rename {path}.",
  manifest_misnamed: "{path} was ignored. Rename it to {meant:word}.",
  build_variables_unused: "build_env_vars were not used, since the code needs no build.",
  no_source_file: "The code has no {kind:term} file. Check the language and the directory.",
  javascript_or_typescript: "JavaScript or TypeScript",
  handler_ambiguous:
    'Cannot tell which file holds the handler: {files:term}. Set the entrypoint, as in "{example}".',
  entrypoint_matches_nothing: "The entrypoint {entrypoint} matches no file of the code.",
  entrypoint_invalid: "The entrypoint {entrypoint} is not valid. {advice:phrase}",
  go_data_left_out:
    "The working directory holds {size:number} MB of files. Only go:embed can read {files:term}.",
  go_function_missing: 'The code has no function named "{name}". {advice:phrase}',
  go_maybe_server: 'If the code is a server, set start_command to "./server".',
  go_files_missing: "The code has no .go file at its top. Check the language and the directory.",
  go_wrong_package: "{path} is in package {name:word}. It must be in package main.",
  go_main_unclear: 'The code has {found:phrase}. Set build_command, as in "go build -o server ./cmd/web".',
  go_server_name_taken:
    'The executable cannot be named "server", since a folder is. Set build_command, as in "go build -o app .".',
  build_script_not_run:
    'The build script of {manifests} was not run, since the entry file {entry} is not its output. To run it, set build_command, as in "npm run build". To silence this, set build_command to "".',
  served_uncompiled: "{entry} is served as it is. To have {source} compiled, make that the entrypoint.",
  decorator_metadata_ignored:
    "emitDecoratorMetadata in tsconfig.json was ignored, since only tsc can emit that. Add a build script that runs tsc, and make its output the entrypoint.",
  package_json_invalid: "package.json is not valid JSON: {cause}.",
  lock_file_unused: "{path} was not used: {instead:phrase}.",
  other_package_manager: "package.json asks for the package manager {asked:word}, but {used:word} was used.",
  dependencies_unused: "No dependencies were installed from {files}. {instead:phrase}",
  pyproject_utf16: "pyproject.toml has NUL bytes, as a file in UTF-16 does. Save it as UTF-8.",
  pyproject_invalid: "pyproject.toml is not valid: {cause}.",
  pyproject_dependencies_not_list: "In pyproject.toml, project.dependencies must be a list.",
  ruby_method_missing: 'No file of the code defines the method "{name}".',
  tool_missing: "{tool:word} is missing. {advice:phrase}",
  gems_need_lock: "As on Fission, no gem is installed without a Gemfile.lock. Make one with: bundle lock",
  perl_has_no_builder: "Perl has no builder. Put the file in the Package's deployment.",
  image_of_unknown_language:
    "Environment {name:word} has the image {image:word}, which is of no language known here. Other images need a cluster.",
  language_needs_cluster: "Functions in {language:word} need a cluster.",
  toolchain_missing: "{needs:phrase}: {cause:term}. {advice:phrase}",
  go_server_needs_perl: "A Go server's calls are relayed by Perl. Install it with: {command}",
  php_needs_psr7: "PHP functions need Nyholm's PSR-7 library on the include_path. {advice:phrase}",
  python_needs_flask:
    "Python functions need Flask and gevent, and pip could not fetch them ({cause}). Install them with: {command}",
} as const;

export const reasons = {
  only_for_node_and_python: "is for Node and Python, and cannot be used with {language:word}",
  unless_start_command: "{reason:reason} unless there is a start_command",
  no_such_style: '{language:word} has no style "{style}". Choose from {choices}',
} as const;

export const phrases = {
  and_more: "{list} and {count:number} more",
  entrypoint_advice: 'Name {wanted:phrase}, as in "{example}".',
  wanted_file_and_function: "a file inside the code and a function",
  wanted_go_function: "a function of package main",
  wanted_php_handler: "a .php file inside the code, a function, or both",
  wanted_ruby_method: "a top-level method, without its file",
  go_choose_handler: "Set the entrypoint to one of: {handlers}.",
  go_write_handler: "Write it as: func {name}(w http.ResponseWriter, r *http.Request)",
  go_several_mains: "several main packages: {folders}",
  go_no_main: "no package main",
  node_engines_field: "engines.node in package.json",
  installed_from_lock: "{manager:word} installed from {lockFile:word}",
  installed_without_lock:
    "{manager:word} chose versions by package.json. To pin them, add a lock file of {manager:word}",
  dependencies_came_from: "They came from {file}.",
  name_dependencies: "Name them in requirements.txt, or in the project table of pyproject.toml.",
  needs_go: "Go functions need Go 1.{version:number} or later and a C compiler",
  needs_node: "Node.js functions need Node {version:number} or later",
  needs_perl: "Perl functions need Perl with Dancer2 and Twiggy",
  needs_php: "PHP functions need PHP 8.1 or later",
  needs_python: "Python functions need Python 3.9 or later",
  needs_ruby: "Ruby functions need Ruby 3 or later, and Rack",
  install_it: "Install it with: {command}",
  install_them: "Install them with: {command}",
  install_go: "Install them with: {command} (newer versions of Go are at https://go.dev/dl)",
  version_found: "this is {version:word}",
  no_c_compiler: "there is no C compiler",
  not_on_path: "{name:word} is not on the PATH",
  tool_ended: "{name:word} ended with code {code:word}",
} as const;
