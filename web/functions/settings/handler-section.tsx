import { type ReactNode, useState } from "react";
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
import { Facts, Section } from "#web/ui/section.tsx";
import { Edit, type EditorProps, SettingsDialog } from "./editing.tsx";

export function HandlerSection({ fn }: { fn: FunctionDetail }): ReactNode {
  const { handler_style: picked, requested_handler_style: requested, build_command: command } = fn;
  if (!requested) return null;
  const hasStyle = hasHandlerSettings(fn.language) && !fn.start_command;
  return (
    <Section
      title={t("Handler and build")}
      action={<Edit fn={fn} label={t("Edit handler and build")} dialog={HandlerDialog} />}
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
  if (command === null) return t("Detected");
  return command === "" ? t("Nothing is run") : <code className="breaking">{command}</code>;
}

function HandlerDialog(props: EditorProps): ReactNode {
  const { fn } = props;
  const [style, setStyle] = useState(fn.requested_handler_style ?? "auto");
  const [command, setCommand] = useState(fn.build_command);
  const [start, setStart] = useState(fn.start_command);
  const builds = takesBuildCommand(fn.language, start);
  const changes = { handler_style: style, start_command: start, build_command: builds ? command : null };
  return (
    <SettingsDialog {...props} changes={changes} retries>
      {hasHandlerSettings(fn.language) && !start && (
        <StyleField language={fn.language} value={style} onChange={setStyle} />
      )}
      <StartCommandField value={start} onChange={setStart} />
      {builds && <BuildCommandField value={command} onChange={setCommand} />}
    </SettingsDialog>
  );
}
