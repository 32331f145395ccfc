import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, authorization } from "#web/api/client.ts";
import { signIn, wasRefused } from "#web/api/session.ts";
import { t } from "#web/i18n/index.ts";
import { Button } from "#web/ui/button.tsx";
import { Form, TextField } from "#web/ui/form.tsx";
import { Failure, Notice } from "#web/ui/notice.tsx";
import { Preferences } from "./preferences.tsx";
import { useStore } from "./store.ts";

export function SignIn(): ReactNode {
  const [typed, setTyped] = useState("");
  const refused = useStore(wasRefused);
  const check = useMutation({
    mutationFn: (token: string) => api.auth.$post({}, { headers: authorization(token) }),
    onSuccess: (_, token) => signIn(token),
  });
  return (
    <main className="sign-in">
      <div className="brand">
        <img src="icon.svg" alt="" /> sless
      </div>
      <Form className="card padded stack" onSubmit={() => check.mutate(typed.trim())}>
        <h1>{t("Sign in")}</h1>
        {refused && check.isIdle && (
          <Notice tone="warning" title={t("The token has expired or is not valid. Sign in again.")} />
        )}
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
        <Button type="submit" tone="primary" busy={check.isPending}>
          {t("Sign in")}
        </Button>
      </Form>
      <Preferences />
    </main>
  );
}
