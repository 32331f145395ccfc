import type { ReactNode } from "react";
import { AddDomain, Domain } from "#web/account/domains.tsx";
import { api } from "#web/api/client.ts";
import { useAccount, usePolled } from "#web/api/queries.ts";
import type { FunctionDetail } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { Address } from "#web/ui/address.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Facts, Section } from "#web/ui/section.tsx";

export function HostsSection({ fn }: { fn: FunctionDetail }): ReactNode {
  // Domains are the whole tenant's, so a key that is limited to some functions can neither read nor add one.
  const isLimited = useAccount().data?.functions !== undefined;
  if (isLimited && !fn.app_url) return null;
  return (
    <Section
      title={t("Hosts")}
      description={t("On a host of its own it answers at /, with its own cookies and storage.")}
      action={!isLimited && <AddDomain name={fn.name} disabled={fn.read_only} />}
    >
      {fn.app_url && <Facts facts={[[t("Own host"), <Address key="url" url={fn.app_url} />]]} />}
      {!isLimited && <Domains fn={fn} />}
    </Section>
  );
}

function Domains({ fn }: { fn: FunctionDetail }): ReactNode {
  return (
    <Loaded query={usePolled(api.domains, {})}>
      {(domains) => {
        const own = domains.filter((domain) => domain.function === fn.name);
        if (own.length === 0 && !fn.app_url) return <p className="empty">{t("There are no domains.")}</p>;
        return own.map((domain) => <Domain key={domain.host} domain={domain} />);
      }}
    </Loaded>
  );
}
