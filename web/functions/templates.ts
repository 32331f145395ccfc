export interface Template {
  language: string;
  title: string;
  /** Two or three letters that stand for the language. */
  mark: string;
}

export const templates: [Template, ...Template[]] = [
  { language: "nodejs", title: "Node.js", mark: "JS" },
  { language: "python", title: "Python", mark: "Py" },
  { language: "go", title: "Go", mark: "Go" },
  { language: "php", title: "PHP", mark: "php" },
  { language: "ruby", title: "Ruby", mark: "Rb" },
  { language: "perl", title: "Perl", mark: "Pl" },
];

export function templateOf(language: string | null | undefined): Template | undefined {
  return templates.find((template) => template.language === language);
}
