import { type UseQueryOptions, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "#web/api/action.ts";
import { queryClient } from "#web/api/queries.ts";
import { formatSize } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { Badge } from "#web/ui/badge.tsx";
import { Button, IconButton } from "#web/ui/button.tsx";
import { download } from "#web/ui/download.ts";
import { Failure } from "#web/ui/notice.tsx";
import type { EditorProps } from "./editor.tsx";
import { type EditorFile, nameOf, textIn } from "./files.ts";
import { LazyEditor } from "./lazy-editor.tsx";

export type ReadFile = (file: EditorFile) => Promise<Uint8Array>;

interface Props extends Omit<EditorProps, "path" | "text"> {
  file: EditorFile;
  maxBytes: number;
  read?: ReadFile;
}

/** The file that is open. Its content is read from the server when it is first needed. */
export function OpenFile({ file, maxBytes, read, ...editor }: Props): ReactNode {
  const { path, size, binary, content } = file;
  const isEditable = !binary && (size <= maxBytes || content !== undefined);
  const { inEditor, isShown, query } = useText(file, isEditable, read);
  const save = useAction(
    async () => {
      const whole = content ?? (await queryClient.fetchQuery(contentQuery(file, read)));
      download(nameOf(path), new Blob([whole as BlobPart], { type: "application/octet-stream" }));
    },
    { changesNothing: true },
  );

  return (
    <div className="open-file">
      <div className="file-bar">
        <span className="mono breaking">{path}</span>
        {file.executable && <Badge>{t("Executable")}</Badge>}
        <span className="muted">{formatSize(size)}</span>
        <IconButton icon={Download} label={t("Download the file")} onClick={() => save.run()} />
      </div>
      <Failure error={save.error} />
      <div className="editor-slot" hidden={!isShown}>
        {inEditor && <LazyEditor {...editor} path={inEditor.path} text={inEditor.text} />}
      </div>
      {!isEditable && (
        <p className="empty">
          {binary
            ? t("This file is binary. It can be renamed, replaced or downloaded.")
            : t("This file is too large to edit here. It can be renamed or downloaded.")}
        </p>
      )}
      {isEditable && !isShown && <Unloaded error={query.error} onRetry={() => query.refetch()} />}
    </div>
  );
}

interface Text {
  /** The latest text that could be shown. The editor stays behind any other file, and so does its undo history. */
  inEditor?: { path: string; sha256: string; text: string };
  /** Whether that is this file's. */
  isShown: boolean;
  query: UseQueryResult<string | undefined>;
}

function useText(file: EditorFile, isEditable: boolean, read: ReadFile | undefined): Text {
  const { path, sha256, content } = file;
  const [last, setLast] = useState<Text["inEditor"]>();
  // A text that has just been deployed is not read back.
  const known = content ?? (last?.sha256 === sha256 ? last.text : undefined);
  const query = useQuery({
    ...contentQuery(file, read),
    select: textIn,
    enabled: isEditable && known === undefined,
  });
  const text = known ?? query.data;
  if (!isEditable || typeof text !== "string") return { inEditor: last, isShown: false, query };
  if (last?.path !== path || last.sha256 !== sha256) setLast({ path, sha256, text });
  return { inEditor: { path, sha256, text }, isShown: true, query };
}

function Unloaded({ error, onRetry }: { error: Error | null; onRetry(): void }): ReactNode {
  if (!error) return <p className="empty loading">{t("Loading…")}</p>;
  return (
    <div className="padded stack">
      <Failure error={error} />
      <div className="row">
        <Button onClick={onRetry}>{t("Load it again")}</Button>
      </div>
    </div>
  );
}

function contentQuery(file: EditorFile, read: ReadFile | undefined): UseQueryOptions<Uint8Array> {
  return {
    queryKey: ["/file", file.sha256],
    queryFn: () => read?.(file) ?? Promise.reject(new TypeError(`${file.path} has no content.`)),
    // The content with a given digest never changes.
    staleTime: "static",
  };
}
