import { Download } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import type { TestInvokeResult } from "#web/api/types.ts";
import { formatSize } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { IconButton } from "#web/ui/button.tsx";
import { download } from "#web/ui/download.ts";
import { Output } from "#web/ui/output.tsx";
import { Segments } from "#web/ui/segments.tsx";
import { type Body, bodyOf, fileNameOf } from "./body.ts";
import { prettyJson } from "./json.ts";

const LONGEST_SHOWN = 200_000;

/** A response's body or its headers. */
export function ResponseParts({ name, result }: { name: string; result: TestInvokeResult }): ReactNode {
  const [part, setPart] = useState<"body" | "headers">("body");
  const body = useMemo(() => bodyOf(result), [result]);
  const save = (): void =>
    download(
      fileNameOf(name, body, result.headers["content-disposition"]),
      // With its own type, a page that was opened from this link would run in the console's origin.
      new Blob([body.bytes], { type: "application/octet-stream" }),
    );
  return (
    <>
      <div className="row spread wrap">
        <Segments
          label={t("Part of the response")}
          value={part}
          onChange={setPart}
          options={[
            { value: "body", label: t("Body") },
            { value: "headers", label: t("Headers") },
          ]}
        />
        {body.bytes.length > 0 && (
          <span className="row tight muted">
            {formatSize(body.bytes.length)}
            <IconButton icon={Download} label={t("Download the body")} onClick={save} />
          </span>
        )}
      </div>
      {part === "headers" && <Output label={t("Response headers")} text={headerLinesOf(result)} />}
      {part === "body" &&
        (body.text === undefined ? (
          <Binary body={body} base64={result.response_base64} />
        ) : (
          <TextBody text={body.text} />
        ))}
    </>
  );
}

function headerLinesOf({ headers, set_cookies }: TestInvokeResult): string {
  return Object.entries(headers)
    .flatMap(([name, value]) =>
      (name === "set-cookie" ? set_cookies : [value]).map((each) => `${name}: ${each}`),
    )
    .join("\n");
}

export function TextBody({ text }: { text: string }): ReactNode {
  const isCut = text.length > LONGEST_SHOWN;
  const shown = useMemo(
    () => (isCut ? text.slice(0, LONGEST_SHOWN) : (prettyJson(text) ?? text)),
    [text, isCut],
  );
  if (text === "") return <p className="muted">{t("The body is empty.")}</p>;
  return (
    <>
      <Output label={t("Response body")} text={shown} />
      {isCut && <p className="muted">{t("Only the beginning is shown.")}</p>}
    </>
  );
}

function Binary({ body: { type }, base64 }: { body: Body; base64: string | undefined }): ReactNode {
  const isPicture = base64 !== undefined && /^image\/(png|jpeg|gif|webp|avif)$/.test(type);
  return (
    <div className="binary-body">
      {isPicture && <img src={`data:${type};base64,${base64}`} alt={t("Response body")} />}
      <p className="muted">
        {t("Binary data")}
        {type && ` · ${type}`}
      </p>
    </div>
  );
}
