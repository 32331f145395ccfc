// The token is in this origin's storage, never in a cookie. The gateway gives functions' pages another origin.
import { Store } from "#web/shell/store.ts";

const KEY = "sless.token";

export const token = new Store(localStorage.getItem(KEY));
export const wasRefused = new Store(false);

export function signIn(value: string): void {
  localStorage.setItem(KEY, value);
  wasRefused.set(false);
  token.set(value);
}

export function signOut(): void {
  localStorage.removeItem(KEY);
  token.set(null);
}

/** A link carries the token in its fragment, which no server sees, and which is cleared at once. */
export function acceptSignInLinks(): void {
  const accept = (): void => {
    const given = new URLSearchParams(location.hash.slice(1)).get("token");
    if (!given) return;
    history.replaceState(null, "", "#/functions");
    signIn(given);
  };
  accept();
  addEventListener("hashchange", accept);
  // Other tabs sign in and out together with this one.
  addEventListener("storage", () => token.set(localStorage.getItem(KEY)));
}
