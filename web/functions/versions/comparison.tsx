import { type ReactNode, useEffect, useRef } from "react";
import type { FunctionView, VersionRow } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { useFilters } from "#web/shell/router.ts";
import { Select } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Section } from "#web/ui/section.tsx";
import { FilesDiff } from "./files-diff.tsx";
import { type Compared, useDiff } from "./queries.ts";
import { SettingsDiff } from "./settings-diff.tsx";

/** The version that this one was made from or, where that is no longer kept, the next older one. */
export function baseOf({ version, changes }: VersionRow, versions: VersionRow[]): number | undefined {
  return (versions.find((it) => it.version === changes?.from) ?? versions.find((it) => it.version < version))
    ?.version;
}

export function Comparison({ fn, versions }: { fn: FunctionView; versions: VersionRow[] }): ReactNode {
  const [filters, setFilters] = useFilters();
  const [newest] = versions;
  const from = Number(filters.from) || (newest && baseOf(newest, versions));
  const to = Number(filters.to) || newest?.version;
  const section = useRef<HTMLDivElement>(null);
  // A link to a comparison may be far above it.
  useEffect(() => {
    const isPicking = section.current?.contains(document.activeElement);
    if (filters.from && filters.to && !isPicking) section.current?.scrollIntoView();
  }, [filters.from, filters.to]);
  if (!from || !to) return null;

  // The address may name a version that is no longer kept, which the server then says.
  const numbers = [from, to, ...versions.map(({ version }) => version)];
  const options = Object.fromEntries(numbers.map((number) => [number, t("Version {number}", { number })]));
  const picker = (label: string, side: keyof Compared): ReactNode => (
    <Select
      label={label}
      options={options}
      value={String({ from, to }[side])}
      onChange={(number) => setFilters({ from: `${from}`, to: `${to}`, [side]: number })}
    />
  );
  return (
    <div ref={section} className="comparison">
      <Section
        title={t("Compare versions")}
        action={
          <div className="row wrap">
            {picker(t("Before"), "from")}
            {picker(t("After"), "to")}
          </div>
        }
      >
        <Differences key={`${from} ${to}`} fn={fn} compared={{ from, to }} />
      </Section>
    </div>
  );
}

function Differences({ fn, compared }: { fn: FunctionView; compared: Compared }): ReactNode {
  return (
    <Loaded query={useDiff(fn, compared)}>
      {({ settings, files }) => (
        <>
          <div className="section-part stack">
            {settings.length > 0 ? (
              <>
                <h3>{t("Settings and variables")}</h3>
                <SettingsDiff changes={settings} />
              </>
            ) : (
              <p className="muted">{t("The settings and variables are the same.")}</p>
            )}
          </div>
          {files.length > 0 ? (
            <FilesDiff fn={fn} compared={compared} files={files} />
          ) : (
            <p className="section-part muted">{t("The code is the same.")}</p>
          )}
        </>
      )}
    </Loaded>
  );
}
