// A function's files, and zips of them.

export const sentences = {
  zip_too_large:
    "The zip is {size:phrase}, past the limit of {limit:phrase} zipped. Leave out what the function does not need.",
  code_past_limit:
    "The code passes the limit of {limit:phrase} at {path}. Leave out what the function does not need{advice:term}.",
  path_invalid: "The path {path} {flaw:phrase}.",
  path_repeated: "The path {path} appears more than once.",
  path_file_and_folder: "The path {path} is both a file and a folder.",
  files_unusable: "{subject:phrase} cannot be used: {path} {flaw:phrase}.",
  no_files: "{subject:phrase} has no files.",
  only_excluded_files: "{subject:phrase} has no files but excluded ones.",
  path_unreadable: '"{path}" {flaw:phrase}.',
  not_a_directory: "{subject:phrase} is not a directory.",
  not_a_zip: "The archive is not a zip file.",
  zip_damaged: "The zip is damaged or incomplete: {cause}.",
  zip_entry_damaged: "{path} in the zip cannot be unpacked: {cause:term}.",
  archive_checksum_mismatch: "The archive does not match its checksum.",
  archive_of_other_namespace: "The archive {url} was not uploaded to this namespace.",
  archive_not_in_storage: "The archive is not in Fission's storage.",
  archive_gone_from_storage: "Fission's storage no longer has the archive.",
  storage_refused: "Fission's storagesvc did not {task:phrase}: {answer}. {advice:term}",
  storage_wants_signature:
    "It wants requests signed, which takes the right to read the Secret {namespace:word}/fission-internal-auth.",
  storage_looked_for:
    "It is looked for in the namespace {namespace:word}; set storage_url to reach it another way.",
} as const;

export const phrases = {
  such_as_node_modules: ', such as "node_modules/", which a build installs',
  limit_files: "{count:number} files",
  limit_unpacked: "{size:phrase} unpacked",
  limit_folders: "{count:number} folders",
  path_is_absolute: "is absolute; paths must be relative to the function's folder",
  path_leaves_folder: 'contains ".."; paths must stay inside the function\'s folder',
  path_empty_part: 'has an empty or "." part',
  path_has_backslash: "contains a backslash; separate folders with /",
  path_bad_character: "contains a character that no file name can hold",
  path_past_bytes: "is longer than {limit:number} bytes",
  path_part_past_bytes: "has a part longer than {limit:number} bytes",
  subject_zip: "The zip",
  subject_build_output: "The build's output",
  subject_directory: "The directory {path}",
  subject_file: "The file {path}",
  special_file: "is a pipe, socket or device, not a file",
  link_leads_outside: "is a symbolic link that does not lead to anything inside it",
  link_loop: "leads round a loop of symbolic links",
  link_broken: "is a broken symbolic link",
  file_changed: "changed while it was being read; try again",
  file_unreadable: "cannot be read ({cause:term})",
  permission_denied: "permission denied",
  file_encrypted: "is encrypted; zip the code without a password",
  zip_entry_wrong_size: "its size is not the {size:number} bytes that it declares",
  storage_task_store: "store the archive, which is too large for a Package",
  storage_task_read: "read the archive",
} as const;
