import { lazy, type ReactNode, Suspense } from "react";
import { t } from "#web/i18n/index.ts";
import { Button } from "#web/ui/button.tsx";
import type { EditorProps } from "./editor.tsx";

// CodeMirror is most of the console's weight, and most pages do without it.
const Editor = lazy(async () => ({
  default: await import("./editor.tsx").then(
    ({ Editor }) => Editor,
    () => NotLoaded,
  ),
}));

/** A browser may remember that a script has failed, so only a new page is sure to fetch it again. */
function NotLoaded(_: EditorProps): ReactNode {
  return (
    <div className="editor empty stack" role="alert">
      <p>{t("The editor could not be loaded.")}</p>
      <div>
        <Button onClick={() => location.reload()}>{t("Reload")}</Button>
      </div>
    </div>
  );
}

export function LazyEditor(props: EditorProps): ReactNode {
  return (
    <Suspense fallback={<p className="editor empty loading">{t("Loading…")}</p>}>
      <Editor {...props} />
    </Suspense>
  );
}
