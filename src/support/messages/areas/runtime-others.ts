// What the launcher and the other adapters say. They keep their own English, which `catalogue.test.ts` compares with this.

export const sentences = {
  settings_secret_missing: "No Secret under {folder:word} holds {key:word}. Deploy the function again.",
  function_did_not_load: "The function did not load: {cause:message}",
  server_ended_early: "start_command ended before it listened on $PORT, with {exit:phrase}.",
  server_ended: "start_command ended with {exit:phrase}.",
  server_listens_elsewhere:
    "The server listens on {places:list}. It must listen on 127.0.0.1 or 0.0.0.0, at the port in $PORT.",
  server_did_not_listen: "The server did not listen on $PORT within {seconds:number} s.",
  server_stopped_listening: "The server no longer takes connections.",
  server_code_not_copied: "The code could not be copied to a writable folder: {cause}",
  image_not_unpacked: "The image could not be decrypted and unpacked.",
  server_last_output: "Its last output:",
  go_wrong_type:
    "{name:word} is a {type}. It must be a func(http.ResponseWriter, *http.Request), with or without a leading context, or an http.Handler.",
  go_built_elsewhere: "Go code must be built by the Environment's builder, and again when Go is upgraded.",
  perl_returns_no_sub: 'The file must end by returning a sub, as in: return sub { "Hello" };',
  perl_module_missing:
    "Cannot find the module {name:word}. Perl has no builder: add it as lib/{path:word}.pm.",
  php_script_failed: "{file:file} ended with an error.",
  php_class_missing: "{error}. Check its name, or add the package that provides it to composer.json.",
  php_entrypoint_missing: 'The entrypoint "{entrypoint}" matches no file.',
  php_script_not_started: "No process could be started for the script.",
  php_plain_file_missing: "The entrypoint is wrong: there is no file {file}.",
  php_plain_function_missing: 'The entrypoint is wrong: {file} has no function "{name}".',
  ruby_gem_missing: "{error}. Check its name, or add the gem that provides it to the Gemfile.",
  ruby_exit_while_loading: "exit was called while the function was loading",
} as const;

export const phrases = {
  server_exit_0: "exit code 0. It must stay in the foreground",
  server_exit_126: "exit code 126: a program that it names is not executable",
  server_exit_127: "exit code 127: a program that it names was not found",
  server_killed: "SIGKILL, most often for lack of memory. Try a higher memory_mb",
  server_other_address: "an address other than 127.0.0.1",
  server_port: "port {port:number}",
  go_symbol_missing: "package main exports no function or variable named {name}",
  go_not_a_handler: "it is a {type}, not a func(http.ResponseWriter, *http.Request)",
  php_needs_entrypoint: 'PHP needs one, as in "main.php::handler".',
} as const;
