// Reads a page of the manual as the steps that its reader takes. The page marks them like this:
//
// - A `sh` block is run, and a `text` block right after it is lines that it must print. `…` matches any text.
// - A block after a paragraph that ends in "`some/file`:" is saved as that file.
// - `<!-- not run: reason -->` before a block leaves it out.
// - `<!-- repeated: reason -->` before a `sh` block runs it again until it prints its lines.

export interface FileStep {
  path: string;
  content: string;
}

export interface ShellStep {
  script: string;
  output?: string;
  isRepeated: boolean;
}

interface CodeBlock {
  language?: string;
  code: string;
  /** The paragraph or the HTML comment just before the block. */
  lead: string;
}

function codeBlocksOf(markdown: string) {
  const blocks: CodeBlock[] = [];
  let lead = "";
  const setLead = (text: string) => {
    lead = text.trim();
    return "";
  };
  Bun.markdown.render(markdown, {
    codespan: (text) => `\`${text}\``,
    heading: setLead,
    paragraph: setLead,
    html: setLead,
    code(code, meta) {
      blocks.push({ language: meta?.language, code, lead });
      return setLead("");
    },
  });
  return blocks;
}

/** Throws if a block is none of the above, so that no block goes untested by accident. */
export function stepsOf(markdown: string) {
  const steps: (FileStep | ShellStep)[] = [];
  let justRun: ShellStep | undefined;
  for (const { language, code, lead } of codeBlocksOf(markdown)) {
    const previous = justRun;
    justRun = undefined;
    const path = /`([\w./-]+\.\w+)`:$/.exec(lead)?.[1];
    if (/^<!-- not run: \w/.test(lead)) continue;
    if (language === "sh") {
      justRun = { script: code, isRepeated: /^<!-- repeated: \w/.test(lead) };
      steps.push(justRun);
    } else if (language === "text" && previous && !lead) previous.output = code;
    else if (path) steps.push({ path, content: code });
    else throw new Error(`This block is not run, saved or marked with <!-- not run: reason -->:\n${code}`);
  }
  return steps;
}

/** The first line of `shown` that `printed` lacks. The lines must be whole and in order, and others may come between. */
export function firstMissingLine(shown: string, printed: string) {
  const linesOf = (text: string) => text.split("\n").map((line) => line.trim().replace(/\s+/g, " "));
  let rest = linesOf(printed);
  for (const line of linesOf(shown).filter(Boolean)) {
    const pattern = new RegExp(`^${line.split("…").map(RegExp.escape).join(".*")}$`);
    const index = rest.findIndex((it) => pattern.test(it));
    if (index < 0) return line;
    rest = rest.slice(index + 1);
  }
}
