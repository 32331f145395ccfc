import type { FunctionDetail } from "#web/api/types.ts";

type Pending = NonNullable<FunctionDetail["failed_deploy"]>["settings"][number];

/** The function with the settings that went with its failed deploy, which the next try of that code has too. */
export function withPendingSettings(fn: FunctionDetail): FunctionDetail {
  return fn.failed_deploy?.settings.reduce(withSetting, fn) ?? fn;
}

function withSetting(fn: FunctionDetail, { name, value, removed }: Pending): FunctionDetail {
  const [field, variable = ""] = name.split(".");
  const others = (names: string[]): string[] => names.filter((each) => each !== variable);
  switch (field) {
    case "env": {
      const { [variable]: _, ...rest } = fn.env;
      return { ...fn, env: value === null ? rest : { ...fn.env, [variable]: value } };
    }
    case "secret_env":
    case "build_env_vars":
      return { ...fn, [field]: removed ? others(fn[field]) : [...others(fn[field]), variable] };
    case "handler_style":
      return {
        ...fn,
        requested_handler_style: (value ?? "auto") as FunctionDetail["requested_handler_style"],
      };
    case "entrypoint":
    case "build_command":
    case "start_command":
      return { ...fn, [field]: value };
    case "memory_mb":
    case "timeout_sec":
    case "min_scale":
    case "max_scale":
    case "max_concurrency":
    case "idle_timeout_sec":
    case "can_invoke":
      return { ...fn, [field]: value && JSON.parse(value) };
    default:
      return fn;
  }
}
