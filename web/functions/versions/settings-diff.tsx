import { MoveRight } from "lucide-react";
import type { ReactNode } from "react";
import type { VersionDiff } from "#web/api/types.ts";
import { formatMegabytes, formatSeconds } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";

type Change = VersionDiff["settings"][number];

const settings = new Map([
  ["code", t("Code")],
  ["runtime", t("Language")],
  ["environment", t("Environment")],
  ["entrypoint", t("Entrypoint")],
  ["handler_style", t("Handler style")],
  ["build_command", t("Build command")],
  ["start_command", t("Start command")],
  ["memory_mb", t("Memory")],
  ["timeout_sec", t("Timeout")],
  ["can_invoke", t("Functions that it may call")],
]);

/** Takes a name of the API's, such as `memory_mb` or `env.MODE`. */
export function settingText(setting: string): string {
  const [kind, name = ""] = setting.split(".");
  if (kind === "env") return t("Variable {name}", { name });
  if (kind === "secret_env") return t("Secret {name}", { name });
  if (kind === "build_env_vars") return t("Build variable {name}", { name });
  return settings.get(setting) ?? setting;
}

const hidden = {
  added: t("Added. Its value is hidden."),
  removed: t("Removed. Its value is hidden."),
  changed: t("Has another value, which is hidden."),
};

export function SettingsDiff({ changes, children }: { changes: Change[]; children?: ReactNode }): ReactNode {
  return (
    <dl className="changes">
      {children}
      {changes.map(({ name, change, is_secret, from, to }) => (
        <div key={name}>
          <dt>{settingText(name)}</dt>
          {is_secret ? (
            <dd>{hidden[change]}</dd>
          ) : (
            <dd>
              <del>{valueText(name, from)}</del> <MoveRight role="img" aria-label={t("becomes")} />{" "}
              <ins>{valueText(name, to)}</ins>
            </dd>
          )}
        </div>
      ))}
    </dl>
  );
}

function valueText(name: string, value: Change["from"]): ReactNode {
  if (value === null || value === "") return <i>{value === null ? t("not set") : t("empty")}</i>;
  if (typeof value === "string") return <span className="mono breaking">{value}</span>;
  return name === "memory_mb" ? formatMegabytes(value) : formatSeconds(value);
}
