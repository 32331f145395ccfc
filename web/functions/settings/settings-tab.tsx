import { type ReactNode, useState } from "react";
import type { FunctionDetail, SettingsRequest } from "#web/api/types.ts";
import { TtlField } from "#web/functions/fields.tsx";
import { formatDateTime, formatMegabytes, formatSeconds } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { Countdown } from "#web/ui/clock.tsx";
import { TextField } from "#web/ui/form.tsx";
import { Facts, Section } from "#web/ui/section.tsx";
import { Segments } from "#web/ui/segments.tsx";
import { Edit, type EditorProps, SettingsDialog } from "./editing.tsx";
import { HandlerSection } from "./handler-section.tsx";

export function SettingsTab({ fn }: { fn: FunctionDetail }): ReactNode {
  return (
    <>
      <Section title={t("Access")} action={<Edit fn={fn} label={t("Edit access")} dialog={AccessDialog} />}>
        <Facts facts={[[fn.private ? t("Private") : t("Public"), describeAccess(fn.private)]]} />
      </Section>
      <Section
        title={t("Runtime")}
        action={<Edit fn={fn} label={t("Edit runtime")} dialog={RuntimeDialog} />}
      >
        <Facts
          facts={[
            [t("Memory"), fn.memory_mb && formatMegabytes(fn.memory_mb)],
            [t("Timeout"), formatSeconds(fn.timeout_sec)],
            [t("Instances"), fn.max_scale === 0 ? t("Switched off") : `${fn.min_scale}–${fn.max_scale}`],
            [t("Calls per instance"), fn.max_concurrency ?? t("As many as the runtime can take")],
            [t("Entrypoint"), fn.entrypoint ?? t("Detected")],
            [t("Environment"), fn.environment],
            [t("Package"), fn.package],
          ]}
        />
      </Section>
      <HandlerSection fn={fn} />
      <Section
        title={t("Lifetime")}
        action={<Edit fn={fn} label={t("Edit lifetime")} dialog={LifetimeDialog} />}
      >
        <Facts
          facts={[
            [t("Created"), fn.created_at && formatDateTime(fn.created_at)],
            [t("Expires"), fn.expires_at ? formatDateTime(fn.expires_at) : t("Never")],
            [t("Expires in"), fn.expires_at && <Countdown key="left" until={fn.expires_at} />],
          ]}
        />
      </Section>
    </>
  );
}

function describeAccess(isPrivate: boolean): string {
  return isPrivate
    ? t("Callers must send your token in the Authorization header.")
    : t("Anyone who has the URL can call it.");
}

function AccessDialog(props: EditorProps): ReactNode {
  const [access, setAccess] = useState(props.fn.private ? "private" : "public");
  return (
    <SettingsDialog {...props} changes={{ private: access === "private" }}>
      <Segments
        label={t("Access")}
        value={access}
        onChange={setAccess}
        options={[
          { value: "public", label: t("Public") },
          { value: "private", label: t("Private") },
        ]}
      />
      <p>{describeAccess(access === "private")}</p>
    </SettingsDialog>
  );
}

const numbers = [
  { field: "memory_mb", label: t("Memory, MB"), min: 32 },
  { field: "timeout_sec", label: t("Timeout, seconds"), min: 1 },
  { field: "min_scale", label: t("Fewest instances"), min: 0, hint: t("Above 0, there are no cold starts.") },
  { field: "max_scale", label: t("Most instances"), min: 1 },
] as const;

function RuntimeDialog(props: EditorProps): ReactNode {
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [entrypoint, setEntrypoint] = useState<string>();
  const [concurrency, setConcurrency] = useState<string>();
  const changes: SettingsRequest = { entrypoint };
  if (concurrency !== undefined) changes.max_concurrency = concurrency ? Number(concurrency) : null;
  for (const { field } of numbers) if (typed[field]) changes[field] = Number(typed[field]);
  return (
    <SettingsDialog {...props} changes={changes}>
      <div className="pairs">
        {numbers.map(({ field, ...rest }) => (
          <TextField
            key={field}
            {...rest}
            type="number"
            // A function that is switched off has 0, which must not block saving the other fields.
            min={field in typed ? rest.min : undefined}
            required={props.fn[field] !== null}
            value={typed[field] ?? props.fn[field] ?? ""}
            onChange={(text) => setTyped({ ...typed, [field]: text })}
          />
        ))}
      </div>
      <TextField
        label={t("Calls per instance")}
        hint={t("Leave empty for as many as the runtime can take: one for PHP, Ruby and Perl.")}
        type="number"
        min={1}
        value={concurrency ?? props.fn.max_concurrency ?? ""}
        onChange={setConcurrency}
      />
      <TextField
        label={t("Entrypoint")}
        hint={t("Leave empty to have it detected.")}
        value={entrypoint ?? props.fn.entrypoint ?? ""}
        onChange={setEntrypoint}
      />
    </SettingsDialog>
  );
}

function LifetimeDialog(props: EditorProps): ReactNode {
  const [ttl, setTtl] = useState("");
  return (
    <SettingsDialog {...props} changes={{ ttl: ttl.trim() || null }}>
      <TtlField value={ttl} onChange={setTtl} />
    </SettingsDialog>
  );
}
