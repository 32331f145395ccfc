// The console's pages, grouped by what a tenant does there.
import {
  CalendarClock,
  Gauge,
  Globe,
  Inbox,
  KeyRound,
  ListChecks,
  type LucideIcon,
  ScrollText,
  SquareFunction,
  Waypoints,
} from "lucide-react";
import { t } from "#web/i18n/index.ts";

export interface Section {
  id: string;
  label: string;
  Icon?: LucideIcon;
}

export const sectionGroups: { title?: string; sections: Section[] }[] = [
  { sections: [{ id: "functions", label: t("Functions"), Icon: SquareFunction }] },
  {
    title: t("Serve requests"),
    sections: [
      { id: "routes", label: t("Routes"), Icon: Waypoints },
      { id: "domains", label: t("Domains"), Icon: Globe },
    ],
  },
  {
    title: t("Run in the background"),
    sections: [
      { id: "schedules", label: t("Schedules"), Icon: CalendarClock },
      { id: "queues", label: t("Queues"), Icon: Inbox },
      { id: "jobs", label: t("Jobs"), Icon: ListChecks },
    ],
  },
  {
    title: t("Manage"),
    sections: [
      { id: "keys", label: t("Keys"), Icon: KeyRound },
      { id: "audit", label: t("Audit"), Icon: ScrollText },
      { id: "usage", label: t("Usage"), Icon: Gauge },
    ],
  },
];

export const fissionSections: Section[] = [
  { id: "environments", label: t("Environments") },
  { id: "packages", label: t("Packages") },
];

const all = [...sectionGroups.flatMap(({ sections }) => sections), ...fissionSections];

export function sectionOf(path: string): Section {
  const [, first = ""] = path.split("/");
  // The routes were at `/triggers` in release 0.1.20.
  return all.find(({ id }) => id === (first === "triggers" ? "routes" : first)) ?? (all[0] as Section);
}
