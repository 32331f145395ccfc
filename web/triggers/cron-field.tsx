import type { ReactNode } from "react";
import { t } from "#web/i18n/index.ts";
import { Button } from "#web/ui/button.tsx";
import { TextField } from "#web/ui/form.tsx";

const presets = [
  { label: t("Every 5 minutes"), cron: "*/5 * * * *" },
  { label: t("Hourly"), cron: "@hourly" },
  {
    label: t("Daily at 09:00"),
    cron: `CRON_TZ=${Intl.DateTimeFormat().resolvedOptions().timeZone} 0 9 * * *`,
  },
];

interface Props {
  value: string;
  required?: boolean;
  onChange(cron: string): void;
}

export function CronField(props: Props): ReactNode {
  const hint = t(
    "Minute, hour, day, month and weekday, or @every 90s. In UTC, unless it begins with CRON_TZ=.",
  );
  return (
    <>
      <TextField
        label={t("Cron expression")}
        className="mono"
        hint={props.required ? hint : `${hint} ${t("Leave empty for no schedule.")}`}
        {...props}
      />
      <div className="row wrap">
        {presets.map(({ label, cron }) => (
          <Button key={label} onClick={() => props.onChange(cron)}>
            {label}
          </Button>
        ))}
      </div>
    </>
  );
}
