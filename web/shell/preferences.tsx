import type { ReactNode } from "react";
import { chooseLocale, locale, t } from "#web/i18n/index.ts";
import { applyTheme, chosenTheme } from "./theme.ts";

export function Preferences(): ReactNode {
  return (
    <div className="preferences">
      <select
        aria-label={t("Theme")}
        defaultValue={chosenTheme()}
        onChange={(event) => applyTheme(event.target.value)}
      >
        <option value="auto">{t("System")}</option>
        <option value="light">{t("Light")}</option>
        <option value="dark">{t("Dark")}</option>
      </select>
      <select
        aria-label={t("Interface language")}
        value={locale}
        onChange={(event) => chooseLocale(event.target.value)}
      >
        <option value="en">English</option>
        <option value="ru">Русский</option>
      </select>
    </div>
  );
}
