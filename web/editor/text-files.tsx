import { type ReactNode, useMemo } from "react";
import { type Change, fileWith } from "./files.ts";
import { Workspace } from "./workspace.tsx";

interface Props {
  /** Texts by path. */
  files: Record<string, string>;
  first?: string;
  error?: string | null;
  toolbar?: ReactNode;
  onChange(files: Record<string, string>): void;
}

/** The workspace for texts that no server has yet. */
export function TextFiles({ files, onChange, ...rest }: Props): ReactNode {
  const listed = useMemo(() => Object.entries(files).map(([path, text]) => fileWith(path, text)), [files]);
  const apply = (changes: Change[]): void => {
    const texts = new Map(Object.entries(files));
    for (const [path, file] of changes) {
      if (typeof file?.content === "string") texts.set(path, file.content);
      else texts.delete(path);
    }
    onChange(Object.fromEntries(texts));
  };
  return <Workspace {...rest} files={listed} isTextOnly onChange={apply} />;
}
