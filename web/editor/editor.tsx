import { setDiagnostics } from "@codemirror/lint";
import { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { encodingOf } from "./encoding.ts";
import type { Fault } from "./fault.ts";
import { languageOf } from "./languages.ts";
import { editorSetup } from "./setup.ts";

export interface EditorProps {
  path: string;
  text: string;
  readOnly?: boolean;
  fault?: Fault;
  /** Each time that this grows, the editor takes the focus. */
  focusCount?: number;
  onChange(text: string): void;
}

/** Each file keeps its own selection and undo history while another is open. */
interface OpenFile {
  text: string;
  readOnly: boolean;
  state: EditorState;
}

export function Editor({
  path,
  text,
  readOnly = false,
  fault,
  focusCount,
  onChange,
}: EditorProps): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<EditorView>();
  const [files] = useState(() => new Map<string, OpenFile>());
  const report = useEffectEvent(onChange);

  useLayoutEffect(() => {
    const made = new EditorView({ parent: host.current ?? undefined, extensions: editorSetup });
    setView(made);
    return () => made.destroy();
  }, []);

  useLayoutEffect(() => {
    const known = files.get(path);
    const file =
      known?.text === text && known.readOnly === readOnly
        ? known
        : open({ path, text, readOnly }, (typed) => report(typed));
    files.set(path, file);
    if (view && view.state !== file.state) view.setState(file.state);
  }, [view, files, path, text, readOnly]);

  useEffect(() => {
    if (view) mark(view, fault?.path === path ? fault : undefined);
  }, [view, path, fault]);

  useEffect(() => {
    if (focusCount) view?.focus();
  }, [view, focusCount]);

  return <div className="editor" ref={host} />;
}

function open(
  { path, text, readOnly = false }: Omit<EditorProps, "onChange">,
  onChange: EditorProps["onChange"],
): OpenFile {
  const { shown, isMixed, stored } = encodingOf(text);
  const extensions = [
    editorSetup,
    languageOf(path),
    isMixed ? EditorState.lineSeparator.of("\n") : [],
    EditorState.readOnly.of(readOnly),
    EditorView.contentAttributes.of({ "aria-label": t("Code of {path}", { path }), tabindex: "0" }),
    EditorView.updateListener.of(({ docChanged, state }) => {
      file.state = state;
      if (!docChanged) return;
      file.text = stored(state.doc.toString());
      // React must have the text before it next renders, or the editor would be set back to an older one.
      flushSync(() => onChange(file.text));
    }),
  ];
  const file: OpenFile = { text, readOnly, state: EditorState.create({ doc: shown, extensions }) };
  return file;
}

function mark(view: EditorView, fault: Fault | undefined): void {
  const { doc } = view.state;
  if (!fault) {
    view.dispatch(setDiagnostics(view.state, []));
    return;
  }
  const { from, to } = doc.line(Math.max(1, Math.min(fault.line, doc.lines)));
  view.dispatch(
    setDiagnostics(view.state, [{ from, to, severity: "error", message: inLocale(fault.message) }]),
    {
      effects: EditorView.scrollIntoView(from),
    },
  );
}
