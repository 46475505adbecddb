import type { Item } from "@/features/items/naming";

export function QaTab(_: { item: Item }) {
  return null;
}
