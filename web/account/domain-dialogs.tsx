import { type ReactNode, useState } from "react";
import { useAction } from "#web/api/action.ts";
import { api, read } from "#web/api/client.ts";
import type { DomainView } from "#web/api/types.ts";
import { FunctionSelect } from "#web/functions/names.tsx";
import { t } from "#web/i18n/index.ts";
import { useFormDraft, useSave } from "#web/shell/form-draft.ts";
import { Dialog } from "#web/ui/dialog.tsx";
import { TextField } from "#web/ui/form.tsx";

const domainApi = api.domains[":host"];

export function AddDomainDialog({ name, onClose }: { name?: string; onClose(): void }): ReactNode {
  const key = name ? `/functions/${name}/triggers domain` : "/domains domain";
  const { values, bind } = useFormDraft(key, { host: "", function: name ?? "" });
  const json = { ...values, host: values.host.trim() };
  const add = useSave([key], () => read(api.domains.$post({ json })), { onDone: onClose });
  return (
    <Dialog
      title={t("Add domain")}
      action={t("Add")}
      isAllowed={Boolean(json.host && json.function)}
      progress={add}
      onSubmit={add.run}
      onCancel={add.discard}
      onClose={onClose}
    >
      <TextField
        label={t("Host")}
        className="mono"
        hint={t("Such as shop.example.com. You then get two records to put in DNS.")}
        {...bind("host")}
      />
      {!name && <FunctionSelect {...bind("function")} />}
    </Dialog>
  );
}

export function MoveDomainDialog({ domain, onClose }: { domain: DomainView; onClose(): void }): ReactNode {
  const { host } = domain;
  const [name, setName] = useState("");
  const move = useAction(() => read(domainApi.$patch({ param: { host }, json: { function: name } })), {
    announce: t("Saved"),
    onDone: onClose,
  });
  return (
    <Dialog
      title={t("Move {host} to another function", { host })}
      action={t("Move")}
      isAllowed={name !== ""}
      progress={move}
      onSubmit={move.run}
      onClose={onClose}
    >
      <p>{t("Its DNS records and its certificate stay as they are.")}</p>
      <FunctionSelect value={name} except={domain.function} onChange={setName} />
    </Dialog>
  );
}

export function RemoveDomainDialog({ host, onClose }: { host: string; onClose(): void }): ReactNode {
  const remove = useAction(() => read(domainApi.$delete({ param: { host } })), { onDone: onClose });
  return (
    <Dialog
      title={t("Remove {host}", { host })}
      action={t("Remove")}
      tone="danger"
      progress={remove}
      onSubmit={remove.run}
      onClose={onClose}
    >
      <p>{t("The function stops answering there at once.")}</p>
    </Dialog>
  );
}
