import account from "./account.json";
import background from "./background.json";
import calls from "./calls.json";
import common from "./common.json";
import editor from "./editor.json";
import settings from "./settings.json";
import versions from "./versions.json";

export const areas = { account, background, calls, common, editor, settings, versions };

/** The console's own texts, by their English. */
export const russian = {
  ...account,
  ...background,
  ...calls,
  ...common,
  ...editor,
  ...settings,
  ...versions,
};
