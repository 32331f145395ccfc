// The messages that zod makes itself. `validation.test.ts` checks them against the library.

export const reasons = {
  wrong_type: "Invalid input: expected {expected:term}, received {received:term}",
  wrong_value: "Invalid input: expected {expected}",
  wrong_option: "Invalid option: expected one of {choices}",
  wrong_input: "Invalid input",
  wrong_pattern: "Invalid string: must match pattern {pattern}",
  wrong_url: "Invalid URL",
  wrong_base64: "Invalid base64-encoded string",
  wrong_datetime: "Invalid ISO datetime",
  number_below: "Too small: expected {type:word} to be >={limit:number}",
  number_not_above: "Too small: expected {type:word} to be >{limit:number}",
  number_above: "Too big: expected {type:word} to be <={limit:number}",
  number_not_below: "Too big: expected {type:word} to be <{limit:number}",
  text_too_short: "Too small: expected string to have >={limit:number} characters",
  text_too_long: "Too big: expected string to have <={limit:number} characters",
  list_too_short: "Too small: expected array to have >={limit:number} items",
  list_too_long: "Too big: expected array to have <={limit:number} items",
} as const;

export const phrases = {
  type_string: "string",
  type_number: "number",
  type_int: "int",
  type_boolean: "boolean",
  type_array: "array",
  type_object: "object",
  type_record: "record",
} as const;
