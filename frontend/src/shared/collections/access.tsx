import { Badge } from "@mantine/core";
import type { Schemas } from "@/api/client";

export type Collection = Schemas["CollectionOut"];
export type Access = Collection["access"];

export const ACCESS: Record<Access, { label: string; color: string; who: string }> = {
  private: { label: "Private", color: "gray", who: "Only members of this organisation." },
  unlisted: { label: "Unlisted", color: "blue", who: "Anyone who has the link, without a login." },
  public: { label: "Public", color: "green", who: "Anyone, and it is listed in your gallery." },
};

export function AccessBadge({ access }: { access: Access }) {
  return <Badge color={ACCESS[access].color}>{ACCESS[access].label}</Badge>;
}
