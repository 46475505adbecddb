/** Keeps the login's token in the browser, and adds it to links that need it. */

const KEY = "crawlyard.token";

export const getToken = () => localStorage.getItem(KEY);
export const setToken = (token: string) => localStorage.setItem(KEY, token);

/** Drops the token and loads the login page, so that nothing of this user stays in memory. */
export function forgetLogin(comeBackTo?: string) {
  localStorage.removeItem(KEY);
  location.assign(comeBackTo ? `/login?${new URLSearchParams({ next: comeBackTo })}` : "/login");
}

/**
 * Adds the token to the URL of a download or a socket, which cannot send a header. Call it at the
 * click, not in a link.
 */
export function withToken(path: string) {
  const url = new URL(path, location.origin);
  url.searchParams.set("auth_bearer", getToken() ?? "");
  return url.href;
}

export function download(path: string) {
  Object.assign(document.createElement("a"), { href: withToken(path), download: "" }).click();
}

/** What a token says of itself. Only the server can tell whether it is true. */
export function claimsOf(token: string | null): Record<string, unknown> {
  try {
    const claims = token?.split(".")[1] ?? "";
    return JSON.parse(atob(claims.replaceAll("-", "+").replaceAll("_", "/"))) ?? {};
  } catch {
    return {};
  }
}
