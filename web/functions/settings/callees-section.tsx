import { type ReactNode, useState } from "react";
import type { FunctionDetail } from "#web/api/types.ts";
import { LinkIfFound, useFunctionNames } from "#web/functions/names.tsx";
import { t } from "#web/i18n/index.ts";
import { useFormDraft } from "#web/shell/form-draft.ts";
import { Checkbox, Search } from "#web/ui/form.tsx";
import { Facts, Section } from "#web/ui/section.tsx";
import { Edit, type EditorProps, SettingsDialog } from "./editing.tsx";

const SHOWN_WITHOUT_SEARCH = 8;

export function CalleesSection({ fn }: { fn: FunctionDetail }): ReactNode {
  const callees = fn.can_invoke;
  const links = callees?.map((name) => <LinkIfFound key={name} name={name} />) ?? [];
  return (
    <Section
      title={t("Permissions")}
      action={
        <Edit
          fn={fn}
          label={t("Edit permissions")}
          draft="settings callees"
          mayMendCode
          dialog={CalleesDialog}
        />
      }
    >
      <Facts
        facts={[
          [t("May publish to your queues"), callees ? t("Yes") : t("No")],
          [
            t("May call, even if private"),
            links.length > 0 ? (
              <span key="links" className="links">
                {links}
              </span>
            ) : (
              t("No function")
            ),
          ],
        ]}
      />
    </Section>
  );
}

function CalleesDialog(props: EditorProps): ReactNode {
  const saved = props.fn.can_invoke;
  // Each tick is a field of its own, so that it leaves alone one that someone else sets meanwhile.
  const names = useFunctionNames(saved ?? []);
  const ticks = Object.fromEntries(names.map((name) => [name, saved?.includes(name) ?? false]));
  const { values, changed, set } = useFormDraft<Record<string, boolean>>(props.draftKey, {
    ...ticks,
    hasToken: saved !== null,
  });
  const [search, setSearch] = useState("");
  const wanted = values.hasToken ? names.filter((name) => values[name]) : null;
  return (
    <SettingsDialog {...props} changes={Object.keys(changed).length > 0 ? { can_invoke: wanted } : {}}>
      <Checkbox
        label={t("Give it a token, to publish to your queues and call other functions")}
        checked={values.hasToken ?? false}
        onChange={(hasToken) => set({ hasToken })}
      />
      {values.hasToken && (
        <>
          <fieldset className="callees">
            <legend>{t("May call, even if private")}</legend>
            {names.length > SHOWN_WITHOUT_SEARCH && (
              <Search label={t("Search functions")} value={search} onChange={setSearch} />
            )}
            <div className="checks">
              {names
                .filter((name) => name.includes(search.trim().toLowerCase()))
                .map((name) => (
                  <Checkbox
                    key={name}
                    label={name}
                    checked={values[name] ?? false}
                    onChange={(isOn) => set({ [name]: isOn })}
                  />
                ))}
            </div>
          </fieldset>
          <small>
            {t(
              "The code finds the token in SLESS_FUNCTION_TOKEN, and the addresses in SLESS_FUNCTIONS_URL and SLESS_QUEUES_URL.",
            )}
          </small>
        </>
      )}
    </SettingsDialog>
  );
}
