import { Fragment, type ReactNode } from "react";
import type { FileDiff } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { type Line, linesOf, sideBySide } from "./lines.ts";

export type Layout = "split" | "unified";

const signs = { same: "", removed: "−", added: "+" };

export function Hunks({ hunks, layout }: { hunks: FileDiff["hunks"]; layout: Layout }): ReactNode {
  const all = hunks.map(linesOf);
  // Otherwise a line whose ending alone has changed would look the same on both sides.
  const showsEndings =
    new Set(all.flat().flatMap((it) => (it.lacksNewline ? [] : it.text.endsWith("\r")))).size > 1;
  const cell = (line: Line | undefined): ReactNode => <Cell line={line} showsEndings={showsEndings} />;
  return all.map((lines) => (
    <div
      key={`${lines[0]?.from} ${lines[0]?.to}`}
      className={`hunk ${layout === "split" ? "two-sided" : ""}`}
    >
      {layout === "split"
        ? sideBySide(lines).map(({ left, right }) => (
            <Fragment key={`${left?.from} ${right?.to}`}>
              <span className="line-number">{left?.from}</span>
              {cell(left)}
              <span className="line-number">{right?.to}</span>
              {cell(right)}
            </Fragment>
          ))
        : lines.map((line) => (
            <Fragment key={`${line.from} ${line.to}`}>
              <span className="line-number">{line.from}</span>
              <span className="line-number">{line.to}</span>
              {cell(line)}
            </Fragment>
          ))}
    </div>
  ));
}

function Cell({ line, showsEndings }: { line: Line | undefined; showsEndings: boolean }): ReactNode {
  if (!line) return <span className="absent" />;
  const { kind, text, lacksNewline } = line;
  const Tag = ({ same: "span", removed: "del", added: "ins" } as const)[kind];
  return (
    <Tag className="diff-line" data-sign={signs[kind]}>
      {text.replace(/\r$/, "")}
      {kind !== "same" && showsEndings && text.endsWith("\r") && <small> CRLF</small>}
      {kind !== "same" && lacksNewline && <small> {t("(no line break at the end)")}</small>}
    </Tag>
  );
}
