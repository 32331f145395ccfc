// Custom domains, on their own page and on a function's.

import { ArrowRightLeft, Copy, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "#web/api/client.ts";
import { usePolled } from "#web/api/queries.ts";
import type { DomainView } from "#web/api/types.ts";
import { FunctionLink } from "#web/functions/labels.tsx";
import { formatDateTime } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { Address } from "#web/ui/address.tsx";
import { Badge } from "#web/ui/badge.tsx";
import { Breakable } from "#web/ui/breakable.tsx";
import { IconButton } from "#web/ui/button.tsx";
import { copy } from "#web/ui/copy.ts";
import { Opener } from "#web/ui/dialog.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Page } from "#web/ui/page.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { AddDomainDialog, MoveDomainDialog, RemoveDomainDialog } from "./domain-dialogs.tsx";
import { useWhyNot } from "./rights.ts";

const stateLabels: Record<DomainView["state"], string> = {
  waiting_for_dns: t("Waiting for DNS"),
  waiting_for_certificate: t("Waiting for a certificate"),
  waiting_for_function: t("Waiting for the function"),
  ready: t("Ready"),
};

const recordColumns: Column<DomainView["dns"][number]>[] = [
  { title: t("Type"), cell: ({ type }) => type },
  { title: t("Name"), cell: ({ name }) => <Copyable text={name} /> },
  { title: t("Value"), cell: ({ value }) => <Copyable text={value} /> },
];

export function DomainsPage(): ReactNode {
  return (
    <Page
      title={t("Domains")}
      summary={t("Your own host names. Each leads to one function.")}
      actions={<AddDomain />}
    >
      <Loaded query={usePolled(api.domains, {})}>
        {(domains) =>
          domains.length > 0 ? (
            domains.map((domain) => (
              <div key={domain.host} className="card">
                <Domain domain={domain} showsFunction />
              </div>
            ))
          ) : (
            <p className="card empty">{t("There are no domains.")}</p>
          )
        }
      </Loaded>
    </Page>
  );
}

/** Without a function's name, the dialog asks for one. */
export function AddDomain({ name, disabled }: { name?: string; disabled?: boolean }): ReactNode {
  const whyNot = useWhyNot("deploy");
  return (
    <Opener
      label={t("Add domain")}
      icon={Plus}
      tone={name ? undefined : "primary"}
      disabled={Boolean(whyNot) || disabled}
      title={whyNot}
    >
      {(close) => <AddDomainDialog name={name} onClose={close} />}
    </Opener>
  );
}

export function Domain({
  domain,
  showsFunction,
}: {
  domain: DomainView;
  showsFunction?: boolean;
}): ReactNode {
  const { host, state, message, url, dns, certificate_expires_at: certifiedUntil } = domain;
  const disabled = Boolean(useWhyNot("deploy"));
  const records = (
    <Table
      label={t("DNS records of {host}", { host })}
      columns={recordColumns}
      rows={dns}
      keyOf={({ type, value }) => type + value}
      empty=""
    />
  );
  return (
    <div className="stack section-part domain">
      <div className="row spread">
        <div className="row wrap">
          {url ? <Address url={url} /> : <span className="name">{host}</span>}
          <Badge tone={state === "ready" ? "good" : "warning"}>{stateLabels[state]}</Badge>
          {showsFunction && (
            <span className="muted">
              {t("Function")} <FunctionLink name={domain.function} />
            </span>
          )}
        </div>
        <div className="row tight fixed">
          <Opener
            label={t("Move {host} to another function", { host })}
            icon={ArrowRightLeft}
            isIconOnly
            disabled={disabled}
          >
            {(close) => <MoveDomainDialog domain={domain} onClose={close} />}
          </Opener>
          <Opener label={t("Remove {host}", { host })} icon={Trash2} isIconOnly disabled={disabled}>
            {(close) => <RemoveDomainDialog host={host} onClose={close} />}
          </Opener>
        </div>
      </div>
      {message && <p className="muted">{inLocale(message)}</p>}
      {certifiedUntil && (
        <p className="muted">
          {t("Its certificate is valid until {time}.", { time: formatDateTime(certifiedUntil) })}
        </p>
      )}
      {url ? (
        <details>
          <summary>{t("DNS records")}</summary>
          {records}
        </details>
      ) : (
        records
      )}
    </div>
  );
}

function Copyable({ text }: { text: string }): ReactNode {
  return (
    <span className="row tight">
      <span className="mono breaking">
        <Breakable text={text} />
      </span>
      <IconButton icon={Copy} label={t("Copy {text}", { text })} onClick={() => copy(text)} />
    </span>
  );
}
