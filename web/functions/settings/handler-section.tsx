import type { ReactNode } from "react";
import type { FunctionDetail } from "#web/api/types.ts";
import {
  BuildCommandField,
  describeStyle,
  hasHandlerSettings,
  StartCommandField,
  StyleField,
  takesBuildCommand,
} from "#web/functions/handler-fields.tsx";
import { t } from "#web/i18n/index.ts";
import { useFormDraft } from "#web/shell/form-draft.ts";
import { Facts, Section } from "#web/ui/section.tsx";
import { Edit, type EditorProps, SettingsDialog } from "./editing.tsx";

export function HandlerSection({ fn }: { fn: FunctionDetail }): ReactNode {
  const { handler_style: picked, requested_handler_style: requested, build_command: command } = fn;
  if (!requested) return null;
  const hasStyle = hasHandlerSettings(fn.language) && !fn.start_command;
  return (
    <Section
      title={t("Handler and build")}
      action={
        <Edit
          fn={fn}
          label={t("Edit handler and build")}
          draft="settings handler"
          mayMendCode
          dialog={HandlerDialog}
        />
      }
    >
      <Facts
        facts={[
          [t("Handler style"), hasStyle ? describeStyle(requested) : null],
          [t("Called as"), hasStyle && picked ? describeStyle(picked) : null],
          [
            t("Start command"),
            fn.start_command ? describeCommand(fn.start_command) : t("None: a handler is called"),
          ],
          [
            t("Build command"),
            takesBuildCommand(fn.language, fn.start_command) ? describeCommand(command) : null,
          ],
        ]}
      />
    </Section>
  );
}

function describeCommand(command: string | null): ReactNode {
  if (command === null) return t("Automatic");
  return command === "" ? t("Nothing is run") : <code className="breaking">{command}</code>;
}

function HandlerDialog(props: EditorProps): ReactNode {
  const { fn } = props;
  const { values, changed, set } = useFormDraft(props.draftKey, {
    handler_style: fn.requested_handler_style ?? "auto",
    start_command: fn.start_command,
    build_command: fn.build_command,
  });
  const builds = takesBuildCommand(fn.language, values.start_command);
  // Without its server, such a function would be refused for its build command.
  const changes = builds || values.build_command === null ? changed : { ...changed, build_command: null };
  return (
    <SettingsDialog {...props} changes={changes}>
      {hasHandlerSettings(fn.language) && !values.start_command && (
        <StyleField
          language={fn.language}
          value={values.handler_style}
          onChange={(handler_style) => set({ handler_style })}
        />
      )}
      <StartCommandField value={values.start_command} onChange={(start_command) => set({ start_command })} />
      {builds && (
        <BuildCommandField
          value={values.build_command}
          onChange={(build_command) => set({ build_command })}
        />
      )}
    </SettingsDialog>
  );
}
