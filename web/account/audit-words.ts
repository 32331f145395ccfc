// The audit trail's stable names, in the tenant's words.
import { t } from "#web/i18n/index.ts";

const nouns = new Map([
  ["function", t("Function")],
  ["service", t("Service")],
  ["job", t("Job")],
  ["trigger", t("Trigger")],
  ["key", t("Key")],
  ["domain", t("Domain")],
  ["queue", t("Queue")],
  ["async", t("Async call")],
  ["archive", t("Archive")],
  ["rollout", t("Rollout")],
  ["tenant", t("Account")],
  ["Function", t("Function")],
  ["Environment", t("Environment")],
  ["Package", t("Package")],
  ["HTTPTrigger", t("Fission's HTTP trigger")],
  ["TimeTrigger", t("Fission's time trigger")],
  ["MessageQueueTrigger", t("Fission's queue trigger")],
  ["KubernetesWatchTrigger", t("Fission's watch trigger")],
]);

const verbs = new Map([
  ["create", t("creation")],
  ["update", t("change")],
  ["patch", t("change")],
  ["delete", t("deletion")],
  ["deploy", t("deploy")],
  ["upload", t("upload")],
  ["rollback", t("rollback")],
  ["traffic", t("traffic split")],
  ["discard", t("failed code discarded")],
  ["run", t("run")],
  ["retry", t("sent again")],
  ["revoke", t("revocation")],
  ["purge", t("dead letters deleted")],
  ["redrive", t("sent again")],
  ["succeeded", t("completed")],
  ["undone", t("undone")],
  ["quota", t("quota change")],
  ["suspend", t("suspension")],
  ["resume", t("resumption")],
]);

/** Takes `function.update`, or `object.Package.create` for one of Fission's objects. */
export function actionText(action: string): string {
  const [noun = "", verb = ""] = action.split(".").slice(-2);
  return `${nouns.get(noun) ?? noun}: ${verbs.get(verb) ?? verb}`;
}

/** Most changes are the names of settings, which stay as the API spells them. */
export function changeText(change: string): string {
  const [, number, share] = /^version (\d+)(?:=(\d+%))?$/.exec(change) ?? [];
  if (number) return t("Version {number}", { number }) + (share ? `: ${share}` : "");
  const [, rolledOut] = /^rollout of version (\d+)$/.exec(change) ?? [];
  if (rolledOut) return `${t("Rollout")}: ${t("Version {number}", { number: rolledOut })}`;
  const [, name] = /^copy of (.+)$/.exec(change) ?? [];
  return name ? t("Copy of {name}", { name }) : change;
}
