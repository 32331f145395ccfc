import { FileArchive, X } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "#web/api/action.ts";
import { EntrypointField } from "#web/functions/fields.tsx";
import {
  BuildCommandField,
  hasHandlerSettings,
  StartCommandField,
  StyleField,
  takesBuildCommand,
} from "#web/functions/handler-fields.tsx";
import { VariableRows } from "#web/functions/variables/variable-rows.tsx";
import { formatSize } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { IconButton } from "#web/ui/button.tsx";
import { ZipField } from "#web/ui/form.tsx";
import { Failure } from "#web/ui/notice.tsx";
import { More } from "./more.tsx";
import type { NewFunction } from "./use-new-function.ts";

export function ZipSource({ fn }: { fn: NewFunction }): ReactNode {
  const { language, buildVariables } = fn;
  const { values, changed, set } = fn.zipForm;
  const isTypedIn =
    "handler_style" in changed || "build_command" in changed || buildVariables.rows.some(({ name }) => name);
  return (
    <div className="card padded stack">
      <Archive fn={fn} />
      <small>{t("Files such as .env and .git are left out.")}</small>
      <EntrypointField value={values.entrypoint} onChange={(entrypoint) => set({ entrypoint })} />
      <StartCommandField value={values.start_command} onChange={(start_command) => set({ start_command })} />
      {takesBuildCommand(language, values.start_command) && (
        <More title={t("Handler and build")} isNeeded={isTypedIn}>
          {hasHandlerSettings(language) && (
            <StyleField
              language={language}
              value={values.handler_style}
              onChange={(handler_style) => set({ handler_style })}
            />
          )}
          <BuildCommandField
            value={values.build_command}
            onChange={(build_command) => set({ build_command })}
          />
          {hasHandlerSettings(language) && (
            <fieldset>
              <legend>{t("Build variables")}</legend>
              <VariableRows draft={buildVariables} />
            </fieldset>
          )}
        </More>
      )}
    </div>
  );
}

function Archive({ fn: { archive, setArchive } }: { fn: NewFunction }): ReactNode {
  // The draft holds a copy, since the browser refuses to read a file that has changed on disk since it was chosen.
  const copy = useAction(async (file: File) => new File([await file.arrayBuffer()], file.name), {
    onSuccess: (file) => setArchive(file),
    changesNothing: true,
  });
  if (!archive)
    return (
      <>
        <ZipField onChange={(file) => file && copy.run(file)} />
        <Failure error={copy.error} />
      </>
    );
  return (
    <div className="field">
      <span className="label">{t("Zip archive")}</span>
      <div className="row chosen-zip">
        <FileArchive />
        <span className="mono breaking">{archive.name}</span>
        <span className="muted number">{formatSize(archive.size)}</span>
        <IconButton
          icon={X}
          label={t("Remove {name}", { name: archive.name })}
          onClick={() => setArchive(undefined)}
        />
      </div>
    </div>
  );
}
