import { type ReactNode, useEffect, useState } from "react";
import { signOut } from "#web/api/provider-sign-in.ts";
import { useAccount } from "#web/api/queries.ts";
import { t } from "#web/i18n/index.ts";
import { Button } from "#web/ui/button.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { DraftsContext, draftsOf } from "./drafts.ts";
import { navigate } from "./router.ts";

const LAST_TENANT_KEY = "sless.tenant";

/** Shows its children once it is known whose pages they are, and that tenant's drafts are loaded. */
export function TenantScope({ children }: { children: ReactNode }): ReactNode {
  const account = useAccount();
  if (account.data) return <Scope namespace={account.data.namespace}>{children}</Scope>;
  return (
    <main className="sign-in">
      <h1 className="brand">
        <img src="icon.svg" alt="" /> sless
      </h1>
      <Loaded query={account}>{() => null}</Loaded>
      {account.error && <Button onClick={signOut}>{t("Sign out")}</Button>}
    </main>
  );
}

function Scope({ namespace, children }: { namespace: string; children: ReactNode }): ReactNode {
  const drafts = draftsOf(namespace);
  const [isLoaded, setLoaded] = useState(false);
  useEffect(() => {
    // The address may still name a function of the tenant who used this tab before.
    if ((sessionStorage.getItem(LAST_TENANT_KEY) ?? namespace) !== namespace) navigate("/functions");
    sessionStorage.setItem(LAST_TENANT_KEY, namespace);
    void drafts.loaded.then(() => setLoaded(true));
  }, [namespace, drafts]);
  return <DraftsContext value={drafts}>{isLoaded && children}</DraftsContext>;
}
