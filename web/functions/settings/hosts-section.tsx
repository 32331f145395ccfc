import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, read } from "#web/api/client.ts";
import { queryClient, usePolled } from "#web/api/queries.ts";
import type { DomainView, FunctionDetail } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { Address } from "#web/ui/address.tsx";
import { Badge } from "#web/ui/badge.tsx";
import { Dialog, Opener } from "#web/ui/dialog.tsx";
import { TextField } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Facts, Section } from "#web/ui/section.tsx";
import { type Column, Table } from "#web/ui/table.tsx";

const stateLabels: Record<DomainView["state"], string> = {
  waiting_for_dns: t("Waiting for DNS"),
  waiting_for_certificate: t("Waiting for a certificate"),
  waiting_for_function: t("Waiting for the function"),
  ready: t("Ready"),
};

const recordColumns: Column<DomainView["dns"][number]>[] = [
  { title: t("Type"), cell: ({ type }) => type },
  { title: t("Name"), cell: ({ name }) => <code>{name}</code> },
  { title: t("Value"), cell: ({ value }) => <code>{value}</code> },
];

export function HostsSection({ fn }: { fn: FunctionDetail }): ReactNode {
  return (
    <Section
      title={t("Hosts")}
      description={t("On a host of its own it answers at /, with its own cookies and storage.")}
      action={
        <Opener label={t("Add domain")} icon={Plus} disabled={fn.read_only}>
          {(close) => <AddDialog name={fn.name} onClose={close} />}
        </Opener>
      }
    >
      {fn.app_url && <Facts facts={[[t("Own host"), <Address key="url" url={fn.app_url} />]]} />}
      <Loaded query={usePolled(api.domains, {})}>
        {(domains) =>
          domains
            .filter((domain) => domain.function === fn.name)
            .map((domain) => <Domain key={domain.host} domain={domain} />)
        }
      </Loaded>
    </Section>
  );
}

function Domain({ domain: { host, state, message, url, dns } }: { domain: DomainView }): ReactNode {
  return (
    <div className="stack section-part">
      <div className="row wrap">
        {url ? <Address url={url} /> : <code>{host}</code>}
        <Badge tone={state === "ready" ? "good" : "warning"}>{stateLabels[state]}</Badge>
        <Opener label={t("Remove {host}", { host })} icon={Trash2} isIconOnly>
          {(close) => <RemoveDialog host={host} onClose={close} />}
        </Opener>
      </div>
      {message && <p className="muted">{message}</p>}
      {!url && (
        <Table
          label={t("DNS records of {host}", { host })}
          columns={recordColumns}
          rows={dns}
          keyOf={({ type }) => type}
          empty=""
        />
      )}
    </div>
  );
}

function useDomainChange(change: () => Promise<unknown>): UseMutationResult<unknown, Error, void> {
  return useMutation({
    mutationFn: change,
    onSettled: () => queryClient.invalidateQueries({ queryKey: ["/domains"] }),
  });
}

function AddDialog({ name, onClose }: { name: string; onClose(): void }): ReactNode {
  const [host, setHost] = useState("");
  const add = useDomainChange(() => read(api.domains.$post({ json: { host: host.trim(), function: name } })));
  return (
    <Dialog
      title={t("Add domain")}
      action={t("Add")}
      isAllowed={host.trim() !== ""}
      progress={add}
      onSubmit={() => add.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <TextField
        label={t("Host")}
        className="mono"
        hint={t("Such as shop.example.com. You then get two records to put in DNS.")}
        value={host}
        onChange={setHost}
      />
    </Dialog>
  );
}

function RemoveDialog({ host, onClose }: { host: string; onClose(): void }): ReactNode {
  const remove = useDomainChange(() => read(api.domains[":host"].$delete({ param: { host } })));
  return (
    <Dialog
      title={t("Remove {host}", { host })}
      action={t("Remove")}
      tone="danger"
      progress={remove}
      onSubmit={() => remove.mutate()}
      onClose={onClose}
    >
      <p>{t("The function stops answering there at once.")}</p>
    </Dialog>
  );
}
