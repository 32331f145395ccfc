import { type ReactNode, useState } from "react";
import type { FunctionDetail } from "#web/api/types.ts";
import {
  BuildCommandField,
  describeStyle,
  hasHandlerSettings,
  StyleField,
} from "#web/functions/handler-fields.tsx";
import { t } from "#web/i18n/index.ts";
import { Facts, Section } from "#web/ui/section.tsx";
import { Edit, type EditorProps, SettingsDialog } from "./editing.tsx";

export function HandlerSection({ fn }: { fn: FunctionDetail }): ReactNode {
  const { handler_style: picked, requested_handler_style: requested, build_command: command } = fn;
  if (!requested || !hasHandlerSettings(fn.language)) return null;
  return (
    <Section
      title={t("Handler and build")}
      action={<Edit fn={fn} label={t("Edit handler and build")} dialog={HandlerDialog} />}
    >
      <Facts
        facts={[
          [t("Handler style"), describeStyle(requested)],
          [t("Called as"), picked && describeStyle(picked)],
          [t("Build command"), describeCommand(command)],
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
  return (
    <SettingsDialog {...props} changes={{ handler_style: style, build_command: command }} retries>
      {hasHandlerSettings(fn.language) && (
        <StyleField language={fn.language} value={style} onChange={setStyle} />
      )}
      <BuildCommandField value={command} onChange={setCommand} />
    </SettingsDialog>
  );
}
