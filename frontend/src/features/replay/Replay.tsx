export type Archive = {
  oid: string;
  kind: "item" | "collection" | "public-collection";
  id: string;
};

type Props = {
  archive: Archive;
  /** Shown while the address names no page. */
  home?: { url: string; ts?: string | null };
};

/** An archive's pages beside a player. The open page is `?url=&ts=` in the address. */
export function Replay(_: Props) {
  return null;
}
