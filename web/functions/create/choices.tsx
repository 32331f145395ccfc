import type { ReactNode } from "react";
import { useLanguages } from "#web/api/queries.ts";
import { Language } from "#web/functions/labels.tsx";
import { languageOf } from "#web/functions/languages.ts";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { Notice } from "#web/ui/notice.tsx";
import { starters } from "./starters.ts";
import type { NewFunction } from "./use-new-function.ts";

export function StarterChoice({ fn }: { fn: NewFunction }): ReactNode {
  return (
    <div className="choices starters" role="radiogroup" aria-label={t("Start from")}>
      {starters.map(({ id, title, description, icon: Icon }) => (
        <label key={id}>
          <input
            type="radio"
            name="starter"
            checked={id === fn.starter.id}
            onChange={() => fn.choose({ starter: id })}
          />
          <Icon />
          {title}
          <small>{description}</small>
        </label>
      ))}
    </div>
  );
}

export function LanguageChoice({ fn: { starter, language, choose } }: { fn: NewFunction }): ReactNode {
  const missing = useLanguages().data?.filter(({ available }) => !available) ?? [];
  const obstacle = missing.find(({ name }) => name === language);
  return (
    <>
      <div className="choices languages" role="radiogroup" aria-label={t("Language")}>
        {Object.entries(starter.entries).map(([name, entry]) => (
          <label key={name}>
            <input
              type="radio"
              name="language"
              checked={name === language}
              onChange={() => choose({ language: name })}
            />
            {entry?.endsWith(".ts") ? <TypeScript /> : <Language name={name} />}
            {missing.some((each) => each.name === name) && <small>{t("Not installed")}</small>}
          </label>
        ))}
      </div>
      {obstacle && (
        <Notice
          tone="warning"
          title={t("This installation cannot run {language}", {
            language: languageOf(language)?.title ?? language,
          })}
        >
          {obstacle.reason && <p>{inLocale(obstacle.reason)}</p>}
        </Notice>
      )}
    </>
  );
}

function TypeScript(): ReactNode {
  return (
    <span className="language">
      <i className="typescript" data-mark="TS" aria-hidden="true" />
      TypeScript
    </span>
  );
}
