export interface LanguageLabel {
  language: string;
  title: string;
  /** Two or three letters that stand for the language. */
  mark: string;
}

export const languages: LanguageLabel[] = [
  { language: "nodejs", title: "Node.js", mark: "JS" },
  { language: "python", title: "Python", mark: "Py" },
  { language: "go", title: "Go", mark: "Go" },
  { language: "php", title: "PHP", mark: "php" },
  { language: "ruby", title: "Ruby", mark: "Rb" },
  { language: "perl", title: "Perl", mark: "Pl" },
];

export function languageOf(language: string | null | undefined): LanguageLabel | undefined {
  return languages.find((label) => label.language === language);
}
