import { type ReactNode, useState } from "react";
import { functionApi, named, read } from "#web/api/client.ts";
import { useFunctions } from "#web/api/queries.ts";
import type { FunctionView } from "#web/api/types.ts";
import { freeName, NameField } from "#web/functions/fields.tsx";
import { t } from "#web/i18n/index.ts";
import { useDraft } from "#web/shell/drafts.ts";
import { useSave } from "#web/shell/form-draft.ts";
import { navigate } from "#web/shell/router.ts";
import { Dialog } from "#web/ui/dialog.tsx";
import { TextField } from "#web/ui/form.tsx";

/** It leaves room for `-copy` and a number. */
const LONGEST_STEM = 41;

export function Clone({ fn, onClose }: { fn: FunctionView; onClose(): void }): ReactNode {
  const functions = useFunctions().data;
  const [offered] = useState(() =>
    freeName(`${fn.name.slice(0, LONGEST_STEM).replace(/-+$/, "")}-copy`, functions),
  );
  const key = `/functions/${fn.name} clone`;
  const [draft, setDraft] = useDraft<{ name?: string; route?: string }>(key, { isScratch: true });
  const { name = offered, route = routeOfCopy(fn, name) } = draft ?? {};
  const clone = useSave(
    [key],
    () => read(functionApi.clone.$post({ ...named(fn.name), json: { name, route: route.trim() || null } })),
    {
      announce: t("Cloned"),
      onDone: (copy) => navigate(`/functions/${copy.name}`),
    },
  );
  return (
    <Dialog
      title={t("Clone {name}", { name: fn.name })}
      action={t("Clone")}
      progress={clone}
      onSubmit={() => clone.run()}
      onCancel={clone.discard}
      onClose={onClose}
    >
      <p>
        {t("The copy has the deployed code, variables and settings. It has no schedule, queues or domains.")}{" "}
        {fn.expires_at && t("It expires too, after a lifetime of the same length.")}
      </p>
      <NameField value={name} onChange={(name) => setDraft({ ...draft, name })} />
      <TextField
        label={t("Route")}
        className="mono"
        hint={
          fn.route
            ? t("It takes the same methods. Leave empty for no route.")
            : t("Leave empty for no route.")
        }
        value={route}
        onChange={(route) => setDraft({ ...draft, route })}
      />
    </Dialog>
  );
}

/** The copy's name takes the place of the fixed part, so its code sees the same paths and variables. */
function routeOfCopy({ route, is_prefix }: FunctionView, name: string): string {
  if (route === null) return "";
  return `/${name}${is_prefix ? "/*" : (/\/[^/]*\{.*/.exec(route)?.[0] ?? "")}`;
}
