import { lazy, type ReactNode, Suspense } from "react";
import { t } from "#web/i18n/index.ts";
import type { EditorProps } from "./editor.tsx";

// CodeMirror is most of the console's weight, and most pages do without it.
const Editor = lazy(async () => ({ default: (await import("./editor.tsx")).Editor }));

export function LazyEditor(props: EditorProps): ReactNode {
  return (
    <Suspense fallback={<p className="editor empty loading">{t("Loading…")}</p>}>
      <Editor {...props} />
    </Suspense>
  );
}
