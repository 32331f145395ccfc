import type { ReactNode } from "react";
import { api, read } from "#web/api/client.ts";
import type { KeyView } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { useFormDraft, useSave } from "#web/shell/form-draft.ts";
import { Dialog } from "#web/ui/dialog.tsx";
import { Checkbox, TextField } from "#web/ui/form.tsx";

type Scope = KeyView["scopes"][number];
export type NewKey = Pick<KeyView, "id" | "name"> & { key: string };

const scopeDescriptions: Record<Scope, string> = {
  read: t("read: see code, logs, history and usage"),
  deploy: t("deploy: read, and change anything"),
  invoke: t("invoke: call private functions"),
  publish: t("publish: send messages to queues"),
};

const DRAFT = "/keys new";
const BLANK = { name: "", scopes: [] as Scope[], functions: "", lifetime: "90d" };

export function NewKeyDialog({ onMade, onClose }: { onMade(key: NewKey): void; onClose(): void }): ReactNode {
  const { values, bind, set } = useFormDraft(DRAFT, BLANK);
  const { scopes } = values;
  const create = useSave(
    [DRAFT],
    () => {
      const functions = values.functions.split(/[\s,]+/).filter(Boolean);
      const json = {
        name: values.name.trim(),
        scopes,
        functions: functions.length > 0 ? functions : null,
        expires_in: values.lifetime.trim() || null,
      };
      return read(api.keys.$post({ json }));
    },
    { onSuccess: onMade, onDone: onClose },
  );
  return (
    <Dialog
      title={t("Create key")}
      action={t("Create")}
      isAllowed={values.name.trim() !== "" && scopes.length > 0}
      progress={create}
      onSubmit={create.run}
      onCancel={create.discard}
      onClose={onClose}
    >
      <TextField label={t("Name")} hint={t("What it is for, such as ci.")} maxLength={64} {...bind("name")} />
      <fieldset>
        <legend>{t("Scopes")}</legend>
        {(Object.entries(scopeDescriptions) as [Scope, string][]).map(([scope, description]) => (
          <Checkbox
            key={scope}
            label={description}
            checked={scopes.includes(scope)}
            onChange={(isOn) =>
              set({ scopes: isOn ? [...scopes, scope] : scopes.filter((it) => it !== scope) })
            }
          />
        ))}
      </fieldset>
      <TextField
        label={t("Functions")}
        hint={t("Names, separated by commas. They need not exist yet. Leave empty for all.")}
        {...bind("functions")}
      />
      <TextField
        label={t("Lifetime of the key")}
        hint={t("Such as 12h or 90d. Leave empty for a key that does not expire.")}
        {...bind("lifetime")}
      />
    </Dialog>
  );
}
