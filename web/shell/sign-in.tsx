import { LogIn } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "#web/api/action.ts";
import { checkToken } from "#web/api/client.ts";
import { goToProvider } from "#web/api/provider-sign-in.ts";
import { useSignInOptions } from "#web/api/queries.ts";
import { signInNotice, signInWithToken } from "#web/api/session.ts";
import type { SignInOffer } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { Button } from "#web/ui/button.tsx";
import { Form, TextField } from "#web/ui/form.tsx";
import { Failure, Notice } from "#web/ui/notice.tsx";
import { Preferences } from "./preferences.tsx";
import { useStore } from "./store.ts";

export function SignIn(): ReactNode {
  const notice = useStore(signInNotice);
  return (
    <main className="sign-in">
      <div className="brand">
        <img src="icon.svg" alt="" /> sless
      </div>
      <div className="card padded stack">
        <h1>{t("Sign in")}</h1>
        {notice && (
          <Notice tone={notice.tone} title={notice.title}>
            {notice.cause && <p>{notice.cause}</p>}
          </Notice>
        )}
        {notice?.tone !== "progress" && <Choices />}
      </div>
      <Preferences />
    </main>
  );
}

function Choices(): ReactNode {
  const [typed, setTyped] = useState("");
  const options = useSignInOptions();
  const offer = options.data?.openid;
  const redirect = useAction(
    (offer: SignInOffer) => {
      signInNotice.set(null);
      return goToProvider(offer);
    },
    { changesNothing: true },
  );
  const check = useAction(
    (token: string) => {
      signInNotice.set(null);
      return checkToken(token);
    },
    { changesNothing: true, onSuccess: (_, token) => signInWithToken(token) },
  );
  return (
    <>
      <Failure error={options.error ?? redirect.error} />
      {offer && (
        <>
          <Button tone="primary" icon={LogIn} busy={redirect.isPending} onClick={() => redirect.run(offer)}>
            {t("Sign in with {provider}", { provider: new URL(offer.issuer).hostname })}
          </Button>
          <p className="divider muted">{t("or")}</p>
        </>
      )}
      <Form className="stack" onSubmit={() => check.run(typed.trim())}>
        <TextField
          label={t("Token")}
          hint={t("Paste your API token, or open the link that “sless up” prints.")}
          type="password"
          required
          pattern="\s*[!-~]+\s*"
          value={typed}
          onChange={setTyped}
        />
        <Failure error={check.error} />
        <Button type="submit" tone={offer ? undefined : "primary"} busy={check.isPending}>
          {t("Sign in")}
        </Button>
      </Form>
    </>
  );
}
