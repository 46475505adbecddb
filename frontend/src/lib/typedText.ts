/** Tidies what people type into a URL or a list of lines. */

/** Adds the scheme that people leave out. The guess is the one that a seed list gets. */
export function withScheme(typed: string) {
  const text = typed.trim();
  if (/^[a-z][a-z\d+.-]*:\/\//i.test(text)) return text;
  return `${/^[^/]*:(?!443\b|8443\b)\d+(\/|$)/.test(text) ? "http" : "https"}://${text}`;
}

export const linesOf = (text: string) =>
  text
    .split("\n")
    .map((it) => it.trim())
    .filter(Boolean);

// `token@` after a scheme, or `user:password@` with or without one. A port is no password.
const LOGIN = /(\/\/)[^\s/?#]*@|(^|\/\/|[\s,;"])[^\s/,;"]*:(?!\/\/|\d+\/)(?:[^\s/]*|\S*?)@/gm;

/** Takes the logins out of a text that holds URLs. */
export const withoutLogins = (text: string) => text.replace(LOGIN, "$1$2");
