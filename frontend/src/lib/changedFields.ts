/** Finds the fields that an edit changed, so that a request can send only those. */

export function changedFields<T extends object>(before: T, after: T) {
  const differs = ([name, value]: [string, unknown]) =>
    JSON.stringify(value) !== JSON.stringify(before[name as keyof T]);
  return Object.fromEntries(Object.entries(after).filter(differs)) as Partial<T>;
}
