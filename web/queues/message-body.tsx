import { Download } from "lucide-react";
import type { ReactNode } from "react";
import type { DeadLetter } from "#web/api/types.ts";
import { formatSize } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { fromBase64 } from "#web/shell/bytes.ts";
import { IconButton } from "#web/ui/button.tsx";
import { download } from "#web/ui/download.ts";
import { Output } from "#web/ui/output.tsx";

const SHOWN_BYTES = 512;

export function MessageBody({ letter }: { letter: DeadLetter }): ReactNode {
  const { id, body, body_base64 = "", content_type, method, path } = letter;
  const bytes = body === undefined ? fromBase64(body_base64) : new TextEncoder().encode(body);
  const facts = [
    method && `${method} ${path}`,
    content_type,
    formatSize(bytes.length),
    body === undefined && t("not text, so shown as hexadecimal"),
  ];
  return (
    <div className="lines message-body">
      <div className="row spread">
        <small>{facts.filter(Boolean).join(" · ")}</small>
        {bytes.length > 0 && (
          <IconButton
            icon={Download}
            label={t("Download as a file")}
            onClick={() => download(`${id}.${body === undefined ? "bin" : "txt"}`, new Blob([bytes]))}
          />
        )}
      </div>
      {bytes.length > 0 && <Output label={t("Body of {id}", { id })} text={body ?? hexOf(bytes)} />}
    </div>
  );
}

function hexOf(bytes: Uint8Array): string {
  const shown = Array.from(bytes.subarray(0, SHOWN_BYTES), (byte) => byte.toString(16).padStart(2, "0"));
  return shown.join(" ") + (bytes.length > SHOWN_BYTES ? " …" : "");
}
