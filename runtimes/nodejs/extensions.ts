/** The files that Node runs as they are. */
export const JAVASCRIPT_EXTENSIONS = [".js", ".mjs", ".cjs"];

/** The files that a build compiles first. */
export const TYPESCRIPT_EXTENSIONS = [".ts", ".mts", ".cts", ".tsx"];

/** In the order in which a name without an extension is completed. */
export const NODE_EXTENSIONS = [...JAVASCRIPT_EXTENSIONS, ...TYPESCRIPT_EXTENSIONS];

export function isJavaScript(path: string): boolean {
  return JAVASCRIPT_EXTENSIONS.some((extension) => path.endsWith(extension));
}

/** A declaration file holds no code, and so does not count. */
export function isTypeScript(path: string): boolean {
  return TYPESCRIPT_EXTENSIONS.some(
    (extension) => path.endsWith(extension) && !path.endsWith(`.d${extension}`),
  );
}

export function isScript(path: string): boolean {
  return isJavaScript(path) || isTypeScript(path);
}

/** The files that a name such as `src/api` or `bin/www` could mean, best first. */
export function filesNamed(name: string): string[] {
  const completed = (extensions: string[]): string[] =>
    [name, `${name}/index`].flatMap((stem) => extensions.map((extension) => stem + extension));
  return [
    ...(isScript(name) ? [name] : []),
    ...completed(JAVASCRIPT_EXTENSIONS),
    ...completed(TYPESCRIPT_EXTENSIONS),
    ...(name.includes(".", name.lastIndexOf("/") + 1) ? [] : [name]),
  ];
}
