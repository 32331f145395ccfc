import { Copy, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "#web/api/action.ts";
import { api, read } from "#web/api/client.ts";
import { usePolled } from "#web/api/queries.ts";
import type { KeyView } from "#web/api/types.ts";
import { formatDateTime } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { useDraft } from "#web/shell/drafts.ts";
import { Badge } from "#web/ui/badge.tsx";
import { Button } from "#web/ui/button.tsx";
import { Moment, useNow } from "#web/ui/clock.tsx";
import { copy } from "#web/ui/copy.ts";
import { Dialog, Opener } from "#web/ui/dialog.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Notice } from "#web/ui/notice.tsx";
import { Output } from "#web/ui/output.tsx";
import { Page } from "#web/ui/page.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { actorText } from "./authors.ts";
import { type NewKey, NewKeyDialog } from "./new-key-dialog.tsx";
import { useWhyNot } from "./rights.ts";

const columns: Column<KeyView>[] = [
  {
    title: t("Name"),
    cell: ({ name, created_by, created_at }) => (
      <div>
        <span className="name">{name}</span>
        <small className="detail">{actorText(created_by)}</small>
        <small className="detail">{formatDateTime(created_at)}</small>
      </div>
    ),
  },
  {
    title: t("Scopes"),
    cell: ({ scopes }) => (
      <span className="row wrap tight">
        {scopes.map((scope) => (
          <Badge key={scope}>{scope}</Badge>
        ))}
      </span>
    ),
  },
  {
    title: t("Functions"),
    cell: ({ functions }) => <span className="breaking">{functions?.join(", ") ?? t("All")}</span>,
  },
  {
    title: t("Last used"),
    cell: ({ last_used_at }) => (last_used_at ? <Moment time={last_used_at} /> : t("Not yet")),
  },
  { title: t("Expires"), cell: ({ expires_at }) => (expires_at ? <Expiry time={expires_at} /> : t("Never")) },
  { title: t("Actions"), isAction: true, cell: (key) => <Revoke apiKey={key} /> },
];

export function KeysPage(): ReactNode {
  // The server cannot show it again, so it is held like typed work until its owner has it.
  const [made, setMade] = useDraft<NewKey[]>("/keys made", { isSecret: true });
  const whyNot = useWhyNot("deploy");
  const forget = ({ id }: NewKey): void =>
    setMade((keys = []) => (keys.length > 1 ? keys.filter((key) => key.id !== id) : undefined));
  return (
    <Page
      title={t("Keys")}
      summary={t(
        "A key stands in for your token in CI, in a script or in another service, with fewer rights.",
      )}
      actions={
        <Opener label={t("Create key")} icon={Plus} tone="primary" disabled={Boolean(whyNot)} title={whyNot}>
          {(close) => (
            <NewKeyDialog onMade={(key) => setMade((keys = []) => [...keys, key])} onClose={close} />
          )}
        </Opener>
      }
    >
      {made?.map((key) => (
        <Notice
          key={key.id}
          tone="warning"
          title={t("Copy the key “{name}” now. It is not shown again.", { name: key.name })}
        >
          <Output label={t("Key “{name}”", { name: key.name })} text={key.key} />
          <div className="row wrap">
            <Button icon={Copy} onClick={() => copy(key.key)}>
              {t("Copy")}
            </Button>
            <Button onClick={() => forget(key)}>{t("I have saved it")}</Button>
          </div>
        </Notice>
      ))}
      <Loaded query={usePolled(api.keys, {})}>
        {(keys) => (
          <Table
            label={t("Keys")}
            columns={columns}
            rows={keys}
            keyOf={({ id }) => id}
            empty={t("There are no keys.")}
          />
        )}
      </Loaded>
    </Page>
  );
}

function Expiry({ time }: { time: string }): ReactNode {
  return Date.parse(time) <= useNow() ? <Badge tone="danger">{t("Expired")}</Badge> : <Moment time={time} />;
}

function Revoke({ apiKey }: { apiKey: KeyView }): ReactNode {
  return (
    <Opener
      label={t("Revoke {name}", { name: apiKey.name })}
      icon={Trash2}
      isIconOnly
      disabled={Boolean(useWhyNot("deploy"))}
    >
      {(close) => <RevokeDialog apiKey={apiKey} onClose={close} />}
    </Opener>
  );
}

function RevokeDialog({ apiKey, onClose }: { apiKey: KeyView; onClose(): void }): ReactNode {
  const { id, name } = apiKey;
  const revoke = useAction(() => read(api.keys[":id"].$delete({ param: { id } })), {
    announce: t("Revoked {name}", { name }),
    onDone: onClose,
  });
  const descendants = madeBy(apiKey, usePolled(api.keys, {}).data ?? []);
  return (
    <Dialog
      title={t("Revoke {name}?", { name })}
      action={t("Revoke")}
      tone="danger"
      progress={revoke}
      onSubmit={revoke.run}
      onClose={onClose}
    >
      <p>{t("Whatever uses it is refused from now on. This cannot be undone.")}</p>
      {descendants.length > 0 && (
        <Notice tone="warning" title={t("The keys that it made are revoked with it")}>
          <p>{descendants.map((key) => key.name).join(", ")}</p>
        </Notice>
      )}
    </Dialog>
  );
}

function madeBy({ id }: KeyView, all: KeyView[]): KeyView[] {
  return all
    .filter(({ created_by }) => created_by.endsWith(` (${id})`))
    .flatMap((key) => [key, ...madeBy(key, all)]);
}
