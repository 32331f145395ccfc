// Who made a change, and through which door, in the tenant's words.
import { t } from "#web/i18n/index.ts";

const doors = new Map([
  ["console", t("Console")],
  ["cli", "CLI"],
  ["terraform", "Terraform"],
  ["v1", t("sless API")],
  ["deploy", t("Deploy API")],
  ["objects", t("Object API")],
  ["kubernetes", "Kubernetes"],
  ["platform", t("Platform")],
]);

export function doorText(door: string): string {
  return doors.get(door) ?? door;
}

export function actorText(actor: string): string {
  if (actor === "administrator") return t("The administrator");
  const [, name] = /^key (.+) \(\w+\)$/.exec(actor) ?? [];
  return name ? t("Key “{name}”", { name }) : actor;
}
