import { useMutation, useQuery } from "@tanstack/react-query";
import { Play, Terminal } from "lucide-react";
import { type ReactNode, useState } from "react";
import { functionApi, named, read } from "#web/api/client.ts";
import { pathOf } from "#web/api/queries.ts";
import type { FunctionView } from "#web/api/types.ts";
import { formatLatency } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { HttpStatus } from "#web/ui/badge.tsx";
import { Button } from "#web/ui/button.tsx";
import { copy } from "#web/ui/copy.ts";
import { Form, Select, TextArea, TextField } from "#web/ui/form.tsx";
import { Failure, Notice } from "#web/ui/notice.tsx";
import { Output } from "#web/ui/output.tsx";
import { Segments } from "#web/ui/segments.tsx";
import { asCurl, type Call, invoke, METHODS, type Outcome, takesBody } from "./call.ts";
import { prettyJson } from "./json.ts";

const LONGEST_SHOWN = 200_000;
/** Lines reach the history a moment after the answer. Later ones would be other calls'. */
const LOG_READS = 4;
const LOG_READ_MS = 600;

export function TestPanel({ fn }: { fn: FunctionView }): ReactNode {
  const [call, setCall] = useState<Call>({ method: "GET", path: "/", headers: "", body: "" });
  const sending = useMutation({ mutationFn: () => invoke(fn.name, call) });
  const copying = useMutation({ mutationFn: async () => copy(asCurl(fn, call)) });
  const bind = (field: keyof Call): { value: string; onChange(value: string): void } => ({
    value: call[field],
    onChange: (value) => setCall({ ...call, [field]: value }),
  });
  const submit = (): void => {
    copying.reset();
    sending.mutate();
  };
  return (
    <section className="card pane" aria-label={t("Test")}>
      <div className="toolbar">
        <h2>{t("Test")}</h2>
        <span className="muted">{t("Calls the deployed version")}</span>
      </div>
      <Form className="padded stack" onSubmit={submit}>
        <div className="request-line">
          <Select
            label={t("Method")}
            options={Object.fromEntries(METHODS.map((method) => [method, method]))}
            {...bind("method")}
          />
          <TextField label={t("Path")} className="mono" placeholder="/?name=Ada" {...bind("path")} />
        </div>
        <TextArea label={t("Headers")} rows={2} placeholder="X-Example: value" {...bind("headers")} />
        {takesBody(call.method) && (
          <TextArea label={t("Body")} rows={2} placeholder='{"name": "Ada"}' {...bind("body")} />
        )}
        <div className="row wrap">
          <Button type="submit" tone="primary" icon={Play} busy={sending.isPending}>
            {t("Send")}
          </Button>
          <Button icon={Terminal} onClick={() => copying.mutate()}>
            {t("Copy as curl")}
          </Button>
        </div>
        <Failure error={copying.error ?? sending.error} />
      </Form>
      {sending.data ? (
        <Answer name={fn.name} outcome={sending.data} sentAt={sending.submittedAt} />
      ) : (
        <p className="answer empty">
          {sending.isPending ? t("Waiting for the response…") : t("Send a request to see the response.")}
        </p>
      )}
    </section>
  );
}

function Answer({ name, outcome, sentAt }: { name: string; outcome: Outcome; sentAt: number }): ReactNode {
  const { status, latency_ms, response_raw: raw, headers, error, logCursor } = outcome;
  const [part, setPart] = useState<"body" | "headers">("body");
  const log = useQuery({
    queryKey: [pathOf(name, "/logs"), sentAt],
    queryFn: () => read(functionApi.logs.$get({ ...named(name), query: { after: logCursor ?? undefined } })),
    enabled: ({ state }) => logCursor !== null && state.dataUpdateCount + state.errorUpdateCount < LOG_READS,
    refetchInterval: LOG_READ_MS,
  }).data?.items;
  const isCut = raw.length > LONGEST_SHOWN;
  const body = isCut ? raw.slice(0, LONGEST_SHOWN) : (prettyJson(raw) ?? raw);
  return (
    <section className="answer padded stack" aria-label={t("Response")}>
      <div className="row spread wrap">
        <span className="row" role="status">
          <HttpStatus status={status} />
          <span className="muted">{formatLatency(latency_ms)}</span>
        </span>
        <Segments
          label={t("Part of the response")}
          value={part}
          onChange={setPart}
          options={[
            { value: "body", label: t("Content") },
            { value: "headers", label: t("Headers") },
          ]}
        />
      </div>
      {error && (
        <Notice tone="danger" title={t("The function could not answer")}>
          <Output label={t("Cause")} text={error} />
        </Notice>
      )}
      {part === "headers" && (
        <Output
          label={t("Response headers")}
          text={Object.entries(headers)
            .map((header) => header.join(": "))
            .join("\n")}
        />
      )}
      {part === "body" &&
        (body ? (
          <Output label={t("Response body")} text={body} />
        ) : (
          <p className="muted">{t("The body is empty.")}</p>
        ))}
      {isCut && <p className="muted">{t("Only the beginning is shown. Use curl for all of it.")}</p>}
      {log && log.length > 0 && (
        <div className="field">
          <span className="label">{t("Printed meanwhile")}</span>
          <Output label={t("Printed meanwhile")} text={log.map(({ line }) => line).join("\n")} />
        </div>
      )}
    </section>
  );
}
