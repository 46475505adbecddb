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
