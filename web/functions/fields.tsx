import type { ReactNode } from "react";
import { useAccount } from "#web/api/queries.ts";
import { t } from "#web/i18n/index.ts";
import { Checkbox, TextField } from "#web/ui/form.tsx";

interface Props {
  value: string;
  onChange(value: string): void;
}

export function NameField(props: Props): ReactNode {
  const rule = t("Lower-case letters, digits and hyphens, up to 50 characters.");
  return (
    <TextField
      label={t("Name")}
      hint={rule}
      title={rule}
      required
      maxLength={50}
      pattern="[a-z0-9]([a-z0-9\-]*[a-z0-9])?"
      {...props}
    />
  );
}

export function TtlField(props: Props): ReactNode {
  return (
    <TextField
      label={t("Time to live")}
      hint={t("It is deleted after this long, such as 30m, 1h or 7d. Leave empty to keep it.")}
      {...props}
    />
  );
}

export function EntrypointField(props: Props): ReactNode {
  return <TextField label={t("Entrypoint")} hint={t("Leave empty to have it detected.")} {...props} />;
}

export function AsyncField({
  value,
  onChange,
}: {
  value: boolean;
  onChange(isOn: boolean): void;
}): ReactNode {
  if (useAccount().data?.has_queues === false && !value)
    return <small>{t("This installation has no message broker, so it cannot make async calls.")}</small>;
  return (
    <div className="field">
      <Checkbox label={t("Async: answer 202 at once")} checked={value} onChange={onChange} />
      <small>{t("The request is stored, and the call is made afterwards, with retries.")}</small>
    </div>
  );
}

export function freeName(wanted: string, taken: { name: string }[] = []): string {
  let name = wanted;
  for (let count = 2; taken.some((each) => each.name === name); count++) name = `${wanted}-${count}`;
  return name;
}
