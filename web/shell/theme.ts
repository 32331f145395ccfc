const KEY = "sless.theme";

export function chosenTheme(): string {
  return localStorage.getItem(KEY) ?? "auto";
}

export function applyTheme(theme = chosenTheme()): void {
  localStorage.setItem(KEY, theme);
  document.documentElement.dataset.theme = theme;
}
