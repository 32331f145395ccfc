// Everything that is chosen and typed on the page that creates a function. All of it is drafts.
import { useEffect, useMemo, useState } from "react";
import { useAccount, useFunctions } from "#web/api/queries.ts";
import type { StyleSetting } from "#web/api/types.ts";
import { freeName } from "#web/functions/fields.tsx";
import { useVariables, type VariablesDraft } from "#web/functions/variables/use-variables.ts";
import { randomHex } from "#web/shell/bytes.ts";
import { useDraft, useTenantDrafts } from "#web/shell/drafts.ts";
import { type FormDraft, useFormDraft } from "#web/shell/form-draft.ts";
import { useFilters } from "#web/shell/router.ts";
import { filesOf, type Starter, starters, WEBHOOK_SECRET } from "./starters.ts";

export const PAGE = "/new";
const CHOICE = `${PAGE} choice`;
const FIELDS = `${PAGE} fields`;
/** Each starter and language has its own, so that looking at another loses nothing. */
const CODE = `${PAGE} code`;
const ZIP = `${CODE} zip`;

interface Choice {
  starter?: string;
  language?: string;
}

interface Fields {
  /** Null while the suggestion stands. */
  name: string | null;
  /** The suggestion with which a starter was last tried. */
  suggested: { starter: string; name: string } | null;
  ttl: string;
  private: boolean;
  async: boolean;
  schedule: string;
  queue: string;
}

interface ZipFields {
  entrypoint: string;
  handler_style: StyleSetting;
  build_command: string | null;
  start_command: string | null;
}

export interface NewFunction {
  starter: Starter;
  language: string;
  choose(choice: Choice): void;
  name: string;
  suggestedName: string;
  form: FormDraft<Fields>;
  zipForm: FormDraft<ZipFields>;
  files: Record<string, string>;
  setFiles(files: Record<string, string>): void;
  archive: File | undefined;
  setArchive(archive: File | undefined): void;
  env: VariablesDraft;
  secrets: VariablesDraft;
  buildVariables: VariablesDraft;
  /** Of the drafts that make up this function. */
  draftKeys: string[];
}

export function useNewFunction(linkedLanguage: string | undefined): NewFunction {
  const { starter, language, choose } = useChoice(linkedLanguage);
  const form = useFormDraft<Fields>(FIELDS, {
    name: null,
    suggested: null,
    ttl: "",
    private: false,
    async: useAccount().data?.has_queues ?? false,
    schedule: `CRON_TZ=${Intl.DateTimeFormat().resolvedOptions().timeZone} 0 9 * * *`,
    queue: "orders",
  });
  const zipForm = useFormDraft<ZipFields>(`${ZIP} fields`, {
    entrypoint: "",
    handler_style: "auto",
    build_command: null,
    start_command: null,
  });
  const { suggested } = form.values;
  const firstFree = freeName(starter.name, useFunctions().data);
  const suggestedName = suggested?.starter === starter.id ? suggested.name : firstFree;

  const codeKey = `${CODE} ${starter.id} ${language}`;
  const original = useMemo(() => filesOf(starter, language), [starter, language]);
  const [edited, setEdited] = useDraft<Record<string, string>>(codeKey);
  const [archive, setArchive] = useDraft<File>(ZIP);

  const generatedSecret = useRandomSecret(`${FIELDS} generated`);
  const env = useVariables(`${FIELDS} env`, {
    saved: Object.entries(starter.env ?? {}).map(([name, value]) => ({ name, value })),
    hasBlankRow: false,
  });
  const secrets = useVariables(`${FIELDS} secrets`, {
    saved: starter.id === "webhook" ? [{ name: WEBHOOK_SECRET, value: generatedSecret }] : [],
    isSecret: true,
    otherNames: env.rows.flatMap(({ name }) => name || []),
    hasBlankRow: false,
  });
  return {
    starter,
    language,
    choose(choice) {
      // Each language has styles of its own.
      if (choice.language) zipForm.set({ handler_style: "auto" });
      choose(choice);
    },
    name: form.values.name ?? suggestedName,
    suggestedName,
    form,
    zipForm,
    files: edited ?? original,
    setFiles: (files) => setEdited(JSON.stringify(files) === JSON.stringify(original) ? undefined : files),
    archive,
    setArchive,
    env,
    secrets,
    buildVariables: useVariables(`${ZIP} build`, { isSecret: true }),
    draftKeys: [CHOICE, FIELDS, starter.id === "zip" ? ZIP : codeKey],
  };
}

/** A link may name the starter and the language. Without a choice, the page opens on any code that waits. */
function useChoice(linkedLanguage: string | undefined): Pick<NewFunction, "starter" | "language" | "choose"> {
  const [{ starter: linkedStarter }] = useFilters();
  const [chosen, setChosen] = useDraft<Choice>(CHOICE, { isScratch: true });
  const waitingKey = [...useTenantDrafts().all.get().keys()].find((key) => key.startsWith(`${CODE} `));
  const [waitingStarter, waitingLanguage] = waitingKey?.split(" ").slice(2) ?? [];
  const [first] = useState<Choice>({ starter: waitingStarter, language: waitingLanguage });
  useEffect(() => {
    if (!linkedStarter && !linkedLanguage) return;
    setChosen({ starter: linkedStarter, language: linkedLanguage });
    // Or a reload would undo a later choice.
    location.replace(`#${PAGE}`);
  }, [linkedStarter, linkedLanguage, setChosen]);

  const choice =
    linkedStarter || linkedLanguage
      ? { starter: linkedStarter, language: linkedLanguage }
      : (chosen ?? first);
  const starter = starters.find(({ id }) => id === choice.starter) ?? starters[0];
  const language = Object.keys(starter.entries).find((name) => name === choice.language) ?? "nodejs";
  return { starter, language, choose: (change) => setChosen({ ...choice, ...change }) };
}

/** It stays the same until the function is created, since it may have been given to the sender already. */
function useRandomSecret(key: string): string {
  const [secret, setSecret] = useDraft<string>(key, { isSecret: true, isScratch: true });
  useEffect(() => {
    if (secret === undefined) setSecret(randomHex(20));
  }, [secret, setSecret]);
  return secret ?? "";
}
