/** Finds what differs between two nested objects, and lays such a difference over a third. */

export type Tree = Record<string, unknown>;

const isTree = (it: unknown): it is Tree => !!it && typeof it === "object" && !Array.isArray(it);

/** The values of `tree` that `other` does not have. A list counts as one value. */
export function difference(tree: Tree, other: Tree): Tree {
  const differing = Object.entries(tree).flatMap(([name, value]) => {
    const theirs = other[name];
    if (JSON.stringify(value) === JSON.stringify(theirs)) return [];
    if (!isTree(value) || !isTree(theirs)) return [[name, value]];
    const inner = difference(value, theirs);
    return Object.keys(inner).length ? [[name, inner]] : [];
  });
  return Object.fromEntries(differing);
}

export function overlaid<T extends Tree>(tree: T, top: Tree = {}): T {
  const merged = Object.entries(top).map(([name, value]) => {
    const below = tree[name];
    return [name, isTree(value) && isTree(below) ? overlaid(below, value) : value];
  });
  return { ...tree, ...Object.fromEntries(merged) };
}
