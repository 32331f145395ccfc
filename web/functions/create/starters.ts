// What a new function can start from. The code is in `web/starters/<id>/<language>/`.
import { AppWindow, CalendarClock, FileArchive, Hand, Inbox, type LucideIcon, Webhook } from "lucide-react";
import { languages } from "#web/functions/languages.ts";
import { t } from "#web/i18n/index.ts";

/** Filled in by `scripts/bundle-console.ts`. */
declare const STARTER_FILES: Record<string, string>;

export type StarterId = "hello" | "web-app" | "webhook" | "schedule" | "worker" | "zip";

export interface Starter {
  id: StarterId;
  title: string;
  description: string;
  icon: LucideIcon;
  /** The name that is suggested. */
  name: string;
  /** Each of its languages, with the file to show first. */
  entries: Record<string, string | undefined>;
  hasRoute: boolean;
  env?: Record<string, string>;
}

export const WEBHOOK_SECRET = "WEBHOOK_SECRET";

export const starters: [Starter, ...Starter[]] = [
  {
    id: "hello",
    title: t("Hello, world"),
    description: t("One file that answers a request."),
    icon: Hand,
    name: "hello",
    entries: {
      nodejs: "index.js",
      python: "main.py",
      go: "main.go",
      php: "main.php",
      ruby: "main.rb",
      perl: "main.pl",
    },
    hasRoute: true,
  },
  {
    id: "web-app",
    title: t("Web app"),
    description: t("Pages and an API, with Hono or Flask."),
    icon: AppWindow,
    name: "web-app",
    entries: { nodejs: "index.ts", python: "app.py" },
    hasRoute: true,
  },
  {
    id: "webhook",
    title: t("Signed webhook"),
    description: t("Checks each delivery's signature."),
    icon: Webhook,
    name: "webhook",
    entries: { nodejs: "index.ts", python: "webhook.py" },
    hasRoute: true,
  },
  {
    id: "schedule",
    title: t("Scheduled task"),
    description: t("Runs by itself at set times."),
    icon: CalendarClock,
    name: "daily-task",
    entries: { nodejs: "index.ts", python: "task.py" },
    hasRoute: false,
    env: { TEAM: "Ada, Grace, Linus" },
  },
  {
    id: "worker",
    title: t("Queue worker"),
    description: t("Handles a queue's messages."),
    icon: Inbox,
    name: "worker",
    entries: { nodejs: "index.ts", python: "worker.py" },
    hasRoute: false,
  },
  {
    id: "zip",
    title: t("Upload a zip"),
    description: t("Code that you have already."),
    icon: FileArchive,
    name: "hello",
    entries: Object.fromEntries(languages.map(({ language }) => [language, undefined])),
    hasRoute: true,
  },
];

/** A starter's files in one language, with those that its languages share. */
export function filesOf({ id }: Starter, language: string): Record<string, string> {
  const pattern = new RegExp(`^${id}/(?:${language}/(.+)|([^/]+))$`);
  return Object.fromEntries(
    Object.entries(STARTER_FILES).flatMap(([path, text]) => {
      const [, own, shared] = path.match(pattern) ?? [];
      return own || shared ? [[own ?? shared, text]] : [];
    }),
  );
}
